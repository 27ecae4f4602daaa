"""Counting the distinct values of a column, of which there may be more than memory holds."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.tables.buffers import from_numpy, to_numpy
from harmolog.primitives.tables.parts import LongTable, codes_of, parts_of, row_digests
from harmolog.primitives.tables.spill import any_repeats, set_aside, spilling

_HELD_VALUES = 2**17

Counts: TypeAlias = pa.Table | LongTable
"""Each non-empty `value` once, with its `count`, in the order in which they first occur."""


def counts_of(cells: pa.Table | LongTable, column: str) -> Counts:
    if isinstance(cells, LongTable):
        return summed(_of_parts(part[0] for part in parts_of(cells, [column])))
    if pa.types.is_dictionary(cells[column].type):
        # An output lists a text once for each value that became it, and Arrow miscounts such a dictionary.
        return summed(_of_parts(pa.chunked_array([chunk]) for chunk in cells[column].chunks))
    values, counts = pc.value_counts(cells[column]).flatten()
    return _filled(values, to_numpy(counts))


def _filled(values: pa.Array, counts: np.ndarray) -> pa.Table:
    kept = from_numpy((counts > 0) & (to_numpy(pc.binary_length(values)) > 0))
    return pa.table({"value": values, "count": from_numpy(counts)}).filter(kept)


def _of_parts(columns: Iterable[pa.ChunkedArray]) -> Iterator[pa.Table]:
    """Parts that follow each other with the same texts are counted together."""
    last, counts = pa.nulls(0, pa.string()), np.zeros(0, np.int64)
    for codes, texts in (codes_of(column, distinct=False) for column in columns):
        if not texts.equals(last):
            yield _filled(last, counts)
            last, counts = texts, np.zeros(len(texts), np.int64)
        counts += np.bincount(codes, minlength=len(texts))
    yield _filled(last, counts)


def summed(counts: Iterator[pa.Table]) -> Counts:
    """Of at least one part, in which a value may come again."""
    held = _added([next(counts)])
    for part in counts:
        if (held := _added([held, part])).num_rows > _HELD_VALUES:
            return _on_disk(set_aside(chain([held], counts)))
    return held


def _added(counts: list[pa.Table]) -> pa.Table:
    both = pa.concat_tables(counts)
    codes, values = codes_of(both["value"])
    return _filled(values, np.bincount(codes, to_numpy(both["count"]), len(values)).astype(np.int64))


def _on_disk(counts: LongTable) -> LongTable:
    """Where there are this many, most often no value comes twice, and that is quicker to see than to add up."""
    if not any_repeats(set_aside(map(row_digests, parts_of(counts, ["value"])))):
        return counts
    with spilling() as database:
        database.load("counts", parts_of(counts))
        query = "SELECT value, sum(count)::BIGINT AS count FROM counts GROUP BY value ORDER BY min(rowid)"
        return set_aside(database.parts(query))


def shared(a: Counts, b: Counts) -> int:
    """How many values both have."""
    return int(a.num_rows + b.num_rows - summed(chain(parts_of(a), parts_of(b))).num_rows)


def total(counts: Counts) -> int:
    return sum(int(to_numpy(part[0]).sum()) for part in parts_of(counts, ["count"]))


def commonest(counts: Counts, limit: int | None = None) -> dict[str, int]:
    """Commonest first, and ties in order of appearance."""
    best = None
    for part in parts_of(counts) if limit else [counts.slice()]:
        both = part if best is None else pa.concat_tables([best, part])
        best = both.take(pc.array_sort_indices(both["count"].combine_chunks(), order="descending")[:limit])
    return dict(zip(*best.to_pydict().values(), strict=True)) if best else {}
