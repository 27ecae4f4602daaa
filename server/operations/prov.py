"""W3C PROV of a project, or of the lineage of one cell, value or column."""

import hashlib
from typing import Self

from pydantic import Field, model_validator

from harmolog.lineage.graph.chain import Edge, canonical_json
from harmolog.lineage.prov.excerpt import Excerpt, Implied, project_excerpt, steps_excerpt
from harmolog.lineage.prov.notations import NOTATIONS
from harmolog.primitives.errors import UnknownName
from harmolog.server.audit.exports.format import Rendered, record_export
from harmolog.server.door.access import enter_project
from harmolog.server.door.files import Download
from harmolog.server.door.operation import Effect, Request, Role, operation
from harmolog.server.door.work import Work
from harmolog.server.operations.explain import ExplainRequest, Explanation, explain

_MOST_CELLS = 10_000


class ProvRequest(Request):
    format: str = Field(default="prov-json", examples=list(NOTATIONS))
    project: str | None = None
    """Export this project's whole record."""
    run: str | None = None
    """Or export the lineage of `column` in this run."""
    column: str | None = None
    """A source column, or a column of the output."""
    value: str | None = None
    """Only this value of the column."""
    row: int | None = None
    """Only this cell of the column. Counts the output's data rows from 1."""
    table: str | None = None
    """One table of a submission."""
    output: str | None = None
    """The id of one of the run's outputs. By default, its newest."""

    @model_validator(mode="after")
    def _names_one_subject(self) -> Self:
        of_lineage = any(part is not None for part in (self.run, self.column, self.value, self.row, self.output))
        if (self.project is not None) == of_lineage or (of_lineage and None in (self.run, self.column)):
            raise ValueError("Name either a project, or a run and a column. For a whole run, use `export`")
        return self


@operation(Effect.WRITES, "GET /prov", role=Role.VIEWER)
def export_prov(work: Work, request: ProvRequest) -> Download:
    """Export W3C PROV of a project, or of one cell's, value's or column's lineage. The export is itself recorded."""
    if request.format not in NOTATIONS:
        raise UnknownName("format", request.format, NOTATIONS)
    if request.project is not None:
        source = enter_project(work, request.project).id
        excerpt = project_excerpt(work.connection, source)
    else:
        source, excerpt = _lineage(work, request)
    notation = NOTATIONS[request.format]
    rendered = Rendered(notation.write(excerpt), [source])
    return record_export(work, source + notation.suffix, notation.media_type, request.format, rendered)


def _lineage(work: Work, request: ProvRequest) -> tuple[str, Excerpt]:
    asked = request.model_dump(include={"run", "column", "value", "row", "table", "output"})
    explanation = explain.function(work, ExplainRequest(**asked, limit=_MOST_CELLS))
    excerpt = steps_excerpt(work.connection, work.project_id, [explanation.output, *(s.id for s in explanation.steps)])
    if request.row is not None and explanation.result is not None:
        excerpt.implied += _cells(explanation, request.row, excerpt)
    return explanation.output, excerpt


def _cells(explanation: Explanation, row: int, excerpt: Excerpt) -> list[Implied]:
    """The output's cell, derived from its source cells and from the decisions that were applied to it."""
    output = next(node for node in excerpt.nodes if node.id == explanation.output)
    inputs = output.objects("wasDerivedFrom")
    datasets = {
        node.attributes["name"]: node.id for node in excerpt.nodes if node.id in inputs and node.type == "dataset"
    }
    sources = [
        _cell(datasets[s.dataset], s.row, s.column, s.value) for s in explanation.sources if s.dataset in datasets
    ]
    applied = [step.id for step in explanation.steps if step.id in output.attributes["cells"]]
    column = ".".join(filter(None, (explanation.table, explanation.attribute)))
    cell = _cell(output.id, row, column, explanation.result or "")
    cell.links.extend(Edge(cell.id, "wasDerivedFrom", id) for id in (*(source.id for source in sources), *applied))
    return [*sources, cell]


def _cell(table_id: str, row: int, column: str, value: str) -> Implied:
    id = "cell-" + hashlib.sha256(canonical_json([table_id, row, column])).hexdigest()[:20]
    return Implied(id, "cell", {"row": row, "column": column}, {"value": value}, [Edge(table_id, "hadMember", id)])
