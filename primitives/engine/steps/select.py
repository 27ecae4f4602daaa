"""Keeping or dropping the output's rows by their harmonized values."""

from typing import Literal

import numpy as np

from harmolog.primitives.engine.cells import Row
from harmolog.primitives.engine.expressions.functions import check_expression
from harmolog.primitives.engine.expressions.syntax import expression_text
from harmolog.primitives.engine.expressions.tree import Expression, call, columns_in
from harmolog.primitives.engine.findings import Doubt, StepReport, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.rows import NO_ROW, Stack
from harmolog.primitives.engine.steps.harmonized import cells_of, inputs_of, results
from harmolog.primitives.engine.steps.step import Context, Stage, Step
from harmolog.primitives.wording import counted


class Select(Step):
    """As `filter`, over attributes. A row for which it cannot be decided stays, empty, until its check is answered."""

    step: Literal["select"] = "select"
    condition: Expression
    action: Literal["keep", "drop"] = "keep"

    stage = Stage.OUTPUT_ROWS
    changes_rows = True

    def sentence(self) -> str:
        return f"{self.action.capitalize()} the output's rows where {expression_text(self.condition)}."

    def doubts(self, layout: Layout) -> list[Doubt]:
        on, every = ", ".join(column.column for column in columns_in(self.condition)), tuple(layout.attributes)
        waits = f"The selection by {on} rests on a cell that is open or an attribute that is lacking, or has no result."
        idle = f"The selection by {on} matches no row. Correct it, or waive this if none is expected to."
        return [
            Doubt(f"selection by {on} is decided", waits, every),
            Doubt(f"selection by {on} matches", idle, every[:1]),
        ]

    def plan(self, index: int, layout: Layout) -> None:
        check_expression(self.condition)

    def run(self, stacks: list[Stack], context: Context) -> list[Stack]:
        return [self._selected(stack, context) for stack in stacks]

    def _selected(self, stack: Stack, context: Context) -> Stack:
        cells = cells_of(inputs_of(self.condition, stack.datasets[0], context.layout), stack)
        found, (waits, idle) = results(call("and", self.condition), cells, stack.rows), self.doubts(context.layout)
        undecided = found.waiting | np.array([text is None for text in found.texts], np.bool_)[found.codes]
        holds = np.array([text == "yes" for text in found.texts], np.bool_)[found.codes]
        kept = (holds == (self.action == "keep")) & ~undecided
        if waits.name in context.layout.watched:
            context.tally.met[idle.name, expression_text(self.condition)] += int((holds | undecided).sum())
            stack = stack.marking(waits.name, context.index, np.where(undecided, 0, NO_ROW).astype(np.int32))
            kept |= undecided
        context.tally.add(rows_before=stack.rows, rows_after=kept.sum(), dropped=stack.rows - kept.sum())
        return stack.take(np.flatnonzero(kept))

    def report(self, index: int, tally: Tally) -> StepReport:
        before, after = tally.counts["rows_before"], tally.counts["rows_after"]
        summary = f"{self.sentence()} {counted(before, 'row')} became {after:,}."
        return StepReport.model_validate({"step": index, "summary": summary, **tally.counts})

    def bears_on(self, row: Row) -> bool:
        return True
