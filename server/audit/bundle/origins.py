"""An output's origins as text. Only the source rows leave: the rest would tell which row failed which check."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.tables.parts import LongTable, parts_of


def as_text(origins: pa.Table | LongTable, datasets: list[str]) -> LongTable:
    """Rows count from 1, and several are parted by spaces."""

    def read(names: Sequence[str]) -> Iterator[pa.Table]:
        return (pa.table({n: _texts(part[n].combine_chunks()) for n in names}) for part in parts_of(origins, names))

    return LongTable(datasets, origins.num_rows, read)


def _texts(rows: pa.ListArray) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays(rows.offsets, pc.add(rows.values, 1).cast(pa.string())), " ")


def from_text(texts: pa.Table) -> pa.Table:
    return pa.table({name: _rows(texts[name].combine_chunks()) for name in texts.column_names})


def _rows(texts: pa.Array) -> pa.ListArray:
    lists = pc.if_else(pc.equal(texts, ""), pa.scalar([], pa.list_(pa.string())), pc.split_pattern(texts, " "))
    return pa.ListArray.from_arrays(lists.offsets, pc.subtract(lists.values.cast(pa.int64()), 1))
