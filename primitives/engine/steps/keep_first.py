"""One row for each identifier."""

from typing import Literal

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.cells import Cells, Row
from harmolog.primitives.engine.findings import Doubt
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.likeness import disagreements
from harmolog.primitives.engine.rows import NO_ROW, Indices, Stack, combinations, filled
from harmolog.primitives.engine.steps.step import Context, RowStep, Stage


class KeepFirst(RowStep):
    """Of the output rows from `dataset` that share a non-empty value of `attribute`, keeps the first."""

    step: Literal["keep_first"] = "keep_first"
    attribute: str

    stage = Stage.OUTPUT_ROWS
    needs_all_rows = True

    def sentence(self) -> str:
        return f"Of the rows of {self.dataset} with the same {self.attribute}, keep the first."

    def doubts(self, layout: Layout) -> list[Doubt]:
        says = "Rows with the same {} disagree on {}, and the first would win."
        names = [name for name in layout.attributes if layout.fill(layout.stack_of(self.dataset), name)]
        return [Doubt(f"rows agree on {n}", says.format(self.attribute, n), (n,)) for n in names if n != self.attribute]

    def plan(self, index: int, layout: Layout) -> None:
        layout.attribute(self.attribute)
        super().plan(index, layout)

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        [stack] = stacks
        fill = context.layout.fill(stack.datasets, self.attribute)
        cells = (fill.cells(stack, None, None) if fill else Cells.all(stack.rows)).coded().dictionary_decode()
        named = np.flatnonzero(filled(cells) & (stack.origins[self.dataset] != NO_ROW))
        groups = combinations([pa.chunked_array([cells.take(named)])], len(named))
        starts = groups.first_rows()
        later, firsts = np.delete(named, starts), np.delete(named[starts][groups.codes], starts)
        for doubt in self.doubts(context.layout):
            if doubt.name in context.layout.watched:
                stack = stack.marking(doubt.name, context.index, _marks(stack, doubt, firsts, later, context.layout))
        context.tally.add(dropped=len(later))
        return stack.take(np.delete(np.arange(stack.rows), later))

    def bears_on(self, row: Row) -> bool:
        return bool(row.origin[self.dataset])


def _marks(stack: Stack, doubt: Doubt, firsts: Indices, later: Indices, layout: Layout) -> Indices:
    """On each first row, a mark if one of its later rows disagrees with it."""
    marks, attribute = np.full(stack.rows, NO_ROW, np.int32), layout.attribute(doubt.attributes[0])
    if fill := layout.fill(stack.datasets, attribute.name):
        cells = fill.cells(stack, None, None)
        np.maximum.at(marks, firsts, disagreements(cells.at(firsts), cells.at(later), attribute))
    return marks
