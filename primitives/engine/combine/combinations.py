"""The distinct combinations of cells in several columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.tables.buffers import from_numpy, text_scalar, to_numpy

Indices = npt.NDArray[np.integer]
Mask = npt.NDArray[np.bool_]


@dataclass(frozen=True)
class Combinations:
    codes: Indices
    """For each row, the number of its combination. They are numbered in the order in which they first occur."""
    count: int

    def first_rows(self) -> Indices:
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    def sizes(self) -> Indices:
        return np.bincount(self.codes, minlength=self.count)


def combinations(columns: Sequence[pa.ChunkedArray], rows: int) -> Combinations:
    found = Combinations(np.zeros(rows, np.int64), min(rows, 1))
    for position, column in enumerate(columns):
        codes, values = encode(column)
        if position:
            codes, values = encode(pa.chunked_array([from_numpy(found.codes.astype(np.int64) * len(values) + codes)]))
        found = Combinations(codes, len(values))
    return found


def encode(column: pa.ChunkedArray) -> tuple[Indices, pa.Array]:
    """Each cell's position among the column's distinct values, and those values."""
    chunks = pc.dictionary_encode(column).chunks
    if not chunks:
        return np.zeros(0, np.int32), pa.nulls(0, column.type)
    return np.concatenate([to_numpy(chunk.indices) for chunk in chunks]), chunks[-1].dictionary


def as_mask(truths: pa.Array | pa.ChunkedArray) -> Mask:
    return to_numpy(truths)


def filled(column: pa.Array | pa.ChunkedArray) -> Mask:
    return as_mask(pc.not_equal(column, text_scalar("")))
