"""Between pandas DataFrames and tables of text."""

from contextlib import suppress
from typing import TYPE_CHECKING

import pyarrow as pa

from harmolog.primitives.tables.cell_text import column_text
from harmolog.primitives.tables.headers import unique_names
from harmolog.primitives.tables.table import Table
from harmolog.primitives.tables.value_text import value_text

if TYPE_CHECKING:
    import pandas as pd


def from_frame(df: "pd.DataFrame") -> Table:
    """The frame's columns as text. NaN and None are empty, 71.0 is `71`, and the index is left out."""
    names = unique_names([str(label) for label in df.columns])
    return Table(pa.table([_cells(column) for _, column in df.items()], names=names))


def to_frame(cells: pa.Table) -> "pd.DataFrame":
    frame: pd.DataFrame = cells.to_pandas()
    return frame


def _cells(column: "pd.Series") -> pa.Array | pa.ChunkedArray:
    # Values of mixed types have no Arrow type, and Arrow keeps a period such as 2020-03 as a bare count of months.
    with suppress(pa.ArrowException, OverflowError):
        cells = pa.array(column, from_pandas=True)
        kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
        if not isinstance(kind, pa.BaseExtensionType):
            return column_text(cells)
    pairs = zip(column, column.isna(), strict=True)
    return pa.array(["" if absent else value_text(value) for value, absent in pairs], pa.string())
