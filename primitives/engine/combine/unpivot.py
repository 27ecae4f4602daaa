"""Wide to long."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.combine.combinations import filled
from harmolog.primitives.engine.combine.stack import Stack
from harmolog.primitives.engine.spec.steps import Unpivot


def unpivot_origin(index: int) -> str:
    """The name of the origin that says which wide column the unpivot at this index made a row from."""
    return f"/unpivot/{index}"


def unpivot(step: Unpivot, index: int, stack: Stack) -> Stack:
    """Each row becomes one row for each wide column, in the order of the columns."""
    rest = dict(stack.columns)
    wide = [rest.pop((step.dataset, name)).cast(pa.string()) for name in step.columns]
    cells = pa.chunked_array([chunk for column in wide for chunk in column.chunks], pa.string())
    rows, which = np.divmod(np.arange(len(cells)), len(wide))
    if step.drop_empty:
        kept = filled(cells)[which * stack.rows + rows]
        rows, which = rows[kept], which[kept]
    long = replace(stack, columns=rest).take(rows)
    made = {
        (step.dataset, step.name_column): pa.chunked_array([pa.array(step.columns).take(which)]),
        (step.dataset, step.value_column): cells.take(which * stack.rows + rows),
    }
    return Stack(long.datasets, long.columns | made, long.origins | {unpivot_origin(index): which.astype(np.int32)})
