"""Decisions in plain words."""

import re

from harmolog.lineage.decisions.decision import ANY_COLUMN, Decision

_FUNCTION = re.compile(r"""(?:^|python\(["'])def\s+(\w+)\s*\(""", re.MULTILINE)
_STANDING = {"revised": "It was later revised.", "retracted": "It was retracted.", "aside": "It no longer applies."}


def subject_of(decision: Decision) -> str:
    """What the decision is about, such as `'Serous' in Histologic_type`."""
    value = "an erased value" if decision.erased else repr(decision.value)
    column = "any column" if decision.column == ANY_COLUMN else decision.column
    return {
        "column": f"column {column}",
        "value": " in ".join(filter(None, (value, column or decision.attribute))),
        "unit": f"the unit of {column}",
        "categorical": f"whether {column} is categorical",
        "identifier": f"the repeated identifiers in {column}",
        "coalesce": f"the columns that fill {decision.attribute}",
        "transform": f"the derived column {column}",
    }.get(decision.kind, f"the {decision.kind} on {column}")


def outcome_of(decision: Decision) -> str:
    """What was decided, such as `'Serous' in Histologic_type becomes 'Serous carcinoma, NOS'`."""
    subject = subject_of(decision)
    target = "an erased value" if decision.erased else repr(decision.target)
    if decision.status == "open":
        return f"{subject} is open"
    if decision.status == "unmatched":
        return f"{subject} is left out"
    if decision.context.rejection:
        return f"{subject} is not {target}"
    return {
        "column": f"{subject} feeds {decision.attribute}",
        "value": f"{subject} becomes {target}",
        "unit": f"{subject} is {target}",
        "categorical": f"column {decision.column} is {'' if decision.target == 'yes' else 'not '}categorical",
        "transform": f"{subject} is {'erased' if decision.erased else _formula(decision.value or '')}",
    }.get(decision.kind, f"{subject}: " + " ".join(filter(None, (decision.target, decision.value))))


def _formula(text: str) -> str:
    """Code is too long for a sentence, so a function goes by its name."""
    names = _FUNCTION.findall(text)
    return f"computed by the Python function {names[-1]}" if names else text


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
    return _joined(f"{who} that {outcome_of(decision)}{place}.", reason, _STANDING.get(decision.standing, ""))


def _joined(*sentences: str) -> str:
    return " ".join(
        s[0].upper() + s[1:] + ("" if s[-1] in ".?!" else ".") if i else s for i, s in enumerate(sentences) if s
    )
