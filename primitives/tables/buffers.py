"""The bytes behind a column, for searches that are many times faster there than cell by cell."""

import pyarrow as pa


def text_bytes(cells: pa.Array) -> bytes:
    """The cells of a string array, end to end."""
    _, offsets, data = cells.buffers()
    if data is None or not len(cells):
        return b""
    large = pa.types.is_large_string(cells.type)
    bounds = memoryview(offsets).cast("B")[: (cells.offset + len(cells) + 1) * (8 if large else 4)]
    ends = bounds.cast("q") if large else bounds.cast("i")
    return bytes(memoryview(data)[ends[cells.offset] : ends[-1]])
