"""What the table steps share that compute columns from the cells of the same row."""

from abc import abstractmethod
from collections.abc import Sequence

import pyarrow as pa

from harmolog.primitives.engine.cells import Row, State, Trace
from harmolog.primitives.engine.findings import StepReport
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import Stack
from harmolog.primitives.engine.steps.step import Context, TableStep
from harmolog.primitives.tables.buffers import text_array
from harmolog.primitives.wording import counted


class CellwiseStep(TableStep):
    changes_rows = False

    @abstractmethod
    def compute(self, columns: Sequence[pa.Array]) -> list[pa.Array]:
        """From the cells of `reads`, those of each column of `made_from`."""

    def feeds(self, layout: Layout) -> list[str]:
        return layout.attributes_fed(self.made_from())

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        stack, results = self.rest(stacks[0]), self.compute([stacks[0].texts(name) for name in self.reads()])
        for name, cells in zip(self.made_from(), results, strict=True):
            stack = stack.adding(name, cells)
        return stack

    def effect(self, report: StepReport) -> str:
        return f"That was done in {counted(report.rows_after, 'row')}"

    def trace(self, index: int, name: ColumnName, row: Row) -> Trace:
        if not row.has(self.dataset, index):
            return Trace()
        cells, made = {read: row.cell(read, index) for read in self.reads()}, self.made_from()
        result = self.compute([text_array([cell.result]) for cell in cells.values()])[list(made).index(name)]
        return Trace.of(result[0].as_py(), State.FILLED, [cells[read] for read in made[name]], [index])
