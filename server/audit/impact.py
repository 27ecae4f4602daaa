"""Forward from a source cell to the output cells that were made from it, and on through later runs."""

from collections.abc import Iterator
from typing import NamedTuple

from harmolog.lineage.queries.datasets import Dataset, get_datasets
from harmolog.lineage.queries.links import datasets_from, outputs_from
from harmolog.lineage.queries.runs import latest_output
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import NO_ROW, rows_from
from harmolog.primitives.engine.trace import attributes_fed
from harmolog.server.audit.earlier_outputs import output_rows
from harmolog.server.door.operation import Result
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.tables import tables_of


class OutputCell(Result):
    run: str
    output: str
    latest: bool
    """Whether the output is its run's newest."""
    table: str | None = None
    row: int
    """Counts the output's data rows from 1."""
    column: str
    value: str
    decisions: list[str]


class Cell(NamedTuple):
    dataset: Dataset
    row: int
    """From 0."""
    column: str


class DerivedCells:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.cells: dict[tuple[str, str | None, int, str], OutputCell] = {}
        self.notes: list[str] = []
        self._followed: set[tuple[str, int, str]] = set()

    def follow(self, source: Cell) -> None:
        for node in outputs_from(self.work.connection, [source.dataset.id]):
            stored = StoredOutput.named(self.work, node.id)
            if stored.erased:
                self.notes.append(f"The cells of {node.id} were erased.")
                continue
            if _shapes_rows(stored, source):
                self.notes.append(f"In run {stored.run.id}, column {source.column} also filters or joins rows.")
            for cell in _made_from(stored, source):
                if (cell.output, cell.row, cell.column) not in self._followed:
                    self._followed.add((cell.output, cell.row, cell.column))
                    handed_in = _in_tables(stored, cell) if stored.run.submission else [cell]
                    self.cells |= {(each.output, each.table, each.row, each.column): each for each in handed_in}
                    self._follow_exports(stored, cell)

    def _follow_exports(self, stored: StoredOutput, cell: OutputCell) -> None:
        for dataset in get_datasets(self.work.connection, datasets_from(self.work.connection, [cell.output])):
            rows = output_rows(stored, dataset)
            if rows is None:
                self.notes.append(f"Dataset {dataset.name} is {cell.output} read otherwise, and cannot be followed.")
            elif cell.row - 1 in rows:
                self.follow(Cell(dataset, rows.index(cell.row - 1), cell.column))


def _made_from(stored: StoredOutput, source: Cell) -> Iterator[OutputCell]:
    name, newest = source.dataset.name, latest_output(stored.connection, stored.run.id)
    attributes = attributes_fed(stored.spec, name, source.column)
    rows = rows_from(stored.table("origins"), name, source.row) if attributes else []
    for row, attribute in ((row, attribute) for row in rows for attribute in attributes):
        found = stored.trace(row, attribute)
        if any((cell.dataset, cell.row, cell.column) == (name, source.row, source.column) for cell in found.sources):
            yield OutputCell(
                run=stored.run.id,
                output=stored.node.id,
                latest=newest is not None and newest.id == stored.node.id,
                row=row + 1,
                column=attribute,
                value=found.result,
                decisions=stored.decisions_behind([found]),
            )


def _in_tables(stored: StoredOutput, flat: OutputCell) -> Iterator[OutputCell]:
    for table in tables_of(stored):
        row = int(table.made.row_of[flat.row - 1])
        for column in table.holding([flat.column]) if row != NO_ROW else ():
            found = table.trace(row, column)
            place = {"table": table.file.name, "row": row + 1, "column": column}
            yield flat.model_copy(update=place | {"value": found.result, "decisions": stored.decisions_behind([found])})


def _shapes_rows(stored: StoredOutput, source: Cell) -> bool:
    name = ColumnName(dataset=source.dataset.name, column=source.column)
    return any(name in step.selects_by() for step in stored.spec.steps)
