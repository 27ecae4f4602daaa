"""Typed Arrow columns as cell text."""

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.tables.value_text import value_text


def column_text(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column of any type as strings with no nulls. Python sees each distinct value at most once."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return column_text(column.cast(kind.value_type))
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.array([value_text(value) for value in column.to_pylist()], pa.string())
    if pa.types.is_floating(kind) and kind != pa.float64():
        # By way of its shortest text, so that a 32-bit 0.1 does not become 0.10000000149011612.
        return column_text(column.cast(pa.float32()).cast(pa.string()).cast(pa.float64()))
    if pa.types.is_floating(kind) or pa.types.is_temporal(kind):
        distinct = pc.unique(column)
        texts = pa.array([value_text(value) for value in distinct.to_pylist()], pa.string())
        return texts.take(pc.index_in(column, distinct))
    text = column.cast(pa.string())
    return text.fill_null("") if text.null_count else text
