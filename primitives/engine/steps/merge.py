"""One row for each identifier, made of all its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.cells import Cells, Fill, Row, State, Trace
from harmolog.primitives.engine.findings import Doubt, StepReport, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import MERGED, NO_ROW, Mask, Stack
from harmolog.primitives.engine.steps.choose import Choose
from harmolog.primitives.engine.steps.grouping import GroupingStep
from harmolog.primitives.engine.steps.step import Context, Stage
from harmolog.primitives.engine.summaries import Rule, Summary, summarize, summarize_one
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.wording import counted


class Merge(GroupingStep):
    """Makes one row of the output rows from `dataset` that share a non-empty value of `attribute`.

    Lists are put together. Other cells that disagree stay empty and open, unless a `choose` settles their attribute.
    """

    step: Literal["merge"] = "merge"
    attribute: str

    stage = Stage.MERGE

    def sentence(self) -> str:
        return f"Merge the rows of {self.dataset} with the same {self.attribute}."

    def doubt(self, attribute: str) -> Doubt:
        says = f"Rows with the same {self.attribute} disagree on {attribute}."
        return Doubt(f"merged rows agree on {attribute}", says, (attribute,))

    def doubts(self, layout: Layout) -> list[Doubt]:
        stack = layout.stack_of(self.dataset)
        mapped = {name for found in layout.found.values() for first, name in found if first == stack[0]}
        return [self.doubt(name) for name in layout.attributes if name in mapped and name != self.attribute]

    def plan(self, index: int, layout: Layout) -> None:
        layout.attribute(self.attribute)
        super().plan(index, layout)
        layout.check()
        stack, layout.found[index] = layout.stack_of(self.dataset), {}
        for name, attribute in layout.attributes.items():
            if fill := layout.fill(stack, name):
                layout.found[index][stack[0], name] = fill
                layout.fills[stack[0], name] = [_merged(index, (stack[0], name), attribute, layout)]

    def key(self, index: int, stack: Stack, layout: Layout) -> list[pa.ChunkedArray]:
        fill = layout.found[index].get((stack.datasets[0], self.attribute))
        cells = fill.cells(stack, None, None) if fill else Cells.all(stack.rows)
        return [pa.chunked_array([cells.coded().dictionary_decode()])]

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        index, layout = context.index, context.layout
        merged = stacks[0].grouped(f"{MERGED}{index}", self.groups(index, stacks[0], layout))
        for place in layout.found[index] if merged.rows < stacks[0].rows else ():
            fill, doubt = _merged(index, place, layout.attribute(place[1]), layout), self.doubt(place[1])
            if fill.empties:
                context.tally.add(empty=(fill.summary(merged, None, None).marks != NO_ROW).sum())
            elif doubt.name in layout.watched:
                merged = merged.marking(doubt.name, index, fill.summary(merged, None, None).marks)
        return merged

    def effect(self, report: StepReport) -> str:
        emptied = f", with {counted(report.empty, 'cell')} left empty as chosen" if report.empty else ""
        return f"{counted(report.rows_before, 'row')} became {report.rows_after:,}{emptied}"


def _merged(index: int, place: tuple[str, str], attribute: Attribute, layout: Layout) -> "_Merged":
    return _Merged(index, attribute, layout.found[index][place], *layout.choices.get(place, (index, None)))


def _order(stack: Stack, name: ColumnName) -> Cells:
    """A column that a new file lacks puts no rows in order."""
    return Cells.of(stack.columns[name]) if name in stack.columns else Cells.all(stack.rows)


@dataclass
class _Merged:
    """The `Fill` of an attribute in merged rows. It fills the rows that went in, and sums them up."""

    index: int
    attribute: Attribute
    own: Fill
    chosen_at: int
    choice: Choose | None

    def __post_init__(self) -> None:
        self.order: ColumnName | None = self.choice.order if self.choice else None
        self.columns = [*self.own.columns, *filter(None, [self.order])]
        self.empties = self.choice is not None and self.choice.rule == "empty"
        self._numeric = self.attribute.type in ("integer", "number")

    @property
    def _rule(self) -> Rule:
        if self.choice:
            return "agree" if self.choice.rule == "empty" else self.choice.rule
        return "list" if self.attribute.many else "agree"

    def summary(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Summary:
        origin = f"{MERGED}{self.index}"
        members, groups, picks = stack.groups[origin].stack, stack.groups[origin].groups, stack.origins[origin]
        counted = np.zeros(groups.count, np.bool_)
        counted[picks if rows is None else picks[rows]] = True
        cells = self.own.cells(members, None if counted.all() else counted[groups.codes], tallies)
        order = _order(members, self.order) if self.order else None
        found = summarize(self._rule, cells, groups, order, numeric=self._numeric)
        tried = {at: None if mask is None else groups.any(mask)[picks] for at, mask in cells.tried.items()}
        return Summary(
            Cells(found.cells.codes[picks], found.cells.texts, found.cells.states, tried), found.marks[picks]
        )

    def cells(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        return self._settled(self.summary(stack, rows, tallies))

    def _settled(self, summary: Summary) -> Cells:
        return summary.cells.without(summary.marks != NO_ROW, State.LEFT_OUT if self.empties else State.OPEN)

    def trace(self, row: Row) -> Trace:
        members = row.members(f"{MERGED}{self.index}")
        cells = [self.own.trace(member) for member in members]
        order = [member.cell(self.order) for member in members] if self.order else []
        summary = summarize_one(self._rule, cells, order, numeric=self._numeric)
        return Trace.of(*self._settled(summary).only(), [*cells, *order], [self.index, self.chosen_at])
