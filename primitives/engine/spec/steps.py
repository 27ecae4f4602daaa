"""The steps of a spec. Table steps shape the sources; attribute steps then fill the output."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from harmolog.primitives.engine.spec.expressions import Expression, columns_in

Cardinality = Literal["one-to-one", "many-to-one", "one-to-many", "many-to-many"]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class ColumnName(Part):
    dataset: str
    column: str


class Derive(Part):
    """Adds a column to a dataset. It is then mapped like any other, and may feed later steps."""

    step: Literal["derive"] = "derive"
    dataset: str
    column: str
    expression: Expression


class Filter(Part):
    """Keeps, or drops, the rows where the condition holds. It does not hold where it rests on an empty cell."""

    step: Literal["filter"] = "filter"
    dataset: str
    condition: Expression
    action: Literal["keep", "drop"] = "keep"


class Join(Part):
    """Puts the rows of `right` beside those of `dataset` that have the same keys. A blank key never joins."""

    step: Literal["join"] = "join"
    dataset: str
    right: str
    keys: tuple[str, ...] = Field(min_length=1)
    right_keys: tuple[str, ...] = Field(min_length=1)
    cardinality: Cardinality
    kind: Literal["left", "inner", "outer"] = "left"
    """Which rows without a partner stay: those of `dataset`, none, or all."""


class Unpivot(Part):
    """Wide to long: replaces `columns` with one row for each, which holds that column's name and its cell."""

    step: Literal["unpivot"] = "unpivot"
    dataset: str
    columns: tuple[str, ...] = Field(min_length=1)
    name_column: str
    value_column: str
    drop_empty: bool = False
    """Whether an empty cell makes no row."""


class MapColumn(Part):
    """Fills an attribute from a column. A value that is not listed is converted or copied, unless it is a category."""

    step: Literal["map"] = "map"
    dataset: str
    column: str
    attribute: str
    unit: str | None = None
    """The source's unit, or for dates its order. None where there is nothing to convert."""
    unit_open: bool = False
    """Whether the unit awaits an answer, which leaves the cells empty."""
    values: dict[str, str] = {}
    """Source text to output text."""
    left_out: tuple[str, ...] = ()
    open: tuple[str, ...] = ()


class Coalesce(Part):
    """Settles an attribute that several columns of one row fill: the first of `columns` that gives a value wins."""

    step: Literal["coalesce"] = "coalesce"
    attribute: str
    columns: tuple[ColumnName, ...]
    open: bool = False
    """Whether the order awaits an answer, which leaves the cells empty."""


class KeepFirst(Part):
    """Of the output rows from `dataset` that share a non-empty value of `attribute`, keeps the first."""

    step: Literal["keep_first"] = "keep_first"
    dataset: str
    attribute: str


TableStep = Derive | Filter | Join | Unpivot
Step = Annotated[TableStep | MapColumn | Coalesce | KeepFirst, Field(discriminator="step")]


def columns_read(step: Step) -> list[ColumnName]:
    """The source and derived columns that a step reads."""
    match step:
        case Derive(expression=expression) | Filter(condition=expression):
            names = [(node.dataset or step.dataset, node.column) for node in columns_in(expression)]
        case Join():
            names = [(step.dataset, key) for key in step.keys] + [(step.right, key) for key in step.right_keys]
        case Unpivot():
            names = [(step.dataset, column) for column in step.columns]
        case MapColumn():
            names = [(step.dataset, step.column)]
        case _:
            names = []
    return [ColumnName(dataset=dataset, column=column) for dataset, column in names]


def columns_made(step: Step) -> list[ColumnName]:
    """The columns that a step adds to its dataset."""
    if isinstance(step, Derive):
        return [ColumnName(dataset=step.dataset, column=step.column)]
    if isinstance(step, Unpivot):
        return [ColumnName(dataset=step.dataset, column=name) for name in (step.name_column, step.value_column)]
    return []
