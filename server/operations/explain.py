"""Why is this cell what it is?"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from pydantic import Field

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.queries.history import successors
from harmolog.primitives.engine.cells import State, Trace
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.audit.exports.format import Rendered, record_export
from harmolog.server.audit.occurrences import Occurrences, find_value
from harmolog.server.audit.pictures.lineage import lineage_svg
from harmolog.server.audit.trail import Source, Trail, columns_fed
from harmolog.server.door.files import Download
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import OutputRequest, PageRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.sentences import describe_decision, subject_of
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.story import Step
from harmolog.server.runs.view import is_stale
from harmolog.server.sources.spelling import meant

CellStatus = Literal["filled", "empty", "open", "left-out", "erased"]


class ExplainRequest(OutputRequest, PageRequest):
    column: str
    """A source column, or a column of the output."""
    value: str | None = None
    """A value of the source or of the output. With neither this nor `row`, the column itself is explained."""
    row: int | None = None
    """Counts the output's data rows from 1."""
    limit: int = Field(default=500, ge=1, le=100_000)
    """How many of a value's cells are traced."""


class Explanation(Result):
    holds_rows = True

    run: str
    output: str
    stale: bool
    """Whether the run's decisions have changed since this output."""
    column: str
    """The column that was asked about, as it is spelled."""
    attribute: str | None
    row: int | None
    status: CellStatus
    """`open` awaits an answer, `left-out` is empty by a decision, and `empty` was so in the source."""
    result: str | None
    """The output's text. None for a column as a whole, for one that is not in the output, and after an erasure."""
    cells: int
    sources: list[Source]
    """The run's own source cells; then, where those are an earlier run's output, the cells behind them."""
    questions: list[Decision]
    """What kept the cells empty in this output."""
    steps: list[Step]
    notes: list[str]


class _Found(NamedTuple):
    attribute: str | None
    cells: int
    traces: Sequence[Trace] | None = None
    """None where a column is explained as a whole."""


@operation(Effect.READS, "GET /runs/{run}/explain", role=Role.VIEWER)
def explain(work: Work, request: ExplainRequest) -> Explanation:
    """Explain a cell, a value or a column of an output, down to source cells, calls and decisions."""
    stored, trail = StoredOutput.find(work, request.run, request.output), Trail(work)
    _check_row(stored, request)
    column, attributes = _resolve(stored, request.column)
    found = _follow(trail, stored, column, attributes, request)
    applied = [decision for decision in stored.decisions if decision.id in trail.applied[stored.node.id]]
    results = list(dict.fromkeys(trace.result for trace in found.traces or ()))
    questions = [decision for decision in applied if decision.effect == "open" and decision.empties_cells]
    return Explanation(
        run=stored.run.id,
        output=stored.node.id,
        stale=is_stale(work.connection, stored.node),
        column=column,
        attribute=found.attribute,
        row=request.row,
        status=_status(stored, found, applied, questions),
        result=next(iter(results), None),
        cells=found.cells,
        sources=trail.sources,
        questions=questions,
        steps=trail.steps(),
        notes=[*_remarks(column, attributes, found, results), *trail.notes, *_changes_since(stored, applied)],
    )


@operation(Effect.WRITES, "GET /runs/{run}/explain.svg", role=Role.VIEWER)
def draw_explanation(work: Work, request: ExplainRequest) -> Download:
    """Draw an explanation's steps as SVG. The picture is recorded as an export."""
    explanation = explain.function(work, request)
    # Following an earlier output entered its run, and the export belongs to this one.
    stored = StoredOutput.find(work, explanation.run, explanation.output)
    picture = Rendered(lineage_svg(explanation.steps).encode(), [stored.node.id])
    return record_export(work, f"{stored.run.id}.svg", "image/svg+xml", "svg", picture)


def _check_row(stored: StoredOutput, request: ExplainRequest) -> None:
    if request.row is not None and request.value is not None:
        raise InputError("Give a row or a value, not both.")
    if request.row is not None and not 1 <= request.row <= stored.output.rows:
        rows = f"the output's rows are 1 to {stored.output.rows}" if stored.output.rows else "the output has no rows"
        raise InputError(f"There is no row {request.row}: {rows}.")


def _resolve(stored: StoredOutput, typed: str) -> tuple[str, list[str]]:
    """The column that is meant, and the output columns that it is or feeds."""
    sources = [(d.dataset, d.column) for d in stored.decisions if d.maps]
    sources += [(name, column) for name, dataset in stored.datasets.items() for column in dataset.columns]
    known = list(dict.fromkeys([*stored.output.columns, *(column for _, column in sources)]))
    column = next(iter(meant(typed, known)), None)
    if column is None:
        raise UnknownName("column", typed, known, place=f"run {stored.run.id}")
    if column in stored.output.columns:
        return column, [column]
    places = dict.fromkeys(place for place in sources if place[1] == column)
    return column, list(dict.fromkeys(name for place in places for name in columns_fed(stored, *place)))


def _follow(trail: Trail, stored: StoredOutput, column: str, attributes: list[str], request: ExplainRequest) -> _Found:
    if stored.erased or not attributes or (request.row is None and request.value is None):
        trail.follow_columns(stored, attributes, column)
        trail.entities += [dataset.id for dataset in stored.datasets.values() if dataset.erased]
        if request.row is not None and not stored.erased:
            trail.follow_cells(stored, [Trace(sources=stored.cells_behind(request.row - 1, column))])
        return _Found(next(iter(attributes), None), stored.output.rows * len(attributes))
    if request.row is not None:
        traces = {attribute: stored.trace(request.row - 1, attribute) for attribute in attributes}
        # In stacked datasets a column's name can feed one attribute here and another there.
        attribute = next((name for name, trace in traces.items() if trace.sources), attributes[0])
        trail.follow_cells(stored, [traces[attribute]])
        return _Found(attribute, 1, [traces[attribute]])
    attribute, occurrences = _find_value(stored, column, attributes, request.value or "")
    page = [stored.trace(row, attribute) for row in request.page(occurrences.rows)]
    trail.apply(stored, occurrences.decisions)
    trail.follow_cells(stored, page)
    return _Found(attribute, len(occurrences.rows), page)


def _find_value(stored: StoredOutput, column: str, attributes: Sequence[str], value: str) -> tuple[str, Occurrences]:
    for attribute in attributes[:-1]:
        with suppress(UnknownName):
            return attribute, find_value(stored, column, attribute, value)
    return attributes[-1], find_value(stored, column, attributes[-1], value)


def _status(
    stored: StoredOutput, found: _Found, applied: Sequence[Decision], questions: Sequence[Decision]
) -> CellStatus:
    if stored.erased:
        return "erased"
    if any(trace.result for trace in found.traces or ()):
        return "filled"
    if questions:
        return "open"
    if any(trace.state == State.LEFT_OUT for trace in found.traces or ()):
        return "left-out"
    if not found.attribute or found.traces == [] or any(decision.status == "unmatched" for decision in applied):
        return "left-out"
    return "filled" if found.traces is None else "empty"


def _remarks(column: str, attributes: Sequence[str], found: _Found, results: Sequence[str]) -> Iterator[str]:
    if not attributes:
        yield f"Column {column} feeds no attribute of the output."
    elif found.traces is not None and (others := [name for name in attributes if name != found.attribute]):
        yield f"{column} also feeds {', '.join(others)}; name one to explain it."
    if found.traces is not None and not found.cells:
        yield "The value is in the source, but none of its cells reached the output."
    elif found.traces is not None and len(found.traces) < found.cells:
        yield f"{len(found.traces):,} of the {found.cells:,} cells were traced; `limit` and `offset` choose which."
    if results[1:]:
        yield f"These cells do not all have the same result: {', '.join(map(repr, results[:5]))}."


def _changes_since(stored: StoredOutput, applied: Sequence[Decision]) -> Iterator[str]:
    ended = [decision for decision in applied if decision.standing != "current"]
    later = successors(stored.connection, [decision.id for decision in ended]) if ended else {}
    for old in ended:
        for new in later.get(old.id, ()):
            change = f"{subject_of(new)} was opened again." if new.status == "open" else describe_decision(new)
            yield f"Since this output, on {new.time:%Y-%m-%d}: {change}"
