"""One table of a stored submission. It is made again of the flat table, and explained through that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.lineage.queries.runs import TableFile
from harmolog.primitives.deliver.tables import MadeTable
from harmolog.primitives.deliver.trace import trace_cell
from harmolog.primitives.engine.cells import Trace
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.standards.tables import made_of
from harmolog.server.runs.kinds.default import NULL, DefaultDecision
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.sources.spelling import meant


@dataclass
class StoredTable:
    stored: StoredOutput
    file: TableFile

    @property
    def made(self) -> MadeTable:
        return self.stored.made[self.file.name]

    @cached_property
    def cells(self) -> pa.Table:
        return self.made.cells.cast(pa.schema([(name, pa.string()) for name in self.file.columns]))

    def values(self) -> pa.Table:
        """For analysis: with an empty cell where the file says `null`."""
        cells = self.cells
        for at, column in ((at, column) for at, column in enumerate(self.made.table.columns) if column.nullable):
            cells = cells.set_column(at, column.name, pc.if_else(pc.equal(cells[at], NULL), "", cells[at]))
        return cells

    def made_of(self, column: str) -> Sequence[str]:
        """The attributes behind a column. After an erasure only its name is known."""
        return [column] if self.stored.erased else made_of(self.made.table.column(column), self.stored.spec.tables)

    def holding(self, attributes: Sequence[str]) -> list[str]:
        """The columns that are made of any of these attributes, those that hold them as they are first."""
        found = [name for name in self.file.columns if not set(attributes).isdisjoint(self.made_of(name))]
        return found if self.stored.erased else sorted(found, key=lambda n: bool(self.made.table.column(n).id_of))

    def identifying(self) -> list[str]:
        """The column of its ids, or else those of its key."""
        table = self.made.table
        ids = [column.name for column in table.columns if column.id_of == table.name]
        return ids or [column.name for column in table.columns if set(column.attributes) & set(table.key)]

    def attributes(self) -> Iterator[tuple[str, Attribute]]:
        """The columns that have a type, each with an attribute that says it."""
        known = self.stored.spec.standard.by_name
        for column in self.made.table.columns:
            if column.id_of and self.stored.made[column.id_of].table.ids == "number":
                yield column.name, Attribute(name=column.name, type="integer")
            yield from ((column.name, known[name]) for name in column.attributes[:1] if name in known)

    def questions(self, column: str) -> list[str]:
        """The ids of those that ask what its empty cells are to hold."""
        asked = (d for d in self.stored.decisions if isinstance(d, DefaultDecision) and d.status == "open")
        return [question.id for question in asked if question.attribute in self.made_of(column)]

    def trace(self, row: int, column: str) -> Trace:
        """Rows count from 0."""
        return trace_cell(self.stored.spec, self.made, row, column, self.stored.trace)


def tables_of(stored: StoredOutput, name: str | None = None) -> list[StoredTable]:
    """All of them, or the one of that name or file. A flat output has none."""
    tables = [StoredTable(stored, file) for file in stored.output.tables]
    if name and not tables:
        raise InputError(f"The output of run {stored.run.id} is one table, so name none.")
    named = [table for table in tables if not name or meant(name, [table.file.name, table.file.file])]
    if name and not named:
        raise UnknownName("table", name, [table.file.name for table in tables], place=f"run {stored.run.id}")
    return named
