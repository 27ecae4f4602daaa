"""What a model's opinion may do to a decision: settle it, turn it into a question, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col

from harmolog.lineage.decisions.decision import Candidate
from harmolog.lineage.decisions.lookup import find_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.matching.results import MAX_CANDIDATES
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.recall import remember
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text

_LONGEST_REASON = 400


@dataclass(frozen=True)
class Opinion:
    decision: RunDecision
    target: str | None
    """None says that nothing fits."""
    reason: str
    evidence: Sequence[str] = ()
    doubt: str = ""
    """Why it can be no more than a suggestion, where the caller already knows."""


def why_closed(state: RunState, decision: RunDecision) -> str:
    """Why a model may have no say at all on a decision."""
    if decision.by in ("user", "precedent"):
        return "A person decided this, here or in a precedent, and a model cannot overrule that."
    return decision.closed_to_models(state)


def permitted_target(state: RunState, decision: RunDecision, typed: str) -> str | None:
    """The attribute or permissible value that a model means. Raises InputError if there is none."""
    return decision.target_meant(state, typed) if typed.strip() else None


def put_opinion(draft: Draft, opinion: Opinion, model: Agent) -> RunDecision:
    """Returns what then stands in the decision's place: the model's decision, a question, or the decision itself."""
    old, reason = opinion.decision, " ".join(opinion.reason.split())[:_LONGEST_REASON]
    if old.target == opinion.target and old.status != "open" and not old.unreviewed:
        return old
    objection = _objection(draft.state, old, opinion.target)
    doubt = objection or opinion.doubt or _needs_a_person(draft.state, old, opinion.target)
    if doubt and old.status != "open" and old.target == opinion.target:
        return old
    if doubt:
        candidates = old.candidates if objection else _lifted(old.candidates, opinion.target, reason)
        new = _question(opinion, model, f"{reason.rstrip('.')}. {doubt}", candidates)
    else:
        new = old.settled(opinion.target, by="llm", reason=reason)
    return draft.put(new, model, evidence=opinion.evidence, replaces=[old])


def _lifted(candidates: Sequence[Candidate], target: str | None, reason: str) -> Sequence[Candidate]:
    if target is None:
        return candidates
    score = max([0.5, *(candidate.score for candidate in candidates)])
    first = Candidate(target=target, score=score, reason=f"Suggested by the model: {reason}")
    return (first, *(candidate for candidate in candidates if candidate.target != target))[:MAX_CANDIDATES]


def _question(opinion: Opinion, model: Agent, why: str, candidates: Sequence[Candidate]) -> RunDecision:
    old, target = opinion.decision, opinion.target
    said = f"The model {model.name} " + (f"suggests {target!r}" if target else "finds that nothing fits")
    before = f"{old.reason.rstrip('.')}." if old.status == "open" and old.reason and old.author != model.name else ""
    before = f"Until now it was {old.target!r}." if old.target else before
    return old.reopened(f"{before} {said}: {why}".strip(), candidates=tuple(candidates))


def is_literal(decision: RunDecision) -> bool:
    """Whether the target is the source's own word."""
    return decision.target is not None and same_text(decision.target, decision.source)


def why_not_enough(state: RunState, old: RunDecision, target: str | None) -> str:
    """Why even a capable model's word cannot settle this. Empty where it can."""
    return _objection(state, old, target) or _needs_a_person(state, old, target)


def _objection(state: RunState, old: RunDecision, target: str | None) -> str:
    if _was_withdrawn(state, old):
        return "A person withdrew an earlier decision on this."
    wanted = old.settled(target, by="llm")
    known = remember(state, [wanted]).get(wanted.id)
    if known and (known.decisions[0].status, known.decisions[0].target) != (wanted.status, target):
        return "What people decided before leaves it in doubt."
    return ""


def _needs_a_person(state: RunState, old: RunDecision, target: str | None) -> str:
    if target is None:
        return "Only a person leaves data out."
    if is_literal(old):
        return "The source and the standard use the very same word."
    return old.needs_a_person(state, target)


def _was_withdrawn(state: RunState, old: RunDecision) -> bool:
    retracted = find_decisions(state.connection, of_run(state.run.id), col(DecisionRow.standing) == "retracted")
    return any(
        (d.kind, d.dataset, d.column, d.value) == (old.kind, old.dataset, old.column, old.value) for d in retracted
    )
