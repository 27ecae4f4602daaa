"""What table steps do to datasets and columns, worked out and checked with no data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from harmolog.primitives.engine.spec.sentences import describe_step
from harmolog.primitives.engine.spec.steps import (
    ColumnName,
    Derive,
    Filter,
    Join,
    Step,
    TableStep,
    Unpivot,
    columns_made,
    columns_read,
)
from harmolog.primitives.engine.transforms.functions import check_expression
from harmolog.primitives.errors import InputError, UnknownName


@dataclass
class Shape:
    stacks: list[list[str]]
    """The datasets that are joined together, leftmost first."""
    needed: dict[ColumnName, None] = field(default_factory=dict)
    """The source columns that are read, in order."""
    made: set[ColumnName] = field(default_factory=set)
    gone: set[ColumnName] = field(default_factory=set)

    @classmethod
    def of(cls, datasets: Iterable[str], steps: Mapping[int, TableStep]) -> "Shape":
        shape = cls([[dataset] for dataset in datasets])
        for step in steps.values():
            shape.read(step)
            shape._apply(step)
        return shape

    def stack_of(self, dataset: str) -> list[str]:
        for stack in self.stacks:
            if dataset in stack:
                return stack
        raise UnknownName("dataset", dataset, (name for stack in self.stacks for name in stack))

    def needed_of(self, dataset: str) -> list[str]:
        return [name.column for name in self.needed if name.dataset == dataset]

    def read(self, step: Step) -> None:
        for name in columns_read(step):
            self.stack_of(name.dataset)
            if name in self.gone:
                raise _fault(step, f"Column {name.column!r} is gone, as an earlier unpivot turned it into rows.")
            if name not in self.made:
                self.needed[name] = None

    def _apply(self, step: TableStep) -> None:
        if isinstance(step, Join):
            self._join(step)
        if isinstance(step, Derive | Filter):
            self._check_expression(step)
        if isinstance(step, Unpivot):
            if len(set(step.columns)) < len(step.columns):
                raise _fault(step, "It lists a column twice.")
            self.gone.update(columns_read(step))
        for name in columns_made(step):
            if name in self.made or name in self.needed:
                raise _fault(step, f"There is already a column {name.column!r}. Give the new one another name.")
            self.made.add(name)

    def _join(self, step: Join) -> None:
        left, right = self.stack_of(step.dataset), self.stack_of(step.right)
        if left is right:
            raise _fault(step, "They are one dataset, or are joined already.")
        if len(step.keys) != len(step.right_keys):
            raise _fault(step, "It needs as many keys on the right as on the left.")
        self.stacks.remove(right)
        left.extend(right)

    def _check_expression(self, step: Derive | Filter) -> None:
        check_expression(step.expression if isinstance(step, Derive) else step.condition)
        stack = self.stack_of(step.dataset)
        for name in columns_read(step):
            if name.dataset not in stack:
                raise _fault(step, f"Column {name.column!r} is in {name.dataset}. Join the two datasets first.")


def _fault(step: Step, why: str) -> InputError:
    return InputError(f"This step cannot be done: {describe_step(step)} {why}")
