"""All that a model may see of patients' data. Every prompt and tool result that tells of a run is built from here.

Nothing is filtered out of a fuller text. Each outline is put together from the fields that are known to be safe, so
what is added to a decision, a note or an error later stays unseen until someone adds it here.
"""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from harmolog.lineage.decisions.decision import ANY_COLUMN, Candidate, Decision
from harmolog.server.door.operation import Result
from harmolog.server.privacy.disclosure import WITHHELD, Disclosure
from harmolog.server.runs.kinds.categorical import disclosure, discretion
from harmolog.server.runs.kinds.registry import KINDS
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.state import RunState
from harmolog.server.runs.story import Step


class ColumnOutline(Result):
    dataset: str
    column: str
    description: str = ""
    kind: str
    rows: int
    empty: int
    distinct: int
    values: dict[str, int] | None = None
    """The commonest values with their counts. Only a categorical column has them."""
    withheld: int | None = None
    """How many of its values are left out, until a person clears them."""
    about: dict[str, float] | None = None
    """A low, the middle and a high number, of which none is a patient's own."""


class Offer(Result):
    target: str
    score: float
    reason: str = ""


class DecisionOutline(Result):
    id: str
    kind: str
    dataset: str | None
    column: str | None
    value: str | None = None
    attribute: str | None = None
    target: str | None = None
    status: str
    by: str | None = None
    author: str | None = None
    rows: int
    reason: str = ""
    candidates: list[Offer] = []


class StepOutline(Result):
    id: str
    type: str
    agent: str
    time: datetime
    decision: DecisionOutline | None = None


class RunOutline(Result):
    run: str
    standard: str
    datasets: dict[str, int]
    """The rows of each."""
    counts: dict[str, int]
    """How many decisions there are of each kind and status."""


def outline_column(state: RunState, dataset: str, column: str, values: int = 50) -> ColumnOutline:
    profile, allowed = state.profile(dataset, column), disclosure(state, dataset, column)
    shown = [pair for pair in profile.counts.items() if allowed.shows(pair[0])]
    return ColumnOutline(
        **profile.model_dump(include={"description", "kind", "rows", "empty", "distinct"}),
        dataset=dataset,
        column=column,
        values=dict(shown[:values]) if allowed.is_open or shown else None,
        withheld=(profile.distinct - len(shown) or None) if allowed.is_open else None,
        about=allowed.statistics(),
    )


def outline_decision(state: RunState, decision: Decision, candidates: int = 3) -> DecisionOutline:
    """People's reasons are free text, and the rules' reasons quote cells, so a reason goes only where its cells do."""
    seen, column = _sees_cells_of(state, decision), disclosure(state, decision.dataset, decision.column)
    targets = _has_public_targets(state, decision, seen)
    reasons = seen and targets and column.shows_all
    offered = decision.candidates[:candidates] if targets else ()
    return DecisionOutline(
        **decision.model_dump(include={"id", "kind", "dataset", "column", "attribute", "status", "by", "rows"}),
        author=decision.author if decision.by in ("user", "llm") else None,
        value=decision.value if seen or decision.value is None else WITHHELD,
        target=decision.target if targets or decision.target is None else WITHHELD,
        reason=discretion(state).of_software(decision.reason, column) if reasons and decision.by != "user" else "",
        candidates=outline_candidates(state, offered, column if reasons else None),
    )


def outline_candidates(state: RunState, candidates: Iterable[Candidate], column: Disclosure | None) -> list[Offer]:
    """With their reasons only where the column is given, and shows all its values."""
    words = discretion(state).of_software
    return [
        Offer(
            target=c.target,
            score=round(c.score, 2),
            reason=words(c.reason, column) if column and column.shows_all else "",
        )
        for c in candidates
    ]


def _sees_cells_of(state: RunState, decision: Decision) -> bool:
    """A filter can name a patient, and what is categorical here may not have been in the run of a precedent."""
    kind = KINDS[decision.kind]
    if decision.run != state.run.id or kind.shapes or kind.about_rows or decision.column == ANY_COLUMN:
        return False
    allowed = disclosure(state, decision.dataset, decision.column)
    return allowed.is_open if decision.value is None else allowed.shows(decision.value)


def _has_public_targets(state: RunState, decision: Decision, seen: bool) -> bool:
    """A value's target can be a corrected number or date, or a text that a person typed."""
    if decision.kind != ValueDecision.name:
        return not KINDS[decision.kind].shapes
    attribute = state.standard.by_name.get(decision.attribute or "")
    return seen and attribute is not None and attribute.type == "category"


def outline_precedent(state: RunState, past: Decision, question: Decision) -> DecisionOutline:
    """A past answer to one of this run's questions. It tells no more of cells than the question does."""
    place = question.model_dump(include={"run", "dataset", "column", "value"})
    outline = outline_decision(state, past.model_copy(update=place | {"reason": ""}), candidates=0)
    return outline.model_copy(update={"dataset": past.dataset, "column": past.column})


def outline_step(state: RunState, step: Step) -> StepOutline:
    decision = step.decision and outline_decision(state, step.decision)
    return StepOutline(id=step.id, type=step.type, agent=step.agent, time=step.time, decision=decision)


def outline_run(state: RunState) -> RunOutline:
    return RunOutline(
        run=state.run.id,
        standard=f"{state.target.name} {state.target.version}",
        datasets={name: dataset.rows for name, dataset in state.datasets.items()},
        counts=dict(Counter(f"{decision.kind} {decision.status}" for decision in state.decisions.values())),
    )
