"""An output's origins as text. Only the source rows leave: the rest would tell which row failed which check."""

import pyarrow as pa
import pyarrow.compute as pc


def as_text(origins: pa.Table, datasets: list[str]) -> pa.Table:
    """Rows count from 1, and several are parted by spaces."""
    rows = {name: origins[name].combine_chunks() for name in datasets}
    numbers = {n: pa.ListArray.from_arrays(r.offsets, pc.add(r.values, 1).cast(pa.string())) for n, r in rows.items()}
    return pa.table({name: pc.binary_join(lists, " ") for name, lists in numbers.items()})


def from_text(texts: pa.Table) -> pa.Table:
    return pa.table({name: _rows(texts[name].combine_chunks()) for name in texts.column_names})


def _rows(texts: pa.Array) -> pa.ListArray:
    lists = pc.if_else(pc.equal(texts, ""), pa.scalar([], pa.list_(pa.string())), pc.split_pattern(texts, " "))
    return pa.ListArray.from_arrays(lists.offsets, pc.subtract(lists.values.cast(pa.int64()), 1))
