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
from harmolog.primitives.matching.results import MAX_CANDIDATES
from harmolog.primitives.matching.values.fit import depends_on_column
from harmolog.primitives.matching.values.meanings import is_missing_word
from harmolog.server.agent.memory import remember
from harmolog.server.agent.values import require_matchable
from harmolog.server.answers.targets import same_text, value_target
from harmolog.server.models.privacy import OpenRefusal, may_see
from harmolog.server.runs.draft import Draft, restated, settled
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
    if decision.kind == "value" and not may_see(state, decision.dataset, decision.column):
        return "That column is not categorical, so its values are for a person to answer."
    if decision.kind == "value" and state.standard.attribute(decision.attribute or "").type != "category":
        return "An odd number or date is for a person to answer."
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
    doubt = opinion.doubt or why_not_enough(draft.state, old, opinion.target)
    if doubt and old.target == opinion.target:
        return old
    new = _question(opinion, model, reason, doubt) if doubt else settled(old, opinion.target, by="llm", reason=reason)
    return draft.put(new, model, evidence=opinion.evidence, replaces=[old])


def _question(opinion: Opinion, model: Agent, reason: str, doubt: str) -> Decision:
    old, target = opinion.decision, opinion.target
    said = f"The model {model.name} " + (f"suggests {target!r}" if target else "finds that nothing fits")
    candidates = old.candidates
    if target and not any(c.target == target and c.score == 0 for c in candidates):
        score = max((candidate.score for candidate in candidates), default=0.5)
        first = Candidate(target=target, score=score, reason=f"Suggested by the model: {reason}")
        candidates = (first, *(c for c in candidates if c.target != target))[:MAX_CANDIDATES]
    before = old.reason if old.status == "open" and old.author != model.name else ""
    before = f"Until now it was {old.target!r}." if old.target else before
    words = " ".join(filter(None, (before, f"{said}: {reason.rstrip('.')}.", doubt)))
    attribute = None if old.kind == "column" else old.attribute
    return restated(old, status="open", target=None, attribute=attribute, reason=words, candidates=candidates)


def why_not_enough(state: RunState, old: Decision, target: str | None) -> str:
    """Why even a capable model's word cannot settle this. Empty where it can."""
    if _was_withdrawn(state, old):
        return "A person withdrew an earlier decision on this."
    wanted = settled(old, target, by="llm")
    known = remember(state, [wanted]).get(wanted.id)
    if known and (known.decisions[0].status, known.decisions[0].target) != (wanted.status, target):
        return "People have decided otherwise before."
    return _column_doubt(state, old, target) if old.kind == "column" else _value_doubt(state, old, target)


def _was_withdrawn(state: RunState, old: Decision) -> bool:
    retracted = find_decisions(state.connection, of_run(state.run.id), col(DecisionRow.standing) == "retracted")
    return any(
        (d.kind, d.dataset, d.column, d.value) == (old.kind, old.dataset, old.column, old.value) for d in retracted
    )


def _column_doubt(state: RunState, old: Decision, target: str | None) -> str:
    if target is None:
        return "Only a person drops a column that may fit an attribute."
    attribute, place = state.standard.attribute(target), {"dataset": old.dataset, "column": old.column}
    if attribute.deprecated or attribute.system:
        return "Only a person may choose that attribute."
    if any(d.by == "user" and d.kind in ("value", "unit") for d in state.decisions.values() if _is_at(d, place)):
        return "A person has answered on this column's values."
    stack = state.stack(old.dataset or "")
    rivals = [
        m for m in state.find("column", target=target) if m.id != old.id and state.stack(m.dataset or "") == stack
    ]
    return f"Column {rivals[0].column} already fills it." if rivals else ""


def _is_at(decision: Decision, place: dict[str, str | None]) -> bool:
    return all(getattr(decision, name) == value for name, value in place.items())


def _value_doubt(state: RunState, old: Decision, target: str | None) -> str:
    value = old.value or ""
    if target is None:
        return "Only a person leaves a value out."
    if target in state.standard.attribute(old.attribute or "").deprecated_values:
        return "That term is deprecated."
    if old.target and same_text(old.target, value):
        return "The value is itself a permissible one."
    if is_missing_word(value) or is_missing_word(target):
        return "Only the study knows what its missing values mean."
    if _BARE_CODE.fullmatch(value.strip()):
        return "Only the study knows what its codes mean."
    return "Its meaning depends on how the column was asked." if depends_on_column(value) else ""
