"""The source rows behind each output row, as a table."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.combine.combinations import Indices
from harmolog.primitives.engine.combine.stack import NO_ROW, Stack
from harmolog.primitives.errors import UnknownName
from harmolog.primitives.tables.buffers import from_numpy


def origins_of(datasets: Sequence[str], stacks: Sequence[Stack]) -> pa.Table:
    """A list of source rows for each dataset; then, for each unpivot, the position of the wide column."""
    names = dict.fromkeys([*datasets, *(name for stack in stacks for name in stack.origins)])
    rows = {
        name: np.concatenate([stack.origins.get(name, np.full(stack.rows, NO_ROW, np.int32)) for stack in stacks])
        for name in names
    }
    columns = [_as_sets(r) if name in datasets else pa.array(r, mask=r == NO_ROW) for name, r in rows.items()]
    return pa.Table.from_arrays(columns, names=list(rows))


def rows_from(origins: pa.Table, dataset: str, row: int) -> list[int]:
    """The output rows that came from this source row. All rows count from 0."""
    if dataset not in origins.column_names:
        raise UnknownName("dataset", dataset, origins.column_names)
    sets = origins[dataset].combine_chunks()
    found: list[int] = pc.list_parent_indices(sets).filter(pc.equal(pc.list_flatten(sets), row)).to_pylist()
    return found


def _as_sets(rows: Indices) -> pa.ListArray:
    present = rows != NO_ROW
    offsets = np.append(0, np.cumsum(present)).astype(np.int32)
    return pa.ListArray.from_arrays(from_numpy(offsets), from_numpy(rows[present]))
