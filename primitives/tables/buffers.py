"""Arrow arrays by way of their buffers.

`pa.array`, `pa.scalar` and `to_numpy` import pandas, which takes as long as replaying a spec on 300,000 rows. So does
a Python value given to a compute function. What every replay runs makes its arrays here.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa


def text_array(texts: Iterable[str]) -> pa.Array:
    cells = [text.encode() for text in texts]
    offsets = np.fromiter(accumulate(map(len, cells), initial=0), np.int32, len(cells) + 1)
    return pa.Array.from_buffers(pa.string(), len(cells), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(cells))])


@lru_cache(maxsize=32)
def text_scalar(text: str) -> pa.Scalar:
    return text_array([text])[0]


def from_numpy(values: npt.NDArray[Any]) -> pa.Array:
    data = np.packbits(values, bitorder="little") if values.dtype == np.bool_ else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def to_numpy(values: pa.Array | pa.ChunkedArray) -> npt.NDArray[Any]:
    """Numbers or truths, with no nulls among them."""
    if isinstance(values, pa.ChunkedArray):
        values = pa.concat_arrays(values.chunks or [pa.nulls(0, values.type)])
    if pa.types.is_boolean(values.type):
        return np.from_dlpack(values.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(values)


def text_bytes(cells: pa.Array) -> bytes:
    """The cells of a string array end to end, for searches that are many times faster there than cell by cell."""
    _, offsets, data = cells.buffers()
    if data is None or not len(cells):
        return b""
    large = pa.types.is_large_string(cells.type)
    bounds = memoryview(offsets).cast("B")[: (cells.offset + len(cells) + 1) * (8 if large else 4)]
    ends = bounds.cast("q") if large else bounds.cast("i")
    return bytes(memoryview(data)[ends[cells.offset] : ends[-1]])
