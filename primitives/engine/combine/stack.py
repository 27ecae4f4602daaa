"""Datasets side by side, row for row, with the source row behind each."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.combine.combinations import Indices
from harmolog.primitives.engine.spec.steps import ColumnName

NO_ROW = -1


@dataclass(frozen=True)
class Stack:
    """One dataset, or several that are joined. Stacks that no join connects stand one under another in the output."""

    datasets: tuple[str, ...]
    columns: dict[tuple[str, str], pa.ChunkedArray]
    """By dataset and name."""
    origins: dict[str, Indices]
    """For each dataset, each row's source row; for each unpivot, which wide column it stands for. Or NO_ROW."""

    @classmethod
    def of(cls, dataset: str, cells: pa.Table, first_row: int = 0) -> "Stack":
        columns = {(dataset, name): column for name, column in zip(cells.column_names, cells.columns, strict=True)}
        return cls((dataset,), columns, {dataset: np.arange(first_row, first_row + cells.num_rows, dtype=np.int32)})

    @property
    def rows(self) -> int:
        return len(self.origins[self.datasets[0]])

    def has(self, name: ColumnName) -> bool:
        return (name.dataset, name.column) in self.columns

    def table(self, dataset: str) -> pa.Table:
        return pa.table({name: column for (owner, name), column in self.columns.items() if owner == dataset})

    def adding(self, dataset: str, name: str, cells: pa.Array) -> "Stack":
        return replace(self, columns=self.columns | {(dataset, name): pa.chunked_array([cells])})

    def take(self, rows: Indices) -> "Stack":
        """These rows, in this order. NO_ROW gives a row of empty cells."""
        picks = pa.array(rows, mask=rows == NO_ROW)
        columns = {name: column.take(picks).fill_null("") for name, column in self.columns.items()}
        # NO_ROW is -1, which picks the mark appended here.
        origins = {name: np.append(origin, np.int32(NO_ROW))[rows] for name, origin in self.origins.items()}
        return Stack(self.datasets, columns, origins)

    def place(self, dataset: str, row: int) -> str:
        """Where a person finds this row: its number among the data rows of a source."""
        source = next(name for name in (dataset, *self.datasets) if self.origins[name][row] != NO_ROW)
        return f"row {self.origins[source][row] + 1}" + ("" if source == dataset else f" of {source}")
