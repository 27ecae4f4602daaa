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
import pyarrow.compute as pc

_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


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
    return bytes(text_view(cells))


def text_view(cells: pa.Array) -> memoryview:
    if (data := cells.buffers()[2]) is None or not len(cells):
        return memoryview(b"")
    offsets = text_offsets(cells)
    return memoryview(data).cast("B")[offsets[0] : offsets[-1]]


def text_offsets(cells: pa.Array) -> npt.NDArray[np.integer]:
    """Where each of some cells starts among its array's bytes, and where the last ends."""
    kind = np.dtype(np.int64 if pa.types.is_large_string(cells.type) else np.int32)
    return np.frombuffer(cells.buffers()[1], kind, cells.offset + len(cells) + 1)[cells.offset :]


def digests(cells: pa.Array, seed: int = 0) -> npt.NDArray[np.uint64]:
    """A quick hash of each cell of a string array, the same on every machine. It is not made to resist an attack."""
    text, lengths = text_bytes(cells) + bytes(8), to_numpy(pc.binary_length(cells)).astype(np.int64)
    # The eight bytes that start at each byte.
    words = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    found = _mixed(lengths.astype(np.uint64) + np.uint64(seed))
    rows, starts = np.arange(len(cells)), np.cumsum(lengths) - lengths
    while len(rows):
        found[rows] = _mixed(found[rows] ^ (words[starts] & _FIRST_BYTES[np.minimum(lengths, 8)]))
        longer = np.flatnonzero(lengths > 8)
        rows, starts, lengths = rows[longer], starts[longer] + 8, lengths[longer] - 8
    return found


def _mixed(numbers: npt.NDArray[np.uint64]) -> npt.NDArray[np.uint64]:
    """The finalizer of SplitMix64."""
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))
