"""The order of several columns that fill one attribute."""

from collections.abc import Sequence
from itertools import product
from typing import Literal

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.cells import Cells, Fill, Row, State, Trace
from harmolog.primitives.engine.findings import Doubt, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.likeness import disagreements
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import Mask, Stack
from harmolog.primitives.engine.steps.step import Context, Stage, Step
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import text_array
from harmolog.primitives.wording import quoted


class Coalesce(Step):
    """Settles an attribute that several columns of one row fill: the first of `columns` that gives a value wins."""

    step: Literal["coalesce"] = "coalesce"
    attribute: str
    columns: tuple[ColumnName, ...]
    open: bool = False
    """Whether the order awaits an answer, which leaves the cells empty."""

    stage = Stage.PRECEDENCE

    def sentence(self) -> str:
        columns = quoted(name.column for name in self.columns)
        if self.open:
            return f"Leave {self.attribute} empty until it is settled which of {columns} fills it."
        return f"Fill {self.attribute} from the first of {columns} that gives a value."

    def questions(self) -> list[str]:
        return [f"which column fills {self.attribute}"] if self.open else []

    def doubts(self, layout: Layout) -> list[Doubt]:
        says = f"The columns that fill {self.attribute} disagree, and the first would win."
        return [Doubt(f"columns agree on {self.attribute}", says, (self.attribute,))] if self._chooses else []

    @property
    def _chooses(self) -> bool:
        return len(self.columns) > 1 and not self.open

    def feeds(self, layout: Layout) -> list[str]:
        return [self.attribute]

    def plan(self, index: int, layout: Layout) -> None:
        # The attribute itself comes last, and so is what `coalesced` keeps.
        attributes = [*layout.attribute(self.attribute).companions, self.attribute]
        for stack, attribute in product(layout.stacks, attributes):
            fills = layout.fills.get((stack[0], attribute))
            listed = list(dict.fromkeys(name for name in self.columns if name.dataset in stack))
            if not fills or (self.columns and not listed):
                continue
            by_column = {fill.columns[0]: fill for fill in fills if not isinstance(fill, _InOrder)}
            if len(by_column) < len(fills):
                raise layout.unordered(stack[0], self.attribute)
            unmapped = quoted(name.column for name in listed if name not in by_column)
            if unmapped and not self.open:
                raise InputError(f"The spec coalesces {unmapped} into {self.attribute!r}, but does not map them to it.")
            layout.coalesced[index, stack[0]] = [by_column[name] for name in (by_column if self.open else listed)]
            fills[:] = [_InOrder(index, layout.coalesced[index, stack[0]], self.open)]

    def run(self, stacks: list[Stack], context: Context) -> list[Stack]:
        for doubt in self.doubts(context.layout):
            if doubt.name in context.layout.watched:
                stacks = [self._marked(stack, doubt.name, context) for stack in stacks]
        return stacks

    def _marked(self, stack: Stack, doubt: str, context: Context) -> Stack:
        fills, rows = context.layout.coalesced.get((context.index, stack.datasets[0])), np.arange(stack.rows)
        if not fills:
            return stack
        taken = _InOrder(context.index, fills, undecided=False).cells(stack, None, None).at(rows)
        others = (fill.cells(stack, None, None).at(rows) for fill in fills)
        marks = [disagreements(taken, cells, context.layout.attribute(self.attribute)) for cells in others]
        return stack.marking(doubt, context.index, np.maximum.reduce(marks))


class _InOrder:
    """The `Fill` of a coalesce. An open value holds its cell, since its answer may yet fill it."""

    def __init__(self, index: int, fills: list[Fill], undecided: bool) -> None:
        self.index, self.fills, self.undecided = index, fills, undecided
        self.columns = [name for fill in fills for name in fill.columns]

    def cells(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        result, unsettled = Cells.all(stack.rows), np.ones(stack.rows, np.bool_) if rows is None else rows
        for fill in self.fills:
            cells = fill.cells(stack, rows if self.undecided else unsettled, tallies)
            result = Cells(
                np.where(unsettled, cells.codes + len(result.texts), result.codes),
                pa.concat_arrays([result.texts, cells.texts]),
                np.append(result.states, cells.states),
                result.tried | cells.tried,
            )
            unsettled = unsettled & (cells.states[cells.codes] < State.FILLED)
        if self.undecided:
            states = np.where(result.states < State.FILLED, result.states, State.OPEN)
            return Cells(result.codes, text_array([""] * len(states)), states, result.tried)
        return result

    def trace(self, row: Row) -> Trace:
        tried = [Trace()]
        for fill in self.fills:
            if self.undecided or tried[-1].state < State.FILLED:
                tried.append(fill.trace(row))
        state = max(cell.state for cell in tried)
        if self.undecided and state >= State.FILLED:
            return Trace.of("", State.OPEN, tried, [self.index])
        return Trace.of(tried[-1].result, state, tried, [self.index])
