"""Small tables that behave as long ones."""

import pyarrow as pa

from harmolog.primitives.tables.parts import coded
from harmolog.primitives.tables.spill import set_aside


def long_table(cells, rows=7):
    return set_aside(coded(pa.Table.from_batches([batch]) for batch in cells.combine_chunks().to_batches(rows)))
