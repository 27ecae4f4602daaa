"""Any decision of the record in plain words."""

from harmolog.lineage.decisions.decision import Decision
from harmolog.server.runs.assumptions import assumptions_of
from harmolog.server.runs.kinds.registry import typed

_STANDING = {"revised": "It was later revised.", "retracted": "It was retracted.", "aside": "It no longer applies."}


def subject_of(decision: Decision) -> str:
    return typed(decision).subject()


def outcome_of(decision: Decision) -> str:
    return typed(decision).outcome()


def describe_decision(decision: Decision) -> str:
    """Who decided what, on which dataset, and why."""
    place = f" (dataset {decision.dataset})" if decision.dataset else ""
    if decision.status == "open":
        return _joined(f"The agent asked about {subject_of(decision)}{place}.", decision.reason)
    who = {
        "user": f"{decision.author} decided",
        "precedent": "A precedent settled",
        "rule": "A suggestion, taken unreviewed, says" if decision.unreviewed else "A rule decided",
        "llm": f"The model {decision.author} decided",
    }[decision.by or "rule"]
    reason = decision.reason and f"Reason: {decision.reason}"
    assumed = "; ".join(clause for each in assumptions_of(decision) for clause in each.clauses(quoting=True))
    assumed = assumed and f"It assumes that {assumed}"
    return _joined(f"{who} that {outcome_of(decision)}{place}.", reason, assumed, _STANDING.get(decision.standing, ""))


def _joined(*sentences: str) -> str:
    return " ".join(
        s[0].upper() + s[1:] + ("" if s[-1] in ".?!" else ".") if i else s for i, s in enumerate(sentences) if s
    )
