"""Making a spec's tables of its flat table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.deliver.flat import Coded, Flat, coded, distinct
from harmolog.primitives.deliver.ids import Hashes, first_draws, number_ids, ranks_in, row_hashes, text_ids
from harmolog.primitives.engine.rows import NO_ROW, Combinations, Indices, Mask, offsets_of
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.standards.tables import OutputTable, TableColumn
from harmolog.primitives.tables.buffers import from_numpy, text_array, to_numpy
from harmolog.primitives.tables.column_words import is_missing
from harmolog.primitives.tables.limits import check_held_shape


@dataclass
class MadeTable:
    """Its parts are worked out when they are first asked for."""

    table: OutputTable
    flat: Flat
    taken: Indices
    """Its flat rows, in order."""
    others: Mapping[str, "MadeTable"]
    defaults: Mapping[str, str]

    @property
    def rows(self) -> int:
        return self._merged.count

    @cached_property
    def cells(self) -> pa.Table:
        return pa.table({column.name: self.column(column).for_writing() for column in self.table.columns})

    @cached_property
    def row_of(self) -> Indices:
        """For each flat row, its row here, or NO_ROW."""
        rows = np.full(self.flat.rows, NO_ROW, np.int32)
        rows[self.taken] = self._merged.codes
        return rows

    @cached_property
    def firsts(self) -> Indices:
        """For each row, its first flat row."""
        return self.taken[self._merged.first_rows()]

    @cached_property
    def flat_rows(self) -> pa.ListArray:
        """For each row, its flat rows."""
        rows = self.taken[np.argsort(self._merged.codes, kind="stable")]
        return pa.ListArray.from_arrays(offsets_of(self._merged.codes, self._merged.count), from_numpy(rows))

    def column(self, column: TableColumn) -> Coded:
        default = next((self.defaults[name] for name in column.attributes if self.defaults.get(name)), column.text)
        cells = self.given(column).with_default(default)
        if column.codes:
            cells = cells.recoded(text_array(column.codes.get(text, text) for text in cells.texts.to_pylist()))
        return (
            cells.recoded(pc.utf8_slice_codeunits(cells.texts, 0, column.longest))
            if _too_long(cells, column)
            else cells
        )

    def cut(self, column: TableColumn) -> int:
        """How many of its cells were too long."""
        return _too_long(self.given(column), column) if column.longest else 0

    def defaulted(self, attribute: str) -> int:
        """How many cells the attribute's default fills."""
        columns = (c for c in self.table.columns if attribute in c.attributes and self.defaults.get(attribute))
        return sum(int(np.count_nonzero(self.given(column).codes == 0)) for column in columns)

    def given(self, column: TableColumn) -> Coded:
        """A column's cells before any default."""
        if column.id_of:
            other = self.others[column.id_of]
            return Coded(self.linked(column) + 1, pa.concat_arrays([text_array([""]), other.ids]))
        cells = self._of(column.attributes, column)
        if column.otherwise is None or cells.codes.all():
            return cells
        both = coded([cells.array(), self._of([column.otherwise], column).array()])
        return both.take(np.arange(self.rows) + self.rows * (cells.codes == 0))

    def _of(self, attributes: Sequence[str], column: TableColumn) -> Coded:
        sources = [self.flat.part(name, column.part).take(self.taken) for name in attributes if name in self.flat.names]
        if not sources:
            return Coded(np.zeros(self.rows, np.int32), text_array([""]))
        if len(sources) == 1 and self.rows == len(self.taken):
            return sources[0]
        return _picked(coded([source.array() for source in sources]), column.pick, self._merged)

    def linked(self, column: TableColumn) -> Indices:
        """For each row, the row of the other table that it links to, or NO_ROW."""
        other = self.others[column.id_of or ""]
        if not column.by:
            return other.row_of[self.firsts]
        found = self.flat.look_up(column.by, self.firsts, other.table.key, other.firsts)
        return np.where(self.flat.filled(column.by)[self.firsts], found, NO_ROW)

    @cached_property
    def ids(self) -> pa.Array:
        if self.table.ids == "number":
            return from_numpy(self.numbers).cast(pa.string())
        return text_ids(self._key, self._ranks)

    @cached_property
    def hashes(self) -> Hashes:
        return row_hashes(self.table.name, (part.digests() for part in self._key), self._ranks)

    @cached_property
    def numbers(self) -> Indices:
        held = np.array([int(text, 16) for text in self.table.displaced], np.uint64)
        return number_ids(self.hashes, held, np.array(list(self.table.displaced.values()), np.int64))

    def keep_numbers(self, earlier: "MadeTable | None") -> None:
        """Gives the rows of an earlier output the numbers that they had, and notes in the table what replays that."""
        if earlier:
            self.numbers = number_ids(self.hashes, earlier.hashes, earlier.numbers)
        rows = np.flatnonzero(self.numbers != first_draws(self.hashes))
        displaced = dict(sorted((f"{self.hashes[row]:016x}", int(self.numbers[row])) for row in rows))
        self.table = self.table.model_copy(update={"displaced": displaced})

    @property
    def _key(self) -> list[Coded]:
        key = [self.flat.column(name).take(self.firsts) for name in self.table.key]
        if not key and (parent := self.others[self.table.parent or ""]):
            name = Coded(np.zeros(self.rows, np.int32), text_array([self.table.name]))
            key = [Coded(parent.row_of[self.firsts], parent.ids), name]
        return key

    @property
    def _ranks(self) -> Indices:
        return ranks_in(self._keys.codes[self._merged.first_rows()])

    @cached_property
    def _keys(self) -> Combinations:
        key = [self.flat.column(name).codes for name in self.table.key]
        key = key or ([self.others[self.table.parent].row_of] if self.table.parent else [])
        return distinct([codes[self.taken] for codes in key], len(self.taken))

    @cached_property
    def _merged(self) -> Combinations:
        if self.table.merges == "never":
            return Combinations(np.arange(len(self.taken)), len(self.taken))
        if self.table.merges == "key":
            return self._keys
        columns = [self.flat.column(name).take(self.taken) for name in self.table.attributes]
        rows = distinct([self._keys.codes, *(column.codes for column in columns)], len(self.taken)).codes
        # A flat row that says only `Unknown` is no further thing, so it joins the first of its key that says more.
        says = np.any([np.zeros(len(rows)), *(_preference(c.texts, "first")[c.codes] > 1 for c in columns)], axis=0)
        first = np.full(self._keys.count, len(rows))
        np.minimum.at(first, self._keys.codes[says], np.flatnonzero(says))
        joined = np.append(rows, NO_ROW)[first[self._keys.codes]]
        return distinct([self._keys.codes, np.where(says, rows, joined) + 1], len(rows))


def make_tables(spec: Spec, cells: pa.Table, waiting: Collection[str] = ()) -> dict[str, MadeTable]:
    """The `waiting` attributes have cells that await an answer, so no default fills them yet."""
    if not spec.tables:
        return {}
    check_held_shape("A submission", cells.num_rows, cells.num_columns)
    flat, made = Flat(cells), dict[str, MadeTable]()
    defaults = {step.attribute: step.text for step in spec.defaults.values()} | dict.fromkeys(waiting, "")
    for table, taken in _taken(spec.tables, flat):
        made[table.name] = MadeTable(table, flat, np.flatnonzero(taken), made, defaults)
    return made


def _taken(tables: Sequence[OutputTable], flat: Flat) -> Iterator[tuple[OutputTable, Mask]]:
    """A row asks for one in each table above it, and cannot be without."""
    wanted = {table.name: flat.filled(table.own) | table.every_row for table in tables}
    for table in reversed(tables):
        for name, texts in table.where.items():
            wanted[table.name] &= flat.holding(name, texts)
        if table.parent:
            wanted[table.parent] |= wanted[table.name]
    for table in tables:
        for name in table.key if table.merges == "key" else ():
            wanted[table.name] &= flat.filled([name])
        if table.parent:
            wanted[table.name] &= wanted[table.parent]
        yield table, wanted[table.name]


def _too_long(cells: Coded, column: TableColumn) -> int:
    long = to_numpy(pc.utf8_length(cells.texts)) > column.longest if column.longest else np.zeros(0, np.bool_)
    return int(np.count_nonzero(long[cells.codes])) if long.any() else 0


def _picked(cells: Coded, pick: str, merged: Combinations) -> Coded:
    """`cells` holds one attribute's after another. Of equally good ones, the earliest wins."""
    count = len(cells.codes)
    if not count:
        return cells
    scores = _preference(cells.texts, pick)[cells.codes] * count + np.arange(count)[::-1]
    best = np.zeros(merged.count, np.int64)
    np.maximum.at(best, np.tile(merged.codes, count // len(merged.codes)), scores)
    return cells.take(count - 1 - best % count)


def _preference(texts: pa.Array, pick: str) -> Indices:
    if pick == "first":
        # Rows agree although one says `Unknown`, so that word must give way to a value.
        scores = np.array([1 if is_missing(text) else 2 for text in texts.to_pylist()], np.int64)
    else:
        scores = to_numpy(pc.rank(texts, "ascending" if pick == "greatest" else "descending")).astype(np.int64)
    scores[0] = 0
    return scores
