"""What the steps that hold an expression share."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.expressions.evaluation import Cases, evaluate, fell_back
from harmolog.primitives.engine.expressions.functions import check_expression
from harmolog.primitives.engine.expressions.tree import Expression, columns_in
from harmolog.primitives.engine.findings import BadValues
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import Combinations, Indices, Stack, combinations
from harmolog.primitives.engine.steps.step import Context, TableStep


class ComputingStep(TableStep):
    @abstractmethod
    def computes(self) -> Expression: ...

    @abstractmethod
    def failure(self, layout: Layout) -> BadValues:
        """What to say of the rows for which it has no result."""

    def reads(self) -> list[ColumnName]:
        return [ColumnName(dataset=c.dataset or self.dataset, column=c.column) for c in columns_in(self.computes())]

    def plan(self, index: int, layout: Layout) -> None:
        super().plan(index, layout)
        check_expression(self.computes())
        self.require_joined(self.dataset, layout)

    def cases(self, columns: Sequence[pa.ChunkedArray], rows: int) -> tuple[Cases, Combinations]:
        """The distinct combinations of the cells of the columns that it reads."""
        found = combinations(columns, rows)
        firsts = found.first_rows()
        texts = (column.take(firsts).to_pylist() for column in columns)
        return Cases(found.count, dict(zip(columns_in(self.computes()), texts, strict=True))), found

    def compute(self, expression: Expression, stack: Stack, context: Context) -> tuple[list[str], Indices]:
        """The result for each distinct combination of cells, and each row's combination."""
        cases, found = self.cases([stack.columns[name] for name in self.reads()], stack.rows)
        results, firsts, sizes, tally = evaluate(expression, cases), found.first_rows(), found.sizes(), context.tally
        for case, result in enumerate(results):
            if not isinstance(result, str):
                tally.bad = tally.bad or self.failure(context.layout)
                tally.bad.add(str(result), int(sizes[case]), stack.place(self.dataset, firsts[case]))
        tally.add(
            empty=sizes[np.array([result == "" for result in results], np.bool_)].sum(),
            uncomputed=sizes[np.array(fell_back(expression, cases), np.bool_)].sum(),
        )
        return [result if isinstance(result, str) else "" for result in results], found.codes
