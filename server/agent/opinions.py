"""What a model's opinion may do to a decision: settle it, turn it into a question, or nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col

from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.lineage.decisions.lookup import find_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.language.meanings import depends_on_column, is_missing_word
from harmolog.primitives.matching.results import MAX_CANDIDATES
from harmolog.server.agent.outlines import is_open, may_see_value
from harmolog.server.agent.values import require_matchable
from harmolog.server.privacy.refusals import OpenRefusal
from harmolog.server.runs.draft import Draft, restated, settled
from harmolog.server.runs.recall import remember
from harmolog.server.runs.spelling import same_text, value_target
from harmolog.server.runs.state import RunState

_LONGEST_REASON = 400
# Codes, and what a spreadsheet makes of them: `2`, `M`, `2-Jan`.
_BARE_CODE = re.compile(r"[\W\d_]*([^\W\d_]|[-/ ](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?[\W\d_]*", re.I)


@dataclass(frozen=True)
class Opinion:
    decision: Decision
    target: str | None
    """None says that nothing fits."""
    reason: str
    evidence: Sequence[str] = ()
    doubt: str = ""
    """Why it can be no more than a suggestion, where the caller already knows."""


def why_closed(state: RunState, decision: Decision) -> str | None:
    """Why a model may have no say at all on a decision."""
    if decision.by in ("user", "precedent"):
        return "A person decided this, here or in a precedent, and a model cannot overrule that."
    if decision.kind not in ("column", "value"):
        return "A model has a say only on columns and values. This is for a person to answer."
    if decision.kind == "value" and not is_open(state, decision.dataset, decision.column):
        return "That column is not categorical, so its values are for a person to answer."
    if decision.kind == "value" and state.standard.attribute(decision.attribute or "").type != "category":
        return "An odd number or date is for a person to answer."
    if decision.kind == "value" and not may_see_value(state, decision.dataset, decision.column, decision.value or ""):
        return "That value looks like a date, an identifier or a note, so it is for a person to answer."
    return None


def permitted_target(state: RunState, decision: Decision, typed: str) -> str | None:
    """The attribute or permissible value that a model means. Raises InputError if there is none."""
    if not typed.strip():
        return None
    if decision.kind == "value":
        return value_target(typed, state.standard.attribute(decision.attribute or ""))
    attribute = state.standard.attribute(typed.strip())
    try:
        require_matchable(state.profile(decision.dataset or "", decision.column or ""), attribute)
    except InputError as error:
        raise OpenRefusal(str(error)) from None
    return attribute.name


def put_opinion(draft: Draft, opinion: Opinion, model: Agent) -> Decision:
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
        new = settled(old, opinion.target, by="llm", reason=reason)
    return draft.put(new, model, evidence=opinion.evidence, replaces=[old])


def _lifted(candidates: Sequence[Candidate], target: str | None, reason: str) -> Sequence[Candidate]:
    if target is None:
        return candidates
    score = max([0.5, *(candidate.score for candidate in candidates)])
    first = Candidate(target=target, score=score, reason=f"Suggested by the model: {reason}")
    return (first, *(candidate for candidate in candidates if candidate.target != target))[:MAX_CANDIDATES]


def _question(opinion: Opinion, model: Agent, why: str, candidates: Sequence[Candidate]) -> Decision:
    old, target = opinion.decision, opinion.target
    said = f"The model {model.name} " + (f"suggests {target!r}" if target else "finds that nothing fits")
    before = f"{old.reason.rstrip('.')}." if old.status == "open" and old.reason and old.author != model.name else ""
    before = f"Until now it was {old.target!r}." if old.target else before
    attribute, reason = None if old.kind == "column" else old.attribute, f"{before} {said}: {why}".strip()
    return restated(old, status="open", target=None, attribute=attribute, reason=reason, candidates=tuple(candidates))


def is_literal(decision: Decision) -> bool:
    """Whether the target is the source's own word."""
    source = decision.column if decision.kind == "column" else decision.value
    return decision.target is not None and same_text(decision.target, source or "")


def why_not_enough(state: RunState, old: Decision, target: str | None) -> str:
    """Why even a capable model's word cannot settle this. Empty where it can."""
    return _objection(state, old, target) or _needs_a_person(state, old, target)


def _objection(state: RunState, old: Decision, target: str | None) -> str:
    if _was_withdrawn(state, old):
        return "A person withdrew an earlier decision on this."
    wanted = settled(old, target, by="llm")
    known = remember(state, [wanted]).get(wanted.id)
    if known and (known.decisions[0].status, known.decisions[0].target) != (wanted.status, target):
        return "What people decided before leaves it in doubt."
    return ""


def _needs_a_person(state: RunState, old: Decision, target: str | None) -> str:
    if target is None:
        return "Only a person leaves data out."
    if is_literal(old):
        return "The source and the standard use the very same word."
    return _column_doubt(state, old, target) if old.kind == "column" else _value_doubt(state, old, target)


def _was_withdrawn(state: RunState, old: Decision) -> bool:
    retracted = find_decisions(state.connection, of_run(state.run.id), col(DecisionRow.standing) == "retracted")
    return any(
        (d.kind, d.dataset, d.column, d.value) == (old.kind, old.dataset, old.column, old.value) for d in retracted
    )


def _column_doubt(state: RunState, old: Decision, target: str) -> str:
    attribute, stack = state.standard.attribute(target), state.stack(old.dataset or "")
    if attribute.deprecated or attribute.system:
        return "Only a person may choose that attribute."
    if any(decision.by == "user" for decision in (*state.under(old, "value"), *state.under(old, "unit"))):
        return "A person has answered on this column's values."
    rivals = [
        m for m in state.find("column", target=target) if m.id != old.id and state.stack(m.dataset or "") == stack
    ]
    return f"Column {rivals[0].column} already fills it." if rivals else ""


def _value_doubt(state: RunState, old: Decision, target: str) -> str:
    value = old.value or ""
    if target in state.standard.attribute(old.attribute or "").deprecated_values:
        return "That term is deprecated."
    if is_missing_word(value) or is_missing_word(target):
        return "Only the study knows what its missing values mean."
    if _BARE_CODE.fullmatch(value.strip()):
        return "Only the study knows what its codes mean."
    return "Its meaning depends on how the column was asked." if depends_on_column(value) else ""
