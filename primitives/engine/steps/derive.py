"""A new column, computed from others."""

from typing import Literal, Self

import pyarrow as pa

from harmolog.primitives.engine.cells import Row, State, Trace
from harmolog.primitives.engine.expressions.code import code_call, find_code, is_code, read_definition
from harmolog.primitives.engine.expressions.evaluation import Cases, evaluate
from harmolog.primitives.engine.expressions.syntax import expression_text, parse_expression
from harmolog.primitives.engine.expressions.tree import Column, Expression, Text, columns_in
from harmolog.primitives.engine.findings import BadValues, StepReport
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName, Names
from harmolog.primitives.engine.rows import Stack
from harmolog.primitives.engine.steps.computing import ComputingStep
from harmolog.primitives.engine.steps.step import Context
from harmolog.primitives.errors import InputError
from harmolog.primitives.units.numbers import parse_number
from harmolog.primitives.wording import counted, quoted


class Derive(ComputingStep):
    """Adds a column to a dataset. It is then mapped like any other, and may feed later steps."""

    step: Literal["derive"] = "derive"
    column: str
    expression: Expression

    answer_kind = "transform"
    changes_rows = False

    @classmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        if not column.strip() or not value:
            raise InputError("A transform needs the new column's name in `column` and an expression in `value`.")
        return cls(dataset=names.dataset, column=names.new(column.strip()), expression=_expression(names, value))

    def sentence(self) -> str:
        if find_code(self.expression):
            columns = quoted(name.column for name in self.reads())
            return f"Compute {self.column!r} in {self.dataset} from {columns} by a Python function."
        return f"Compute {self.column!r} in {self.dataset} as {expression_text(self.expression)}."

    def computes(self) -> Expression:
        return self.expression

    def makes(self) -> list[ColumnName]:
        return self.own(self.column)

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        texts, codes = self.compute(self.expression, stacks[0], context)
        return stacks[0].adding(self.makes()[0], pa.array(texts, pa.string()).take(codes))

    def without(self, name: ColumnName, stacks: list[Stack], context: Context) -> Stack:
        """Its own column is then lacking too, which a partial output allows."""
        return stacks[0]

    def failure(self, layout: Layout) -> BadValues:
        advice = f'To leave those cells empty, write if_error({expression_text(self.expression)}, "").'
        # A later step would take a cell that failed for one that is empty.
        fatal = self.makes()[0] in layout.read_by_table_steps
        return BadValues(f"Column {self.column!r} of {self.dataset} cannot be computed", advice, fatal)

    def effect(self, report: StepReport) -> str:
        return f"Of {counted(report.rows_after, 'cell')}, {report.empty:,} came out empty"

    def trace(self, index: int, name: ColumnName, row: Row) -> Trace:
        if not row.has(self.dataset, index):
            return Trace()
        cells = [row.cell(read, index) for read in self.reads()]
        if any(cell.state == State.OPEN for cell in cells):
            return Trace.of("", State.OPEN, cells, [index])
        texts = {node: [cell.result] for node, cell in zip(columns_in(self.expression), cells, strict=True)}
        [result] = evaluate(self.expression, Cases(1, texts))
        return Trace.of(result if isinstance(result, str) else "", State.FILLED, cells, [index])


def _expression(names: Names, value: str) -> Expression:
    """A constant that stands alone is kept as typed, and a column that does needs no brackets."""
    if parse_number(value) is not None:
        return Text(text=value)
    if names.has(value):
        return Column(column=names.own(value))
    if is_code(value):  # A bare function reads the columns that its parameters are named after.
        headers = map(names.of_parameter, read_definition(value).parameters)
        return code_call(value, [names.find_column(None, header) for header in headers])
    return parse_expression(value, names.find_column)
