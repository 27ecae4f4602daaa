"""What a model can look up about a run: columns, decisions, lineage and precedents, with counts for rows."""

from typing import Literal

from pydantic import Field

from harmolog.lineage.memory.precedents import past_decisions
from harmolog.primitives.errors import UnknownName
from harmolog.server.agent.outlines import (
    ColumnOutline,
    DecisionOutline,
    RunOutline,
    StepOutline,
    outline_column,
    outline_decision,
    outline_precedent,
    outline_run,
    outline_step,
)
from harmolog.server.door.access import enter_decision, enter_run
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import PageRequest, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.privacy.disclosure import WITHHELD
from harmolog.server.privacy.refusals import OpenRefusal
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.categorical import disclosure
from harmolog.server.runs.kinds.registry import KindName
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.state import RunState
from harmolog.server.runs.story import story
from harmolog.server.sources.spelling import meant, same_text


def _state(work: Work, run: str) -> RunState:
    return load_run(work.connection, enter_run(work, run))


def places_named(state: RunState, name: str) -> list[tuple[str, str]]:
    """The source columns of that name, or else those that feed the attribute of that name."""
    places = [(dataset, column) for dataset in state.datasets for column in meant(name, state.columns(dataset))]
    places = places or [(m.dataset or "", m.column or "") for m in state.mappings() if same_text(m.target or "", name)]
    if not places:
        raise UnknownName("column", name, [column for _, column in state.all_columns()], place="this run")
    return places


class OutlineRequest(RunRequest, PageRequest):
    column: str = ""
    """Only this source column, with all its candidates."""
    kind: KindName | None = None
    status: Literal["accepted", "open", "unmatched"] | None = None
    limit: int = Field(default=25, ge=1, le=100)


class Outline(RunOutline):
    total: int
    decisions: list[DecisionOutline]


@operation(Effect.READS, role=Role.VIEWER)
def outline_decisions(work: Work, request: OutlineRequest) -> Outline:
    """List a run's questions and decisions, questions first. Values show only for categorical columns."""
    state = _state(work, request.run)
    places = places_named(state, request.column) if request.column else None
    found = [
        decision
        for decision in [*state.questions(), *(d for d in state.decisions.values() if d.status != "open")]
        if request.kind in (None, decision.kind) and request.status in (None, decision.status)
        if places is None or (decision.dataset, decision.column) in places
    ]
    outlines = [outline_decision(state, decision, 10 if places else 2) for decision in request.page(found)]
    return Outline(**dict(outline_run(state)), total=len(found), decisions=outlines)


class ColumnRequest(RunRequest):
    column: str
    """A source column, or the attribute that it feeds."""


class Columns(Result):
    columns: list[ColumnOutline]


@operation(Effect.READS, role=Role.VIEWER)
def describe_column(work: Work, request: ColumnRequest) -> Columns:
    """Describe a column: its kind, its statistics and, if it is categorical, its values with their counts."""
    state = _state(work, request.run)
    return Columns(columns=[outline_column(state, *place) for place in places_named(state, request.column)])


class LineageRequest(ColumnRequest):
    value: str | None = None
    """A value of a categorical column, before or after it was mapped. Without it, the column is explained."""


class Lineage(Result):
    decisions: list[DecisionOutline]
    """Those that stand now, each with its count of rows."""
    steps: list[StepOutline]


@operation(Effect.READS, role=Role.VIEWER)
def outline_lineage(work: Work, request: LineageRequest) -> Lineage:
    """Explain how a column or a categorical value was mapped: who decided, when, and on what evidence."""
    state = _state(work, request.run)
    places = places_named(state, request.column)
    if request.value is None:
        own = [d for d in state.decisions.values() if (d.dataset, d.column) in places]
        found = [decision for decision in own if not isinstance(decision, ValueDecision)]
    else:
        found = _on_value(state, places, request.value)
    return Lineage(
        decisions=[outline_decision(state, decision, 10) for decision in found],
        steps=[outline_step(state, step) for step in story(work.connection, [d.id for d in found])],
    )


def _on_value(state: RunState, places: list[tuple[str, str]], value: str) -> list[RunDecision]:
    """Only what the model may see is searched, so that a reply never tells whether a guessed identifier exists."""
    seen = [place for place in places if disclosure(state, *place).is_open]
    if not seen:
        raise OpenRefusal("That column is not categorical, so no model may ask about its values.")
    decisions = [d for dataset, column in seen for d in state.find(ValueDecision, dataset=dataset, column=column)]
    outlines = [outline_decision(state, decision) for decision in decisions]
    ids = [o.id for o in outlines if same_text(o.value or "", value) or same_text(o.target or "", value)]
    if not ids:
        raise OpenRefusal("That column has no decision on such a value. List its decisions to see those that it has.")
    return [state.decisions[id] for id in ids]


class PrecedentsRequest(Request):
    decision: str
    """The id of a run's question or decision."""


class PastAnswers(Result):
    precedents: list[DecisionOutline]


@operation(Effect.READS, role=Role.VIEWER)
def outline_precedents(work: Work, request: PrecedentsRequest) -> PastAnswers:
    """List what people have decided on the same question before, in this project or its libraries."""
    question = enter_decision(work, request.decision)
    state = _state(work, question.run or "")
    if outline_decision(state, question).value == WITHHELD:
        raise OpenRefusal("That value is withheld, or its column is not categorical, so no model may ask about it.")
    past = past_decisions(work.connection, state.run.project_id, [question]).get(question.id, [])
    standing = [d for d in past if d.standing in ("current", "aside") and not d.context.rejection]
    return PastAnswers(precedents=[outline_precedent(state, decision, question) for decision in standing])
