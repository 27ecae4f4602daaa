"""Why is this cell what it is?"""

from collections.abc import Iterable, Sequence

from pydantic import Field

from harmolog.lineage.contents.blocks import read_rows, read_table
from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.queries.story import Step, story
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.materialize.trace import Trace, attributes_fed, trace
from harmolog.primitives.spec.steps import MapColumn
from harmolog.server.answers.targets import meant
from harmolog.server.door.operation import Effect, Result, operation
from harmolog.server.door.work import Work
from harmolog.server.operations.requests import OutputRequest, PageRequest
from harmolog.server.runs.cells import rows_of_value
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.view import is_stale
from harmolog.server.sources.datasets import load_table


class ExplainRequest(OutputRequest, PageRequest):
    column: str
    """A source column, or a column of the output."""
    value: str | None = None
    """A value of the source or of the output. With neither this nor `row`, the column itself is explained."""
    row: int | None = None
    """Counts the output's data rows from 1."""
    limit: int = Field(default=500, ge=1, le=100_000)
    """How many of a value's cells are traced."""


class Source(Result):
    dataset: str
    row: int
    """Counts the dataset's data rows from 1."""
    column: str
    value: str


class Explanation(Result):
    holds_rows = True

    run: str
    output: str
    stale: bool
    """Whether the run's decisions have changed since this output."""
    attribute: str | None
    result: str | None
    """The output's text. None for a column as a whole, and for one that is not in the output."""
    cells: int
    sources: list[Source]
    steps: list[Step]
    notes: list[str] = []


@operation(Effect.READS, "GET /runs/{run}/explain")
def explain(work: Work, request: ExplainRequest) -> Explanation:
    """Explain a cell, a value or a column of an output, down to source cells, calls and decisions."""
    if request.row is not None and request.value is not None:
        raise InputError("Give a row or a value, not both.")
    stored = StoredOutput.find(work, request.run, request.output)
    column, attributes = _resolve(stored, request.column)
    if not attributes or (request.row is None and request.value is None):
        return _explain_column(stored, column, attributes)
    if request.row is not None:
        traces, cells = [_trace_row(stored, attributes[0], request.row)], 1
    else:
        traces, cells = _trace_value(stored, column, attributes[0], request)
    results = list(dict.fromkeys(found.result for found in traces))
    notes = [f"{column} also feeds {', '.join(attributes[1:])}; name one to explain it."] if attributes[1:] else []
    notes += (
        [f"These cells do not all have the same result: {', '.join(map(repr, results[:5]))}."] if results[1:] else []
    )
    sources = dict.fromkeys(source for found in traces for source in found.sources)
    return _explanation(
        stored,
        _decisions_behind(stored, traces),
        attribute=attributes[0],
        result=results[0] if results else None,
        cells=cells,
        sources=[Source(dataset=s.dataset, row=s.row + 1, column=s.column, value=s.value) for s in sources],
        notes=notes,
    )


def _explanation(stored: StoredOutput, decision_ids: Sequence[str], **fields: object) -> Explanation:
    steps = story(stored.connection, decision_ids, stored.node)
    known = {"run": stored.run.id, "output": stored.node.id, "stale": is_stale(stored.connection, stored.node)}
    return Explanation.model_validate(known | fields | {"steps": steps})


def _resolve(stored: StoredOutput, typed: str) -> tuple[str, list[str]]:
    """The column that is meant, and the output columns that it is or feeds."""
    sources = [(d.dataset or "", d.column or "") for d in stored.decisions if d.kind == "column"]
    sources += [(name, column) for name, dataset in stored.datasets.items() for column in dataset.columns]
    known = list(dict.fromkeys([*stored.output.columns, *(column for _, column in sources)]))
    column = next(iter(meant(typed, known)), None)
    if column is None:
        raise UnknownName("column", typed, known, place=f"run {stored.run.id}")
    if column in stored.output.columns:
        return column, [column]
    places = dict.fromkeys(place for place in sources if place[1] == column)
    return column, list(dict.fromkeys(name for place in places for name in attributes_fed(stored.spec, *place)))


def _explain_column(stored: StoredOutput, column: str, attributes: Sequence[str]) -> Explanation:
    def bears(decision: Decision) -> bool:
        return decision.kind != "value" and (decision.column == column or decision.attribute in attributes)

    decisions = [decision.id for decision in stored.decisions if bears(decision)]
    state = "feeds no attribute of the output" if decisions else "is not among the run's columns"
    return _explanation(
        stored,
        decisions,
        attribute=next(iter(attributes), None),
        result=None,
        cells=stored.output.rows * len(attributes),
        sources=[],
        notes=[] if attributes else [f"Column {column} {state}."],
    )


def _trace_row(stored: StoredOutput, attribute: str, row: int) -> Trace:
    if not 1 <= row <= stored.output.rows:
        raise InputError(f"There is no row {row}: the output's rows are 1 to {stored.output.rows}.")
    origin = read_rows(stored.connection, stored.node.id, "origins", row - 1, 1)
    return trace(stored.spec, origin, attribute, stored.source_row)


def _trace_value(stored: StoredOutput, column: str, attribute: str, request: ExplainRequest) -> tuple[list[Trace], int]:
    tables = {name: load_table(stored.connection, dataset).cells for name, dataset in stored.datasets.items()}
    rows = rows_of_value(stored, tables, column, attribute, request.value or "")
    origins = read_table(stored.connection, stored.node.id, "origins")

    def fetch(dataset: str, row: int) -> dict[str, str]:
        return dict(tables[dataset].slice(row, 1).to_pylist()[0])

    return [trace(stored.spec, origins.slice(row, 1), attribute, fetch) for row in request.page(rows)], len(rows)


def _decisions_behind(stored: StoredOutput, traces: Iterable[Trace]) -> list[str]:
    on_values = {(d.dataset, d.column, d.attribute, d.value): d.id for d in stored.decisions if d.kind == "value"}
    ids = []
    for found in traces:
        ids += [id for index in found.steps for id in stored.makers[index]]
        for index, text in found.mapped:
            step = stored.spec.steps[index]
            if isinstance(step, MapColumn) and (id := on_values.get((step.dataset, step.column, step.attribute, text))):
                ids.append(id)
    return list(dict.fromkeys(ids))
