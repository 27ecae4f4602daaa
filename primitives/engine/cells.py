"""The cells of an output column: many at once as they are made, and one alone as it is explained."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Protocol, Self

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.findings import Tally
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import Indices, Mask, Stack, encode, filled
from harmolog.primitives.tables.buffers import from_numpy, text_array


class State(IntEnum):
    """From FILLED on, a cell is settled, and a later column of a coalesce is not tried."""

    EMPTY = 0
    LEFT_OUT = 1
    FILLED = 2
    OPEN = 3


@dataclass(frozen=True)
class Cells:
    """One attribute's cells, as a position for each row among some texts, each of which has a state."""

    codes: Indices
    texts: pa.Array
    states: Indices
    tried: dict[int, Mask | None] = field(default_factory=dict)
    """By the index of each map step, the rows that it was tried on. None is all of them."""

    @classmethod
    def all(cls, rows: int, text: str = "", state: State = State.EMPTY) -> Self:
        return cls(np.zeros(rows, np.int32), text_array([text]), np.array([state], np.int8))

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        codes, texts = encode(column.cast(pa.string()))
        return cls(codes, texts, filled(texts) * np.int8(State.FILLED))

    @classmethod
    def traced(cls, cells: Sequence["Trace"]) -> Self:
        states = [cell.state if cell.result or cell.state != State.FILLED else State.EMPTY for cell in cells]
        return cls(np.arange(len(cells)), text_array(cell.result for cell in cells), np.array(states, np.int8))

    def only(self) -> tuple[str, State]:
        """The text and the state of its one row."""
        return self.texts[int(self.codes[0])].as_py(), State(self.states[self.codes[0]])

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(len(part.texts) for part in parts)], dtype=np.int32)
        codes = np.concatenate(
            [part.codes.astype(np.int32, copy=False) + start for part, start in zip(parts, starts, strict=False)]
        )
        return cls(codes, pa.concat_arrays([p.texts for p in parts]), np.concatenate([p.states for p in parts]))

    def at(self, rows: Indices) -> pa.Array:
        return self.texts.take(from_numpy(self.codes[rows]))

    def take(self, rows: Indices) -> "Cells":
        return Cells(self.codes[rows], self.texts, self.states)

    def without(self, rows: Mask, state: State) -> "Cells":
        """With the cells of these rows emptied, where they have a text."""
        if not rows.any():
            return self
        codes = np.where(rows & filled(self.texts)[self.codes], np.int32(len(self.texts)), self.codes)
        return Cells(codes, pa.concat_arrays([self.texts, text_array([""])]), np.append(self.states, state), self.tried)

    def coded(self) -> pa.DictionaryArray:
        return pa.DictionaryArray.from_arrays(from_numpy(self.codes), self.texts, safe=False)

    def count_open(self) -> int:
        waiting = self.states == State.OPEN
        return int(np.count_nonzero(waiting.take(self.codes))) if waiting.any() else 0


@dataclass(frozen=True)
class SourceCell:
    dataset: str
    row: int
    """Among the data rows, from 0."""
    column: str
    value: str


@dataclass(frozen=True)
class Trace:
    """One cell, recomputed."""

    result: str = ""
    state: State = State.EMPTY
    """A cell that rests on a column which the source lacks is OPEN."""
    sources: list[SourceCell] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    """The index of each step that bore on the cell or on its row, in the spec's order."""
    mapped: list[tuple[int, str]] = field(default_factory=list)
    """Each map step that was tried, and the text that it saw."""

    @classmethod
    def of(cls, result: str, state: State, parts: Sequence["Trace"], steps: Iterable[int]) -> Self:
        """A cell that these steps made from other cells."""
        sources = list(dict.fromkeys(source for part in parts for source in part.sources))
        every = sorted({*steps, *(index for part in parts for index in part.steps)})
        return cls(result, state, sources, every, [pair for part in parts for pair in part.mapped])


class Row(Protocol):
    """One row of an output, as a step sees it when it traces a cell."""

    origin: Mapping[str, Any]
    """Its entry in each of the stack's origins."""
    stack: Sequence[str]

    def cell(self, name: ColumnName, before: int | None = None) -> Trace:
        """A column's cell as the step at `before` finds it, or else after all table steps."""

    def has(self, dataset: str, before: int) -> bool:
        """Whether the dataset, or one that is joined to it before that step, has a part in the row."""

    def members(self, origin: str) -> "Sequence[Row]":
        """The rows that a step made this one of."""

    def unmerged(self) -> "Sequence[Row]":
        """Itself, or the mapped rows that were merged into it."""


class Fill(Protocol):
    """How one attribute is filled in one stack."""

    columns: list[ColumnName]

    def cells(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        """A cell for every row. Those of `rows`, or all, are counted in the tallies, if any are given."""

    def trace(self, row: Row) -> Trace: ...
