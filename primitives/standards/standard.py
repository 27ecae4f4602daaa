"""A standard and its attributes."""

from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict

from harmolog.primitives.errors import UnknownName


class Attribute(BaseModel):
    """One column of the target."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    name: str
    type: Literal["category", "integer", "number", "date", "text"]
    node: str | None = None
    """The group that the standard puts it in, such as GDC's `diagnosis`."""
    description: str = ""
    values: tuple[str, ...] = ()
    """The permissible values of a category."""
    deprecated_values: tuple[str, ...] = ()
    """Those of `values` that only a person may choose."""
    labels: dict[str, str] = {}
    """What each permissible value means, where the values are codes."""
    deprecated: bool = False
    unit: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    capped: bool = False
    """Whether the standard reports a true value beyond its bound at the bound, as GDC does with ages."""
    identifier: bool = False


class Standard(BaseModel):
    """One version of a target."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    version: str
    credit: str = ""
    attributes: tuple[Attribute, ...]

    @cached_property
    def by_name(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    def attribute(self, name: str) -> Attribute:
        if name not in self.by_name:
            raise UnknownName("attribute", name, self.by_name, place=f"standard {self.name} {self.version}")
        return self.by_name[name]
