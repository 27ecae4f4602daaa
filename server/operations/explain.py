"""Why is this cell what it is?"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from pydantic import Field

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.engine.cells import State, Trace
from harmolog.primitives.engine.rows import NO_ROW
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.audit.exports.format import Rendered, record_export
from harmolog.server.audit.occurrences import Occurrences
from harmolog.server.audit.pictures.lineage import lineage_svg
from harmolog.server.audit.trail import Source, Trail, columns_fed
from harmolog.server.door.files import Download
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest, TableRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.sentences import describe_decision, subject_of
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.story import Step
from harmolog.server.runs.tables import StoredTable, tables_of
from harmolog.server.sources.spelling import meant

CellStatus = Literal["filled", "empty", "open", "left-out", "erased", "undetermined"]


class ExplainRequest(TableRequest, PageRequest):
    column: str
    """A source column, or a column of the output."""
    value: str | None = None
    """A value of the source or of the output. With neither this nor `row`, the column itself is explained."""
    row: int | None = None
    """Counts the output's data rows from 1. In a submission, those of the table, which the column tells."""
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
    table: str | None = None
    attribute: str | None
    """The output's column."""
    row: int | None
    status: CellStatus
    """`open` awaits an answer, `left-out` is empty by a decision, and `empty` was so in the source.
    Only a bundle without its sources can leave it `undetermined` which of those three a cell is."""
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


class _Place(NamedTuple):
    table: StoredTable
    column: str

    @property
    def name(self) -> str:
        return f"{self.table.file.name}.{self.column}"


@operation(Effect.READS, "GET /runs/{run}/explain", role=Role.VIEWER)
def explain(work: Work, request: ExplainRequest) -> Explanation:
    """Explain a cell, a value or a column of an output, down to source cells, calls and decisions."""
    return explanation_of(StoredOutput.find(work, request.run, request.output), Trail(work), request)


def explanation_of(stored: StoredOutput, trail: Trail, request: ExplainRequest) -> Explanation:
    column, attributes, places = _locate(stored, request)
    _check_row(places[0].table.file.rows if places else stored.output.rows, request)
    if places:
        found = _follow_table(trail, places[0], column, request)
        attributes = [places[0].column, *(place.name for place in places[1:])]
    else:
        found = _follow(trail, stored, column, attributes, request)
    applied = stored.members(id=trail.applied[stored.node.id])
    results = list(dict.fromkeys(trace.result for trace in found.traces or ()))
    questions = [decision for decision in applied if decision.effect == "open" and decision.empties_cells]
    return Explanation(
        run=stored.run.id,
        output=stored.node.id,
        stale=stored.stale,
        column=column,
        table=places[0].table.file.name if places else None,
        attribute=found.attribute,
        row=request.row,
        status=_status(stored, found, applied, questions),
        result=next(iter(results), None),
        cells=found.cells,
        sources=trail.sources,
        questions=questions,
        steps=trail.steps(),
        notes=[*_remarks(column, attributes, found, results), *trail.notes, *changes_since(trail, applied)],
    )


@operation(Effect.WRITES, "GET /runs/{run}/explain.svg", role=Role.VIEWER)
def draw_explanation(work: Work, request: ExplainRequest) -> Download:
    """Draw an explanation's steps as SVG. The picture is recorded as an export."""
    explanation = explain.function(work, request)
    # Following an earlier output entered its run, and the export belongs to this one.
    stored = StoredOutput.find(work, explanation.run, explanation.output)
    picture = Rendered(lineage_svg(explanation.steps).encode(), [stored.node.id])
    return record_export(work, f"{stored.run.id}.svg", "image/svg+xml", "svg", picture)


def _check_row(count: int, request: ExplainRequest) -> None:
    if request.row is not None and request.value is not None:
        raise InputError("Give a row or a value, not both.")
    if request.row is not None and not 1 <= request.row <= count:
        rows = f"the output's rows are 1 to {count}" if count else "the output has no rows"
        raise InputError(f"There is no row {request.row}: {rows}.")


def _locate(stored: StoredOutput, request: ExplainRequest) -> tuple[str, list[str], list[_Place]]:
    """The column that is meant, the attributes that it is or feeds, and the tables' columns that it is or feeds."""
    tables = tables_of(stored, request.table)
    every = [_Place(table, column) for table in tables for column in table.file.columns]
    if named := [place for place in every if meant(request.column, [place.column, place.name])]:
        return named[0].column, [], named[:1]
    column, attributes = resolve(stored, request.column)
    fed = [_Place(table, name) for table in tables for name in table.holding(attributes)]
    if request.table and not fed:
        raise UnknownName("column", request.column, tables[0].file.columns, place=f"table {tables[0].file.name}")
    return column, attributes, fed


def resolve(stored: StoredOutput, typed: str) -> tuple[str, list[str]]:
    """The column that is meant, and the output columns that it is or feeds."""
    sources = [(d.dataset, d.column) for d in stored.on_columns if d.maps]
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
    attribute, occurrences = _find_value(trail, stored, column, attributes, request.value or "")
    page = [stored.trace(int(occurrences.rows[at]), attribute) for at in request.page(range(len(occurrences.rows)))]
    trail.apply(stored, occurrences.decisions)
    trail.follow_cells(stored, page)
    return _Found(attribute, len(occurrences.rows), page)


def _follow_table(trail: Trail, place: _Place, asked: str, request: ExplainRequest) -> _Found:
    table, stored, attributes = place.table, place.table.stored, place.table.made_of(place.column)
    if stored.erased or (request.row is None and request.value is None):
        trail.follow_columns(stored, attributes, asked)
        trail.entities += [dataset.id for dataset in stored.datasets.values() if dataset.erased]
        return _Found(place.column, table.file.rows)
    rows = [request.row - 1] if request.row else _rows_holding(trail, place, asked, request.value or "")
    page = [table.trace(row, place.column) for row in (rows if request.row else request.page(rows))]
    trail.follow_cells(stored, page)
    if not all(trace.result for trace in page):
        trail.apply(stored, table.questions(place.column))
    if any(trace.result and not trace.steps for trace in page):
        trail.notes.append(f"The standard itself gives {place.column} this text.")
    return _Found(place.column, len(rows), page)


def _rows_holding(trail: Trail, place: _Place, asked: str, value: str) -> list[int]:
    """Under the table's own name for the column, a value is looked for there first, and else in the source."""
    table, stored = place.table, place.table.stored
    cells = table.cells[place.column].to_pylist()
    attributes = [name for name in table.made_of(place.column) if name in stored.output.columns]
    found = meant(value, sorted(set(cells))) if asked == place.column else []
    if found:
        return [row for row, cell in enumerate(cells) if cell == found[0]]
    if not attributes:
        raise UnknownName("value", value, set(cells), place=f"column {place.name}")
    _, occurrences = _find_value(trail, stored, attributes[0] if asked == place.column else asked, attributes, value)
    trail.apply(stored, occurrences.decisions)
    return sorted(set(table.made.row_of[occurrences.rows].tolist()) - {NO_ROW})


def _find_value(
    trail: Trail, stored: StoredOutput, column: str, attributes: Sequence[str], value: str
) -> tuple[str, Occurrences]:
    for attribute in attributes[:-1]:
        with suppress(UnknownName):
            return attribute, trail.find_value(stored, column, attribute, value)
    return attributes[-1], trail.find_value(stored, column, attributes[-1], value)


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


def changes_since(trail: Trail, applied: Sequence[Decision]) -> Iterator[str]:
    ended = [decision for decision in applied if decision.standing != "current"]
    later = trail.successors([decision.id for decision in ended]) if ended else {}
    for old in ended:
        for new in later.get(old.id, ()):
            change = f"{subject_of(new)} was opened again." if new.status == "open" else describe_decision(new)
            yield f"Since this output, on {new.time:%Y-%m-%d}: {change}"
