"""One table of a stored submission. It is made of the flat table, and explained through that."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from harmolog.lineage.contents.blocks import BLOCK_ROWS, read_parts, read_rows, store_table, table_part
from harmolog.lineage.errors import Erased
from harmolog.lineage.queries.runs import TableFile
from harmolog.primitives.deliver.folder import written
from harmolog.primitives.deliver.tables import MadeTable
from harmolog.primitives.deliver.trace import trace_cell
from harmolog.primitives.engine.cells import Trace
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.standards.tables import OutputTable, made_of
from harmolog.primitives.tables.parts import same_rows
from harmolog.server.door.work import Work
from harmolog.server.runs.kinds.default import NULL, DefaultDecision
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.sources.spelling import meant

_KEPT_ROWS = 256
_FLAT_ROWS = ""
"""The name of the column that is stored beside a table's own."""


@dataclass
class StoredTable:
    stored: StoredOutput
    file: TableFile
    _read: tuple[int, pa.Table] | None = field(default=None, init=False)

    @cached_property
    def layout(self) -> OutputTable:
        return next(table for table in self.stored.spec.tables if table.name == self.file.name)

    @property
    def made(self) -> MadeTable:
        return self.stored.made[self.file.name]

    @cached_property
    def cells(self) -> pa.Table:
        return self.made.cells.cast(pa.schema([(name, pa.string()) for name in self.file.columns]))

    def values(self) -> pa.Table:
        """For analysis: with an empty cell where the file says `null`."""
        cells = self.cells
        for at, column in ((at, column) for at, column in enumerate(self.layout.columns) if column.nullable):
            cells = cells.set_column(at, column.name, pc.if_else(pc.equal(cells[at], NULL), "", cells[at]))
        return cells

    def made_of(self, column: str) -> Sequence[str]:
        """The attributes behind a column. After an erasure only its name is known."""
        return [column] if self.stored.erased else made_of(self.layout.column(column), self.stored.spec.tables)

    def holding(self, attributes: Sequence[str]) -> list[str]:
        """The columns that are made of any of these attributes, those that hold them as they are first."""
        found = [name for name in self.file.columns if not set(attributes).isdisjoint(self.made_of(name))]
        return found if self.stored.erased else sorted(found, key=lambda n: bool(self.layout.column(n).id_of))

    def identifying(self) -> list[str]:
        """The column of its ids, or else those of its key."""
        table = self.layout
        ids = [column.name for column in table.columns if column.id_of == table.name]
        return ids or [column.name for column in table.columns if set(column.attributes) & set(table.key)]

    def attributes(self) -> Iterator[tuple[str, Attribute]]:
        """The columns that have a type, each with an attribute that says it."""
        known = self.stored.spec.standard.by_name
        for column in self.layout.columns:
            if column.id_of and self.stored.made[column.id_of].table.ids == "number":
                yield column.name, Attribute(name=column.name, type="integer")
            yield from ((column.name, known[name]) for name in column.attributes[:1] if name in known)

    def questions(self, column: str) -> list[str]:
        """The ids of those that ask what its empty cells are to hold."""
        asked = (d for d in self.stored.on_columns if isinstance(d, DefaultDecision) and d.status == "open")
        return [question.id for question in asked if question.attribute in self.made_of(column)]

    def trace(self, row: int, column: str) -> Trace:
        """Rows count from 0."""
        found = self._rows(row, 1)
        text, flat_rows = found[column][0].as_py(), found[_FLAT_ROWS][0].as_py()
        return trace_cell(self.stored.spec, self.layout.column(column), text, flat_rows, self.stored.trace)

    def page(self, offset: int, limit: int) -> pa.Table:
        return self._rows(offset, limit).drop_columns(_FLAT_ROWS)

    def _rows(self, start: int, count: int) -> pa.Table:
        """Those that follow are kept, since a page's cells are traced one by one."""
        if not (self._read and 0 <= start - self._read[0] <= self._read[1].num_rows - count):
            self._read = start, self._stored_rows(start, max(count, _KEPT_ROWS))
        return self._read[1].slice(start - self._read[0], count)

    def _stored_rows(self, start: int, count: int) -> pa.Table:
        if self.stored.has_blocks and self.stored.output.rows > BLOCK_ROWS:
            # Also what an output says that has no such blocks. If it is erased, making its tables says so again.
            with suppress(Erased):
                return read_rows(self.stored.connection, self.stored.node.id, table_part(self.file.name), start, count)
        return _with_flat_rows(self.made).slice(start, count)


def _with_flat_rows(made: MadeTable) -> pa.Table:
    return made.cells.append_column(_FLAT_ROWS, made.flat_rows)


def store_tables(work: Work, output_id: str, tables: Mapping[str, MadeTable]) -> None:
    """Making them again for each page costs nothing only while the flat table is short."""
    for made in (made for made in written(tables) if made.flat.rows > BLOCK_ROWS):
        store_table(work.batch, output_id, table_part(made.table.name), _with_flat_rows(made))


def are_stored_as_made(connection: Connection, output_id: str, tables: Mapping[str, MadeTable]) -> bool:
    for made in written(tables):
        with suppress(Erased):
            stored = list(read_parts(connection, output_id, table_part(made.table.name)))
            if not same_rows([_with_flat_rows(made)], stored):
                return False
    return True


def tables_of(stored: StoredOutput, name: str | None = None) -> list[StoredTable]:
    """All of them, or the one of that name or file. A flat output has none."""
    tables = [StoredTable(stored, file) for file in stored.output.tables]
    if name and not tables:
        raise InputError(f"The output of run {stored.run.id} is one table, so name none.")
    named = [table for table in tables if not name or meant(name, [table.file.name, table.file.file])]
    if name and not named:
        raise UnknownName("table", name, [table.file.name for table in tables], place=f"run {stored.run.id}")
    return named
