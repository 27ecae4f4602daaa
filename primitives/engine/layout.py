"""What steps do to datasets and columns, worked out with no data. Each step enters its own part."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harmolog.primitives.engine.cells import Fill
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.wording import quoted


class Layout:
    def __init__(self, datasets: Sequence[str], attributes: Mapping[str, Attribute]) -> None:
        self.datasets, self.attributes = datasets, attributes
        self.stacks = [[dataset] for dataset in datasets]
        """The datasets that are joined together, leftmost first."""
        self.stacks_before: dict[int, list[list[str]]] = {}
        """As each table step finds them."""
        self.read: dict[ColumnName, None] = {}
        """The columns that are read, in order."""
        self.read_by_table_steps: dict[ColumnName, int] = {}
        """With the index of the last that does."""
        self.made: set[ColumnName] = set()
        self.gone: dict[ColumnName, str] = {}
        """The columns that a step took away, and how."""
        self.made_from: dict[int, dict[ColumnName, list[ColumnName]]] = {}
        """For each table step, the columns that it writes to, and those that each takes its cells from."""
        self.fills: dict[tuple[str, str], list[Fill]] = {}
        """By a stack's leftmost dataset and an attribute. A finished layout has one in each list."""
        self.disallowed: list[str] = []
        """What steps would write against the standard."""
        self.names_datasets = True
        """False where the standard allows no column but its own."""
        self.watched: set[str] = set()
        """The names of the doubts that checks look out for."""
        self.coalesced: dict[tuple[int, str], list[Fill]] = {}
        """By a coalesce's index and a stack's leftmost dataset, what it tries in order."""
        self.found: dict[int, dict[tuple[str, str], Fill]] = {}
        """By the index of a step that works on mapped cells, `fills` as it finds them."""
        self.choices: dict[tuple[str, str], tuple[int, Any]] = {}
        """Keyed as `fills`, the index of the step that settles merged cells, and that step."""

    @property
    def dataset_column(self) -> str | None:
        """The name of the column that tells the stacks apart, where there are several."""
        name = "dataset"
        while name in self.attributes:
            name = f"source {name}"
        return name if len(self.stacks) > 1 and self.names_datasets else None

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.dataset_column]), *self.attributes]

    def stack_of(self, dataset: str) -> list[str]:
        for stack in self.stacks:
            if dataset in stack:
                return stack
        raise UnknownName("dataset", dataset, self.datasets)

    def attribute(self, name: str) -> Attribute:
        if name not in self.attributes:
            raise InputError(f"A step of the spec fills {name!r}, which is not among its attributes.")
        return self.attributes[name]

    def needed(self, dataset: str) -> list[str]:
        """The columns that a source must have."""
        return [name.column for name in self.read if name.dataset == dataset and name not in self.made]

    def fill(self, stack: Sequence[str], attribute: str) -> Fill | None:
        return next(iter(self.fills.get((stack[0], attribute), [])), None)

    def made_of(self, columns: Iterable[ColumnName]) -> set[ColumnName]:
        """These columns, and those that are made from them, directly or through others."""
        reached = set(columns)
        for made_from in self.made_from.values():
            reached |= {name for name, sources in made_from.items() if reached.intersection(sources)}
        return reached

    def attributes_fed(self, columns: Iterable[ColumnName]) -> list[str]:
        """The attributes that are made from these columns, in the output's order."""
        reached = self.made_of(columns)
        fed = {name for (_, name), [fill] in self.fills.items() if reached.intersection(fill.columns)}
        return [name for name in self.attributes if name in fed]

    def unordered(self, dataset: str, attribute: str) -> InputError:
        columns = quoted(name.column for fill in self.fills[dataset, attribute] for name in fill.columns)
        return InputError(
            f"Columns {columns} of {' and '.join(self.stack_of(dataset))} fill {attribute!r}, "
            "and the spec does not say in one way which comes first. Choose one, or coalesce them in order."
        )

    def check(self) -> None:
        if self.disallowed:
            raise InputError("\n  ".join(["The spec would write what its standard does not allow:", *self.disallowed]))
        for (dataset, attribute), fills in self.fills.items():
            if len(fills) > 1:
                raise self.unordered(dataset, attribute)
