"""What every step tells the rest of the program, which never asks which step it is."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import ClassVar, Self

from harmolog.primitives.engine.cells import Row, Trace
from harmolog.primitives.engine.findings import Doubt, StepReport, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName, Names, Part
from harmolog.primitives.engine.rows import Stack
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.table import Table
from harmolog.primitives.wording import counted, quoted


class Stage(IntEnum):
    """Steps take effect stage by stage, and within a stage in the spec's order."""

    CELLS = -1
    SOURCES = 0
    ATTRIBUTES = 1
    PRECEDENCE = 2
    CHOICES = 3
    MERGE = 4
    FORMULAS = 5
    LIMITS = 10
    OUTPUT_ROWS = 20
    DEFAULTS = 80
    CHECKS = 90


@dataclass(frozen=True)
class Context:
    """What a step is given when it runs."""

    index: int
    layout: Layout
    tally: Tally


class Step(Part):
    step: str
    stage: ClassVar[Stage]
    changes_rows: ClassVar[bool] = False
    """Whether it drops, pairs or multiplies rows, and so bears on every cell."""
    needs_all_rows: ClassVar[bool] = False
    """Whether it cannot run on one batch after another."""

    @abstractmethod
    def sentence(self) -> str: ...

    def reads(self) -> list[ColumnName]:
        """Source columns, which a new file must have, and columns that earlier steps made."""
        return []

    def makes(self) -> list[ColumnName]:
        """The columns that it adds."""
        return []

    def fills(self) -> list[str]:
        """The attributes that it gives cells although no column is mapped to them."""
        return []

    def selects_by(self) -> list[ColumnName]:
        """The columns whose cells decide which rows stay or pair."""
        return []

    def equates(self) -> list[tuple[ColumnName, ColumnName]]:
        """Pairs of columns that it makes equal wherever both have a value."""
        return []

    def questions(self) -> list[str]:
        """What it leaves empty for want of an answer."""
        return []

    def doubts(self, layout: Layout) -> list[Doubt]:
        """What it can hide, and so what is to be checked."""
        return []

    def feeds(self, layout: Layout) -> list[str]:
        """The attributes whose cells it helps to make."""
        return layout.attributes_fed(self.makes())

    def plan(self, index: int, layout: Layout) -> None:
        """Enters itself in the layout, and refuses what would be wrong with any data."""
        for name in self.reads():
            layout.stack_of(name.dataset)
            if name in layout.gone:
                raise self.fault(f"Column {name.column!r} is gone, as {layout.gone[name]}.")
            layout.read[name] = None
        for name in self.makes():
            if name in layout.made or name in layout.read:
                raise self.fault(f"There is already a column {name.column!r}. Give the new one another name.")
            layout.made.add(name)

    def tally(self) -> Tally:
        return Tally()

    def run(self, stacks: list[Stack], context: Context) -> list[Stack]:
        """The rows after the step. One that fills an attribute leaves them, and gives the layout a `Fill`."""
        return stacks

    def report(self, index: int, tally: Tally) -> StepReport | None:
        return None

    def bears_on(self, row: Row) -> bool:
        """Whether a step that changes rows had a say in this one's being there."""
        return False

    def writes(self, index: int, name: ColumnName, layout: Layout) -> bool:
        """Whether a column's cells are its own work."""
        return name in layout.made_from[index]

    def trace(self, index: int, name: ColumnName, row: Row) -> Trace:
        """Where a cell came from, of a column that it writes to."""
        raise NotImplementedError

    def revise(self, index: int, attribute: str, cell: Trace, row: Row) -> Trace:
        """What becomes of a cell of the output after it is filled."""
        return cell

    def require_joined(self, dataset: str, layout: Layout) -> None:
        """All that it reads must be in the rows of this dataset."""
        for name in self.reads():
            if name.dataset not in layout.stack_of(dataset):
                raise self.fault(f"Column {name.column!r} is in {name.dataset}. Join the two datasets first.")

    def fault(self, why: str) -> InputError:
        return InputError(f"This step cannot be done: {self.sentence()} {why}")


class RowStep(Step):
    """A step that works on the rows of a dataset's stack, and reports what became of them."""

    dataset: str
    changes_rows = True

    def datasets(self) -> list[str]:
        """The datasets whose stacks it takes."""
        return [self.dataset]

    def plan(self, index: int, layout: Layout) -> None:
        super().plan(index, layout)
        layout.stack_of(self.dataset)

    def run(self, stacks: list[Stack], context: Context) -> list[Stack]:
        """The result takes the place of the first stack taken. Where there is none, those taken are left out."""
        taken = [stack for dataset in self.datasets() for stack in stacks if dataset in stack.datasets]
        lacking = [name for name in self.reads() if not any(name in stack.columns for stack in taken)]
        after = None
        if len(taken) == len(self.datasets()):
            after = self.without(lacking[0], taken, context) if lacking else self.apply(taken, context)
        if after and not lacking:
            context.tally.add(rows_before=taken[0].rows, rows_after=after.rows)
        replaced = {stack.datasets: None if at else after for at, stack in enumerate(taken)}
        return [kept for stack in stacks if (kept := replaced.get(stack.datasets, stack))]

    @abstractmethod
    def apply(self, stacks: list[Stack], context: Context) -> Stack | None:
        """What it makes of a batch: one stack for each of `datasets`. None, with a refusal in the tally, if nothing."""

    def without(self, name: ColumnName, stacks: list[Stack], context: Context) -> Stack | None:
        """What it does in place of `apply` when a new file lacks a column that it reads."""
        context.tally.refusal = f"Without {name.column!r} this step cannot be done: {self.sentence()}"
        return stacks[0] if len(stacks) == 1 else None

    def report(self, index: int, tally: Tally) -> StepReport:
        report = StepReport.model_validate({"step": index, **tally.counts})
        sentences = [self.sentence(), f"{self.effect(report)}."]
        if failed := report.uncomputed:
            sentences.append(f"It could not be computed for {counted(failed, 'row')}, which took the fallback.")
        if tally.unseen:
            sentences.append(f"No row has {quoted(tally.unseen)}.")
        return report.model_copy(update={"summary": " ".join(sentences)})

    def effect(self, report: StepReport) -> str:
        return f"{counted(report.rows_before, 'row')} became {report.rows_after:,}, with {report.dropped:,} dropped"

    def bears_on(self, row: Row) -> bool:
        return self.dataset in row.stack


class TableStep(RowStep):
    """A step that shapes the sources before they are mapped. A person writes it as a row of an answers file."""

    stage = Stage.SOURCES
    answer_kind: ClassVar[str]
    """That row's `kind`."""

    @classmethod
    @abstractmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        """The step of such a row. `value` is stripped, and `target` is in lower case too."""

    def fitted(self, table: Table) -> Self:
        """With what its words leave to the dataset, as the earlier steps have shaped it."""
        return self

    def takes_away(self) -> list[ColumnName]:
        """Those that it reads and that are gone after it."""
        return []

    def made_from(self) -> dict[ColumnName, list[ColumnName]]:
        """The columns that it writes to, and those that each takes its cells from."""
        return dict.fromkeys(self.makes(), self.reads())

    def plan(self, index: int, layout: Layout) -> None:
        super().plan(index, layout)
        layout.stacks_before[index] = [list(stack) for stack in layout.stacks]
        layout.made_from[index] = self.made_from()
        layout.read_by_table_steps |= dict.fromkeys(self.reads(), index)
        layout.gone |= dict.fromkeys(self.takes_away(), f"an earlier {self.step} took its place")

    def rest(self, stack: Stack) -> Stack:
        gone = set(self.takes_away())
        return replace(stack, columns={name: cells for name, cells in stack.columns.items() if name not in gone})

    def own(self, *columns: str) -> list[ColumnName]:
        return [ColumnName(dataset=self.dataset, column=column) for column in columns]


def in_order(steps: Sequence[Step]) -> list[tuple[int, Step]]:
    """The steps, with their indices, as they take effect."""
    return sorted(enumerate(steps), key=lambda pair: pair[1].stage)


def lay_out(steps: Sequence[Step], datasets: Sequence[str], attributes: Mapping[str, Attribute]) -> Layout:
    layout = Layout(datasets, attributes)
    for index, step in in_order(steps):
        step.plan(index, layout)
    layout.check()
    return layout
