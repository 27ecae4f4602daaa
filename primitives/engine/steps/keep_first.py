"""One row for each identifier."""

from typing import Literal

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.cells import Cells, Row
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.rows import NO_ROW, Stack, combinations, filled
from harmolog.primitives.engine.steps.step import Context, RowStep, Stage


class KeepFirst(RowStep):
    """Of the output rows from `dataset` that share a non-empty value of `attribute`, keeps the first."""

    step: Literal["keep_first"] = "keep_first"
    attribute: str

    stage = Stage.OUTPUT_ROWS
    needs_all_rows = True

    def sentence(self) -> str:
        return f"Of the rows of {self.dataset} with the same {self.attribute}, keep the first."

    def plan(self, index: int, layout: Layout) -> None:
        layout.attribute(self.attribute)
        super().plan(index, layout)

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        [stack] = stacks
        fill = context.layout.fill(stack.datasets, self.attribute)
        cells = (fill.cells(stack, None, None) if fill else Cells.all(stack.rows)).coded().dictionary_decode()
        named = np.flatnonzero(filled(cells) & (stack.origins[self.dataset] != NO_ROW))
        later = np.delete(named, combinations([pa.chunked_array([cells.take(named)])], len(named)).first_rows())
        context.tally.add(dropped=len(later))
        return stack.take(np.delete(np.arange(stack.rows), later))

    def bears_on(self, row: Row) -> bool:
        return bool(row.origin[self.dataset])
