"""What every format's reader gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from harmolog.primitives.tables.table import Reading

Batch = list[pa.Array]
"""Some rows, as one string array for each column. A null first cell marks an empty row that is meant as a row."""


@dataclass(frozen=True)
class Contents:
    """A file's columns, known before its rows are read. Each call of `batches` starts from the first row."""

    headers: list[str]
    batches: Callable[[], Iterator[Batch]]
    reading: Reading
    notes: list[str]
    descriptions: dict[int, str] = field(default_factory=dict)
    """Like all below, by the column's position."""
    groups: dict[int, str] = field(default_factory=dict)
    labels: dict[int, dict[str, str]] = field(default_factory=dict)
    percentages: dict[int, list[str]] = field(default_factory=dict)
    """The texts of the cells that a sheet shows as percentages."""
    sheets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    """`reading` is obeyed. `earlier`, the reading of another export of the table, only settles doubts."""

    format: str
    reading: Reading
    earlier: Reading
