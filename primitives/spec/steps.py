"""The steps of a spec. Table steps shape the sources; attribute steps then fill the output."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class ColumnName(Part):
    dataset: str
    column: str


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


Step = Annotated[MapColumn | Coalesce | KeepFirst, Field(discriminator="step")]
