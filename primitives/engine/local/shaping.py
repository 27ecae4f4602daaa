"""Running steps on the rows of the sources, all at once or a batch at a time."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import pyarrow as pa

from harmolog.primitives.engine.findings import Findings, StepReport
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.local import on_disk
from harmolog.primitives.engine.rows import Stack
from harmolog.primitives.engine.steps.grouping import GroupingStep
from harmolog.primitives.engine.steps.join import Join
from harmolog.primitives.engine.steps.step import Context, RowStep, Step, in_order
from harmolog.primitives.tables.parts import spelled_out, whole

Streams = dict[tuple[str, ...], Iterator[Stack]]
"""By the datasets of a stack."""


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
        if not self._can_stream():
            yield from self.at_once(sources)
            return
        streams: Streams = {(dataset,): self._stacks(dataset, parts) for dataset, parts in sources.items()}
        for step, context in self._steps:
            streams = _after(step, context, streams)
        for stacks in streams.values():
            yield from stacks

    def _can_stream(self) -> bool:
        """Rows that are made of several hold on to those, and so cannot be set aside for a further step."""
        grouped: set[str] = set()
        for step, _ in self._steps:
            if step.needs_all_rows and (not isinstance(step, Join | GroupingStep) or grouped & {*step.datasets()}):
                return False
            if isinstance(step, GroupingStep):
                grouped.update(self.layout.stack_of(step.dataset))
        return True

    def _stacks(self, dataset: str, parts: Iterator[pa.Table]) -> Iterator[Stack]:
        """Steps that work on rows get plain texts. Mapping alone is faster on coded ones."""
        first_row, plain = 0, any(isinstance(step, RowStep) for step in self.steps)
        for part in parts:
            yield Stack.of(dataset, spelled_out(part) if plain else part, first_row)
            first_row += part.num_rows

    def reports(self) -> list[StepReport]:
        reports = (step.report(index, self.findings.tallies[index]) for index, step in enumerate(self.steps))
        return [report for report in reports if report]


def _after(step: Step, context: Context, streams: Streams) -> Streams:
    if not isinstance(step, Join | GroupingStep):
        return {datasets: _each(step, context, stacks) for datasets, stacks in streams.items()}
    taken = [next(datasets for datasets in streams if name in datasets) for name in step.datasets()]
    made = sum(taken, ()), _on_all_rows(step, context, [streams[datasets] for datasets in taken])
    return dict(made if each == taken[0] else (each, streams[each]) for each in streams if each not in taken[1:])


def _on_all_rows(step: Join | GroupingStep, context: Context, streams: list[Iterator[Stack]]) -> Iterator[Stack]:
    firsts = [first for stacks in streams if (first := next(stacks, None))]
    if len(firsts) < len(streams) or not {name for first in firsts for name in first.columns} >= {*step.reads()}:
        # An earlier step has refused, or this one does now. The rest is still read, for its faults.
        yield from step.run(firsts, context)
        deque(chain(*streams), maxlen=0)
    elif isinstance(step, Join):
        yield from on_disk.joined(step, context, firsts, streams)
    else:
        yield from _each(step, context, on_disk.in_groups(step, context, firsts[0], streams[0]))


def _each(step: Step, context: Context, stacks: Iterator[Stack]) -> Iterator[Stack]:
    return (after for stack in stacks for after in step.run([stack], context))
