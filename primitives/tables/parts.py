"""A table a part at a time, so that memory does not grow with its rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import pyarrow as pa

from harmolog.primitives.tables.buffers import to_numpy

PART_CELLS = 2**20
MOST_PART_ROWS, FEWEST_PART_ROWS = 2**16, 2**12
SHORT_PARTS = 4
"""A table of no more parts is held whole."""
_MOST_PART_BYTES = 32 * 2**20

T = TypeVar("T")


@dataclass(frozen=True)
class LongTable:
    """Stands in for a `pa.Table` whose cells stay on disk, and offers those of its members that need few of them."""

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
        found, left = [], self.num_rows if length is None else length
        for part in parts_of(self):
            found.append(spelled_out(part.slice(min(offset, part.num_rows), left)))
            offset, left = max(offset - part.num_rows, 0), left - found[-1].num_rows
            if not left:
                break
        return whole(found)

    def __getitem__(self, column: str) -> pa.ChunkedArray:
        return self.select([column]).slice()[column]


def parts_of(cells: pa.Table | LongTable, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    names = cells.column_names if columns is None else columns
    return cells.read(names) if isinstance(cells, LongTable) else iter([cells.select(names)])


def in_parts(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.Table]:
    """At least one, each large enough that work on its distinct values pays. Equal rows give equal parts."""
    size = min(max(PART_CELLS >> (len(schema) - 1).bit_length(), FEWEST_PART_ROWS), MOST_PART_ROWS)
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


def whole(parts: Iterable[pa.Table]) -> pa.Table:
    # Not `concat_tables`, which loses the count of rows where there are no columns.
    tables = list(map(spelled_out, parts))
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


def spelled_out(part: pa.Table, columns: Iterable[str] | None = None) -> pa.Table:
    """With plain texts in these columns, or in all."""
    for name in part.column_names if columns is None else columns:
        if pa.types.is_dictionary(kind := part.schema.field(name).type):
            part = part.set_column(part.schema.get_field_index(name), name, part[name].cast(kind.value_type))
    return part


def codes_of(column: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Each cell's position among some texts, and those texts. A coded column may list some that no cell has."""
    if not len(column):
        return np.zeros(0, np.int32), pa.nulls(0, pa.string())
    is_coded = pa.types.is_dictionary(column.type) and column.num_chunks == 1
    found = column.chunk(0) if is_coded else _coded(column)
    return to_numpy(found.indices).astype(np.int32, copy=False), found.dictionary
