"""One row for each identifier."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.cells import Cells, Row
from harmolog.primitives.engine.findings import Doubt
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.likeness import disagreements
from harmolog.primitives.engine.rows import NO_ROW, Indices, Stack, filled
from harmolog.primitives.engine.steps.grouping import GroupingStep
from harmolog.primitives.engine.steps.step import Context, Stage
from harmolog.primitives.tables.buffers import from_numpy


class KeepFirst(GroupingStep):
    """Of the output rows from `dataset` that share a non-empty value of `attribute`, keeps the first."""

    step: Literal["keep_first"] = "keep_first"
    attribute: str

    stage = Stage.OUTPUT_ROWS

    def sentence(self) -> str:
        return f"Of the rows of {self.dataset} with the same {self.attribute}, keep the first."

    def doubts(self, layout: Layout) -> list[Doubt]:
        says = "Rows with the same {} disagree on {}, and the first would win."
        names = [name for name in layout.attributes if layout.fill(layout.stack_of(self.dataset), name)]
        return [Doubt(f"rows agree on {n}", says.format(self.attribute, n), (n,)) for n in names if n != self.attribute]

    def plan(self, index: int, layout: Layout) -> None:
        layout.attribute(self.attribute)
        super().plan(index, layout)

    def key(self, index: int, stack: Stack, layout: Layout) -> list[pa.ChunkedArray]:
        fill = layout.fill(stack.datasets, self.attribute)
        cells = (fill.cells(stack, None, None) if fill else Cells.all(stack.rows)).coded().dictionary_decode()
        named = filled(cells) & (stack.origins[self.dataset] != NO_ROW)
        # With a letter before it, a value of nothing but spaces is no blank.
        return [pa.chunked_array([pc.if_else(from_numpy(named), pc.binary_replace_slice(cells, 0, 0, "k"), "")])]

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        [stack] = stacks
        groups = self.groups(context.index, stack, context.layout)
        starts = groups.first_rows()
        later, firsts = np.delete(np.arange(stack.rows), starts), np.delete(starts[groups.codes], starts)
        for doubt in self.doubts(context.layout):
            if doubt.name in context.layout.watched:
                stack = stack.marking(doubt.name, context.index, _marks(stack, doubt, firsts, later, context.layout))
        context.tally.add(dropped=len(later))
        return stack.take(starts)

    def bears_on(self, row: Row) -> bool:
        return bool(row.origin[self.dataset])


def _marks(stack: Stack, doubt: Doubt, firsts: Indices, later: Indices, layout: Layout) -> Indices:
    """On each first row, a mark if one of its later rows disagrees with it."""
    marks, attribute = np.full(stack.rows, NO_ROW, np.int32), layout.attribute(doubt.attributes[0])
    if fill := layout.fill(stack.datasets, attribute.name):
        cells = fill.cells(stack, None, None)
        np.maximum.at(marks, firsts, disagreements(cells.at(firsts), cells.at(later), attribute))
    return marks
