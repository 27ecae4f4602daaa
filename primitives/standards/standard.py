"""A standard and its attributes."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from harmolog.primitives.errors import InputError, UnknownName

AttributeType = Literal["category", "integer", "number", "date", "text"]


class Attribute(BaseModel):
    """One column of the target."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    name: str
    type: AttributeType
    node: str | None = None
    """The group that the standard puts it in, such as GDC's `diagnosis`."""
    description: str = ""
    values: tuple[str, ...] = ()
    """The permissible values of a category; for a number, the words that may stand in its place."""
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
    usual: tuple[float, float] | None = None
    """Roughly where the middle half of a target table's numbers lie, without their signs. It is no bound."""
    identifier: bool = False
    system: bool = False
    """Whether the standard's own system fills it (a link between nodes, a timestamp), so that no column should."""

    @property
    def bare_name(self) -> str:
        return self.name.removeprefix(f"{self.node}.") if self.node else self.name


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
        """The attribute of this name, bare or as `node.name`, in any letter case that leaves no doubt."""
        found = self._named(name)
        if not found:
            raise UnknownName("attribute", name, self.by_name, place=self._title)
        if len(found) > 1:
            raise InputError(f"{self._ambiguity(name, found)} Name one of them.")
        return found[0]

    def problem(self, attribute: str, value: str | None = None) -> str | None:
        """Why a past decision for this attribute, and value if any, is stale under this version; None if it stands."""
        found = self._named(attribute)
        if not found:
            return f"Attribute {attribute!r} is not in {self._title}."
        if len(found) > 1:
            return self._ambiguity(attribute, found)
        current = found[0]
        if current.deprecated:
            return f"Attribute {attribute!r} is deprecated in {self._title}."
        if value and current.values and value not in current.values:
            return f"{value!r} is not a permissible value of {attribute!r} in {self._title}."
        if value in current.deprecated_values:
            return f"Value {value!r} of {attribute!r} is deprecated in {self._title}."
        return None

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic would carry the cached look-ups over to a copy with other attributes."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in copy.__dict__.keys() - type(self).model_fields.keys():
            del copy.__dict__[cached]
        return copy

    @property
    def _title(self) -> str:
        return f"standard {self.name} {self.version}"

    def _ambiguity(self, name: str, found: list[Attribute]) -> str:
        return f"Attribute {name!r} is ambiguous in {self._title}, which has {', '.join(a.name for a in found)}."

    def _named(self, name: str) -> list[Attribute]:
        if name in self.by_name:
            return [self.by_name[name]]
        folded = name.strip().casefold()
        found = self._by_spelling.get(folded, [])
        return [attribute for attribute in found if attribute.name.casefold() == folded] or found

    @cached_property
    def _by_spelling(self) -> dict[str, list[Attribute]]:
        spellings = defaultdict(list)
        for attribute in self.attributes:
            qualified = f"{attribute.node}.{attribute.bare_name}" if attribute.node else attribute.name
            for spelling in {attribute.name.casefold(), attribute.bare_name.casefold(), qualified.casefold()}:
                spellings[spelling].append(attribute)
        return dict(spellings)
