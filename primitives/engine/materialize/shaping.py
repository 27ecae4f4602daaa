"""Running table steps on whole tables, or on one batch of rows after another."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.combine.combinations import Combinations, combinations
from harmolog.primitives.engine.combine.join import join
from harmolog.primitives.engine.combine.stack import Stack
from harmolog.primitives.engine.combine.unpivot import unpivot
from harmolog.primitives.engine.materialize.faults import BadValues, Faults
from harmolog.primitives.engine.materialize.reports import Tally
from harmolog.primitives.engine.spec.expressions import Call, Column, Expression, Text, call, columns_in
from harmolog.primitives.engine.spec.sentences import describe_step
from harmolog.primitives.engine.spec.steps import Derive, Filter, Join, TableStep, Unpivot, columns_made, columns_read
from harmolog.primitives.engine.transforms.evaluation import Cases, evaluate, fell_back
from harmolog.primitives.engine.transforms.syntax import expression_text
from harmolog.primitives.engine.transforms.values import Uncomputable
from harmolog.primitives.errors import InputError


class Shaper:
    """Counts what each step does, and gathers what it cannot do in `faults`."""

    def __init__(self, steps: Mapping[int, TableStep], faults: Faults) -> None:
        self.steps, self.faults = steps, faults
        self.tallies = {index: Tally() for index in steps}

    def run(self, stacks: list[Stack]) -> list[Stack]:
        """The stacks after the steps that concern them. Those of a join that fails are left out."""
        for index, step in self.steps.items():
            if isinstance(step, Join):
                stacks = self._join(index, step, stacks)
            else:
                stacks = [self._step(index, step, s) if step.dataset in s.datasets else s for s in stacks]
        return stacks

    def _step(self, index: int, step: Derive | Filter | Unpivot, stack: Stack) -> Stack:
        if not self._can_read(index, step, [stack]):
            return stack
        if isinstance(step, Derive):
            texts, found = self._compute(index, step, step.expression, stack)
            after = stack.adding(step.dataset, step.column, pa.array(texts, pa.string()).take(found.codes))
        elif isinstance(step, Filter):
            after = self._filter(index, step, stack)
        else:
            after = unpivot(step, index, stack)
        expected = stack.rows * (len(step.columns) if isinstance(step, Unpivot) else 1)
        self.tallies[index].add(rows_before=stack.rows, rows_after=after.rows, dropped=expected - after.rows)
        return after

    def _can_read(self, index: int, step: TableStep, stacks: list[Stack]) -> bool:
        lacking = [name for name in columns_read(step) if not any(stack.has(name) for stack in stacks)]
        if lacking and not isinstance(step, Derive):
            self.faults.fatal[index] = f"Without {lacking[0].column!r} this step cannot be done: {describe_step(step)}"
        return not lacking

    def _join(self, index: int, step: Join, stacks: list[Stack]) -> list[Stack]:
        sides = [stack for dataset in (step.dataset, step.right) for stack in stacks if dataset in stack.datasets]
        others = [stack for stack in stacks if not any(stack is side for side in sides)]
        if len(sides) < 2 or not self._can_read(index, step, sides):
            return others
        left, right = sides
        try:
            joined = join(step, left, right)
        except InputError as error:
            self.faults.fatal[index] = str(error)
            return others
        self.tallies[index].add(
            rows_before=left.rows,
            rows_after=joined.stack.rows,
            unmatched_left=joined.unmatched_left,
            unmatched_right=joined.unmatched_right,
            dropped=joined.unmatched_left * (step.kind == "inner") + joined.unmatched_right * (step.kind != "outer"),
        )
        return [joined.stack if stack is left else stack for stack in stacks if stack is not right]

    def _filter(self, index: int, step: Filter, stack: Stack) -> Stack:
        # `and` of one argument is that argument as yes, no or empty, and fails on anything else.
        truths, found = self._compute(index, step, call("and", step.condition), stack)
        self._note_unseen(self.tallies[index], step, stack)
        kept = np.array([(truth == "yes") == (step.action == "keep") for truth in truths], np.bool_)
        return stack.take(np.flatnonzero(kept[found.codes]))

    def _note_unseen(self, tally: Tally, step: Filter, stack: Stack) -> None:
        """A listed value that no row has is most often a slip of the pen."""
        match step.condition:
            case Call(function="one_of", arguments=[Column() as tested, *choices]) if tally.unseen != []:
                seen = set(stack.columns[tested.dataset or step.dataset, tested.column].unique().to_pylist())
                listed = tally.unseen or [choice.text for choice in choices if isinstance(choice, Text)]
                tally.unseen = [text for text in listed if text not in seen]

    def _compute(
        self, index: int, step: Derive | Filter, expression: Expression, stack: Stack
    ) -> tuple[list[str], Combinations]:
        """The result for each distinct combination of the cells read, and each row's combination."""
        columns = {node: stack.columns[node.dataset or step.dataset, node.column] for node in columns_in(expression)}
        found = combinations(list(columns.values()), stack.rows)
        firsts, sizes = found.first_rows(), found.sizes()
        cases = Cases(found.count, {node: column.take(firsts).to_pylist() for node, column in columns.items()})
        results = evaluate(expression, cases)
        for case, result in enumerate(results):
            if isinstance(result, Uncomputable):
                self._bad_values(index, step).add(
                    str(result), int(sizes[case]), stack.place(step.dataset, firsts[case])
                )
        self.tallies[index].add(
            empty=sizes[np.array([result == "" for result in results], np.bool_)].sum(),
            uncomputed=sizes[np.array(fell_back(expression, cases), np.bool_)].sum(),
        )
        return [result if isinstance(result, str) else "" for result in results], found

    def _bad_values(self, index: int, step: Derive | Filter) -> BadValues:
        if index not in self.faults.values:
            self.faults.values[index] = self._describe_failure(step)
        return self.faults.values[index]

    def _describe_failure(self, step: Derive | Filter) -> BadValues:
        if isinstance(step, Filter):
            condition = expression_text(step.condition)
            advice = (
                "Drop those rows with an earlier filter, or leave the filter's column blank and give the condition "
                f'if_error({condition}, "no").'
            )
            return BadValues(f"The filter {condition} cannot be decided in {step.dataset}", advice, fatal=True)
        advice = f'To leave those cells empty, write if_error({expression_text(step.expression)}, "").'
        # A later step would take a cell that failed for one that is empty.
        feeds = any(columns_made(step)[0] in columns_read(later) for later in self.steps.values())
        return BadValues(f"Column {step.column!r} of {step.dataset} cannot be computed", advice, fatal=feeds)
