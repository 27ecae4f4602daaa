"""Running steps on the rows of the sources, all at once or a batch at a time."""

from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from harmolog.primitives.engine.findings import Findings, StepReport
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.rows import Stack
from harmolog.primitives.engine.steps.step import Context, RowStep, Step, in_order
from harmolog.primitives.tables.parts import spelled_out, whole


class Shaping:
    """Sums what the steps find."""

    def __init__(self, steps: Sequence[Step], layout: Layout, *, partial: bool = False) -> None:
        self.steps, self.layout = steps, layout
        self.findings = Findings([step.tally() for step in steps], partial)
        self._steps = [(step, Context(at, layout, self.findings.tallies[at])) for at, step in in_order(steps)]

    def at_once(self, sources: Mapping[str, Iterator[pa.Table]]) -> list[Stack]:
        stacks = [Stack.of(dataset, whole(parts)) for dataset, parts in sources.items()]
        for step, context in self._steps:
            stacks = step.run(stacks, context)
        return stacks

    def in_batches(self, sources: Mapping[str, Iterator[pa.Table]]) -> Iterator[Stack]:
        """The same rows in the same order."""
        if any(step.needs_all_rows for step in self.steps):
            yield from self.at_once(sources)
            return
        for dataset, parts in sources.items():
            stacks = self._stacks(dataset, parts)
            for step, context in self._steps:
                stacks = _each(step, context, stacks)
            yield from stacks

    def _stacks(self, dataset: str, parts: Iterator[pa.Table]) -> Iterator[Stack]:
        """Steps that work on rows get plain texts. Mapping alone is faster on coded ones."""
        first_row, plain = 0, any(isinstance(step, RowStep) for step in self.steps)
        for part in parts:
            yield Stack.of(dataset, spelled_out(part) if plain else part, first_row)
            first_row += part.num_rows

    def reports(self) -> list[StepReport]:
        reports = (step.report(index, self.findings.tallies[index]) for index, step in enumerate(self.steps))
        return [report for report in reports if report]


def _each(step: Step, context: Context, stacks: Iterator[Stack]) -> Iterator[Stack]:
    return (after for stack in stacks for after in step.run([stack], context))
