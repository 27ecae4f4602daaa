"""Cells that hold several values, as `A|B`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.rows import Indices, encode, filled, offsets_of
from harmolog.primitives.tables.buffers import from_numpy, text_scalar, to_numpy

BAR = "|"


def parts_of(cells: pa.Array, separator: str = BAR) -> tuple[Indices, pa.Array]:
    """For each part, the position of its cell, and its text with no space around it. Empty parts count."""
    lists = pc.split_pattern(cells, separator)
    return to_numpy(pc.list_parent_indices(lists)), pc.utf8_trim_whitespace(lists.flatten())


def joined(owners: Indices, texts: pa.Array, count: int) -> pa.Array:
    """For each of `count` owners its values, each once, in the order given. A text may itself be a list."""
    within, parts = parts_of(texts)
    owners = owners[within].astype(np.int64)
    codes, distinct = encode(pa.chunked_array([parts]))
    kept = np.sort(np.unique(owners * len(distinct) + codes, return_index=True)[1])
    kept = kept[filled(parts)[kept]]
    kept = kept[np.argsort(owners[kept], kind="stable")]
    lists = pa.ListArray.from_arrays(offsets_of(owners[kept], count), parts.take(from_numpy(kept)))
    return pc.binary_join(lists, text_scalar(BAR))
