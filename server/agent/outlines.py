"""All that a model may see of patients' data. Every prompt and tool result that tells of a run is built from here.

Nothing is filtered out of a fuller text. Each outline is put together from the fields that are known to be safe, so
what is added to a decision, a note or an error later stays unseen until someone adds it here.
"""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection

from harmolog.lineage.decisions.decision import ANY_COLUMN, Candidate, Decision
from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.tables.column_kinds import looks_personal
from harmolog.server.door.operation import Result
from harmolog.server.privacy.disclosure import WITHHELD
from harmolog.server.privacy.quotes import Quote, quotes_of, whole
from harmolog.server.runs.kinds.categorical import disclosure
from harmolog.server.runs.kinds.registry import KINDS
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.state import RunState
from harmolog.server.runs.story import Step

_FEWEST_CELLS_FOR_STATISTICS = 10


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
    """How many of its values are left out, since they look like a date, an identifier or a note."""
    about: dict[str, float] | None = None
    """The least, middle and greatest number, rounded so that none is a patient's own."""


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
    strays = allowed.strays(profile.counts) if allowed.is_open else set()
    shown = [pair for pair in profile.counts.items() if pair[0] not in strays]
    numbers = {"minimum": profile.minimum, "median": profile.median, "maximum": profile.maximum}
    summarized = profile.kind == "number" and profile.rows - profile.empty >= _FEWEST_CELLS_FOR_STATISTICS
    return ColumnOutline(
        **profile.model_dump(include={"description", "kind", "rows", "empty", "distinct"}),
        dataset=dataset,
        column=column,
        values=dict(shown[:values]) if allowed.is_open else None,
        withheld=len(strays) or None,
        about={name: float(f"{n:.2g}") for name, n in numbers.items() if n is not None} if summarized else None,
    )


def outline_decision(state: RunState, decision: Decision, candidates: int = 3) -> DecisionOutline:
    """People's reasons are free text, and the rules' reasons quote cells, so a reason goes only where its cells do."""
    seen = _sees_cells_of(state, decision)
    reasons = seen and disclosure(state, decision.dataset, decision.column).shows_all
    targets = _has_public_targets(state, decision, seen)
    return DecisionOutline(
        **decision.model_dump(include={"id", "kind", "dataset", "column", "attribute", "status", "by", "rows"}),
        author=decision.author if decision.by in ("user", "llm") else None,
        value=decision.value if seen or decision.value is None else WITHHELD,
        target=decision.target if targets or decision.target is None else WITHHELD,
        reason=decision.reason if reasons and targets and decision.by != "user" else "",
        candidates=outline_candidates(decision.candidates, reasons=reasons)[:candidates] if targets else [],
    )


def outline_candidates(candidates: Iterable[Candidate], *, reasons: bool) -> list[Offer]:
    return [
        Offer(target=candidate.target, score=round(candidate.score, 2), reason=candidate.reason if reasons else "")
        for candidate in candidates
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


def without_cells(connection: Connection, datasets: Iterable[Dataset], state: RunState | None, text: str) -> str:
    """A person's own words, without any cell that a model may not see, such as a patient's id."""
    quotes = [quote for dataset in datasets for quote in quotes_of(connection, dataset, [text])]
    for cell in sorted({quote.words for quote in quotes if is_withheld(quote, state)}, key=len, reverse=True):
        text = whole(cell).sub(WITHHELD, text)
    return text


def is_withheld(quote: Quote, state: RunState | None = None) -> bool:
    name, column = quote.dataset.name, quote.profile.name
    if (
        state
        and name in state.datasets
        and state.datasets[name].id == quote.dataset.id
        and column in state.columns(name)
    ):
        return not disclosure(state, name, column).shows(quote.cell)
    return not quote.profile.categorical or looks_personal(column, quote.cell, quote.profile.counts.get(quote.cell, 1))
