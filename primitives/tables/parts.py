"""A table a part at a time, so that memory does not grow with its rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from harmolog.primitives.progress import reported
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.buffers import digests, from_numpy, to_numpy

PART_CELLS = 2**20
MOST_PART_ROWS, FEWEST_PART_ROWS = 2**16, 2**14
SHORT_PARTS = 4
"""A table of no more parts is held whole."""
_MOST_PART_BYTES = 32 * 2**20

T = TypeVar("T")


@dataclass(frozen=True)
class LongTable:
    """Stands in for a `pa.Table` whose cells stay on disk. Read it with `parts_of`.

    Asking for a column loads that column, and any member that is not listed here loads the table.
    """

    column_names: list[str]
    num_rows: int
    read: Callable[[Sequence[str]], Iterator[pa.Table]]
    """Some columns from the first row on, in at least one part. Any column may be coded."""

    @property
    def num_columns(self) -> int:
        return len(self.column_names)

    def select(self, columns: Sequence[str]) -> "LongTable":
        return replace(self, column_names=list(columns))

    def slice(self, offset: int = 0, length: int | None = None) -> pa.Table:
        return whole(self._between(offset, self.num_rows if length is None else length))

    def _between(self, offset: int, left: int) -> Iterator[pa.Table]:
        for part in parts_of(self):
            start = min(offset, part.num_rows)
            yield (found := part.slice(start, min(left, part.num_rows - start)))
            offset, left = offset - start, left - found.num_rows
            if not left:
                return

    def __getitem__(self, column: str) -> pa.ChunkedArray:
        return self.select([column]).slice()[column]

    def __getattr__(self, member: str) -> Any:
        if member.startswith("_"):
            raise AttributeError(member)
        return getattr(self.slice(), member)


def parts_of(cells: pa.Table | LongTable, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    names = cells.column_names if columns is None else columns
    if isinstance(cells, LongTable):
        return reported(cells.read(names), lambda part: part.num_rows, cells.num_rows)
    return iter([cells.select(names)])


def any_long(tables: Mapping[str, pa.Table | LongTable]) -> bool:
    return any(isinstance(cells, LongTable) for cells in tables.values())


def part_rows(width: int) -> int:
    return min(max(PART_CELLS >> max(width - 1, 0).bit_length(), FEWEST_PART_ROWS), MOST_PART_ROWS)


def texts_of(cells: pa.Table | LongTable, column: str) -> Iterator[pa.Array]:
    """All the texts of a column, for a search. Where it is coded, a text does not come once for each of its cells."""
    last = None
    for chunk in (chunk for part in parts_of(cells, [column]) for chunk in part[0].chunks):
        texts = chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk
        if last is None or not texts.equals(last):
            yield (last := texts)


def same_rows(ours: Iterable[pa.Table], theirs: Iterable[pa.Table]) -> bool:
    """However they are cut and coded. A column that one lacks equals a column of nulls."""
    left, right = ((part for part in parts if part.num_rows) for parts in (ours, theirs))
    a, b = next(left, None), next(right, None)
    while a is not None and b is not None:
        rows = min(a.num_rows, b.num_rows)
        if not all(
            _same_column(a.slice(0, rows), b.slice(0, rows), name) for name in {*a.column_names, *b.column_names}
        ):
            return False
        a, b = (p.slice(rows) if p.num_rows > rows else next(rest, None) for p, rest in ((a, left), (b, right)))
    return a is None and b is None


def _same_column(a: pa.Table, b: pa.Table, name: str) -> bool:
    x, *y = (part.select([name]) for part in (a, b) if name in part.column_names)
    if not y:
        return bool(x[0].null_count == x.num_rows)
    return bool(x[0].equals(y[0][0]) or (plain := spelled_out(x)[0]).equals(y[0][0].cast(plain.type)))


def in_parts(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.Table]:
    """At least one, each large enough that work on its distinct values pays. Equal rows give equal parts."""
    size = part_rows(len(schema))
    held: list[pa.RecordBatch] = []
    rows = used = parts = 0
    for batch in batches:
        while batch.num_rows:
            held.append(batch.slice(0, min(size - rows, batch.num_rows)))
            rows, used = rows + held[-1].num_rows, used + batch.get_total_buffer_size()
            batch = batch.slice(held[-1].num_rows)
            if rows == size or used > _MOST_PART_BYTES:
                yield pa.Table.from_batches(held, schema)
                held, rows, used, parts = [], 0, 0, parts + 1
    if held or not parts:
        yield pa.Table.from_batches(held, schema)


def in_whole_groups(parts: Iterator[pa.Table], key: str) -> Iterator[pa.Table]:
    """Cuts parts that are sorted by a column of numbers only where that changes."""
    held: list[pa.Table] = []
    for part in parts:
        keys = to_numpy(part[key])
        if start := int(np.searchsorted(keys, keys[-1])) if len(keys) else 0:
            yield pa.concat_tables([*held, part.slice(0, start)])
            held = []
        held.append(part.slice(start))
    yield pa.concat_tables(held)


def peek(parts: Iterator[T]) -> tuple[bool, Iterator[T]]:
    """Whether they are few enough to hold at once, and all of them still."""
    first = list(islice(parts, SHORT_PARTS + 1))
    # Popped, so that each is let go of when its turn is over.
    return len(first) <= SHORT_PARTS, chain((first.pop(0) for _ in range(len(first))), parts)


def whole(parts: Iterable[pa.Table], name: str = "The table") -> pa.Table:
    tables, size = [], 0
    for part in map(spelled_out, parts):
        tables.append(part)
        limits.check_held(name, size := size + part.nbytes)
    # Not `concat_tables`, which loses the count of rows where there are no columns.
    return pa.Table.from_batches([batch for table in tables for batch in table.to_batches()], tables[0].schema)


def coded(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """With each column as some distinct texts, and a position among them for each row.

    A part goes on from the texts of the last, unless they are many. They soon stop changing, and then whatever was
    worked out for them holds for the next part too.
    """
    known: dict[str, list[pa.Array]] = {}
    for part in parts:
        names = part.column_names if part.num_rows else []
        columns = {name: _coded(part[name], known.get(name, [])) for name in names}
        known = {name: [c.dictionary] for name, c in columns.items() if 2 * len(c.dictionary) <= part.num_rows}
        yield pa.table(columns) if columns else part


def _coded(column: pa.ChunkedArray, known: Sequence[pa.Array] = ()) -> pa.DictionaryArray:
    chunks = pa.chunked_array([*known, *column.cast(pa.string()).chunks]).dictionary_encode().chunks
    indices = pa.concat_arrays([chunk.indices for chunk in chunks[len(known) :]])
    return pa.DictionaryArray.from_arrays(indices, chunks[-1].dictionary, safe=False)


def narrowed(part: pa.Table) -> pa.Table:
    """For keeping: codes in as few bytes as they need, and plain texts where hardly any repeats."""
    for index, (name, column) in enumerate(zip(part.column_names, part.columns, strict=True)):
        if pa.types.is_dictionary(column.type) and column.num_chunks == 1:
            codes, texts = to_numpy(column.chunk(0).indices), column.chunk(0).dictionary
            small = pa.DictionaryArray.from_arrays(
                from_numpy(codes.astype(np.min_scalar_type(len(texts)), copy=False)), texts, safe=False
            )
            part = part.set_column(index, name, small if 2 * len(texts) <= len(codes) else small.dictionary_decode())
    return part


def spelled_out(part: pa.Table) -> pa.Table:
    for index, field in enumerate(part.schema):
        if pa.types.is_dictionary(field.type):
            part = part.set_column(index, field.name, part[index].cast(field.type.value_type))
    return part


def codes_of(column: pa.ChunkedArray, *, distinct: bool = True) -> tuple[np.ndarray, pa.Array]:
    """Each cell's position among some texts, and those texts. A coded column may list some that no cell has.

    Without `distinct`, a plain column is taken as it is: one that was kept so has few repeats.
    """
    if not len(column):
        return np.zeros(0, np.int32), pa.nulls(0, pa.string())
    is_coded = pa.types.is_dictionary(column.type)
    if not (is_coded or distinct):
        return np.arange(len(column), dtype=np.int32), column.combine_chunks()
    found = column.chunk(0) if is_coded and column.num_chunks == 1 else _coded(column)
    return to_numpy(found.indices).astype(np.int32, copy=False), found.dictionary


def row_digests(part: pa.Table, spell: Callable[[pa.Array], pa.Array] = lambda texts: texts) -> pa.Table:
    """One column, `digest`, which is equal for the rows whose cells are spelled alike."""
    found = np.zeros(part.num_rows, np.uint64)
    for position, column in enumerate(part.columns):
        codes, texts = codes_of(column, distinct=False)
        found ^= digests(spell(texts), position << 32).take(codes)
    return pa.table({"digest": from_numpy(found)})
