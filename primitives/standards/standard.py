"""A standard and its attributes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.standards.coding import Coding
from harmolog.primitives.standards.tables import OutputTable
from harmolog.primitives.units.times import FORMAT

AttributeType = Literal["category", "integer", "number", "date", "text"]


class Attribute(BaseModel):
    """One column of the target."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    type: AttributeType
    node: str | None = None
    """The group that the standard puts it in, such as GDC's `diagnosis`."""
    description: str = ""
    synonyms: tuple[str, ...] = ()
    """What sources call it."""
    values: tuple[str, ...] = ()
    """The permissible values of a category; for a number or a date, the words that may stand in its place."""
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
    required: bool = False
    """Whether every row needs a value. For an attribute of a node, only in an output that fills some of that node."""
    many: bool = False
    """Whether the standard takes a list of values here."""
    decimals: int | None = Field(None, ge=0, le=30)
    """How many decimals a number is written with, exactly."""
    decimal_mark: Literal[".", ","] | None = None
    """Where it is set, a number is written with this mark, and with no exponent."""
    time_format: str | None = Field(None, pattern=FORMAT)
    """How a date, or for text a time of day, is written. With none, a date is ISO and as precise as its source."""
    keeps_time: bool = False
    """Whether an ISO date keeps its time of day, where it has one: to the second, as the clock read, with no zone."""
    earliest: datetime | None = None
    latest: datetime | None = None
    constraints: dict[str, Any] = {}
    """A JSON Schema with whatever else a cell must meet, such as a pattern."""
    coding: Coding | None = None
    """Where it holds the ids of OMOP concepts."""

    @property
    def takes_concepts(self) -> bool:
        """Whether its values are looked up in a vocabulary."""
        return self.coding is not None and not self.values

    @property
    def companions(self) -> list[str]:
        """The attributes that its column fills besides."""
        return list(self.coding.companions.values()) if self.coding else []

    @property
    def takes_any_text(self) -> bool:
        return self.type == "text" and not self.constraints and not self.time_format and not self.coding

    @property
    def is_iso_date(self) -> bool:
        """Whether it takes any date, and writes it as ISO."""
        return self.type == "date" and not self.constraints and not self.time_format

    @property
    def takes_any_list(self) -> bool:
        """Of values that it takes one by one."""
        return self.many and not bounds_list(self.constraints)

    @property
    def takes_any_number(self) -> bool:
        """Within its bounds, and as it is written."""
        return not self.constraints and self.decimals is None and self.decimal_mark != ","

    @property
    def bare_name(self) -> str:
        return self.name.removeprefix(f"{self.node}.") if self.node else self.name


def bounds_list(constraints: Mapping[str, Any]) -> bool:
    """Whether a JSON Schema asks something of a list as a whole."""
    return bool(re.search(r"'(maxItems|contains|prefixItems)': |'minItems': (?![01]\b)", repr(constraints)))


def qualified(attributes: Iterable[Attribute]) -> list[Attribute]:
    """Renames to `node.name` the attributes whose name repeats."""
    listed = list(attributes)
    uses = Counter(attribute.name for attribute in listed)
    return [a.model_copy(update={"name": f"{a.node}.{a.name}"}) if a.node and uses[a.name] > 1 else a for a in listed]


class Standard(BaseModel):
    """One version of a target."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    version: str
    credit: str = ""
    attributes: tuple[Attribute, ...]
    unique: tuple[tuple[str, ...], ...] = ()
    """Sets of attributes in which no two rows may agree. A primary key is one whose attributes are `required`."""
    columns: Literal["any", "own", "all"] = "any"
    """An output may have `any` columns; or only the standard's `own`, in its order; or must have `all` of a node's."""
    tables: tuple[OutputTable, ...] = ()
    """Those that a submission may have, each after those that it links to."""
    only_tables: bool = False
    """Whether every output is a submission, since no flat table can meet the standard."""

    @cached_property
    def by_name(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    @cached_property
    def companions(self) -> dict[str, str]:
        """The attributes that no column is mapped to, each with the one whose column fills it."""
        return {name: attribute.name for attribute in self.attributes for name in attribute.companions}

    def attribute(self, name: str) -> Attribute:
        """The attribute of this name, bare or as `node.name`, in any letter case that leaves no doubt."""
        found = self._named(name)
        if not found:
            raise UnknownName("attribute", name, self.by_name, place=self._title)
        if len(found) > 1:
            raise InputError(f"{self._ambiguity(name, found)} Name one of them.")
        return found[0]

    def for_output(self, filled: Iterable[str]) -> Self:
        """The standard cut down to the columns of an output that fills these attributes, in the output's order."""
        chosen = {attribute.name: attribute for attribute in map(self.attribute, filled)}
        chosen |= {name: self.attribute(name) for attribute in chosen.values() for name in attribute.companions}
        if self.columns != "any":
            whole = {attribute.node for attribute in chosen.values() if self.columns == "all"}
            chosen = {a.name: a for a in self.attributes if a.name in chosen or a.node in whole}
        unique = tuple(key for key in self.unique if chosen.keys() >= set(key))
        flat = {"tables": (), "only_tables": False}
        return self.model_copy(update={"attributes": tuple(chosen.values()), "unique": unique, **flat})

    def has_table_for(self, attribute: Attribute) -> bool:
        own = None if attribute.system else attribute.node
        return any(table.name == own or attribute.name in table.reads for table in self.tables)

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
        if value and current.type == "category" and value not in current.values:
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
        # What a table holds and no attribute defines, such as GDC's `projects.code`, only a default can fill.
        held = (name for table in self.tables for name in table.attributes if name not in self.by_name)
        for attribute in [*self.attributes, *(Attribute(name=name, type="text", system=True) for name in {*held})]:
            qualified = f"{attribute.node}.{attribute.bare_name}" if attribute.node else attribute.name
            for spelling in {attribute.name.casefold(), attribute.bare_name.casefold(), qualified.casefold()}:
                spellings[spelling].append(attribute)
        return dict(spellings)
