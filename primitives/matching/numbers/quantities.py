"""What an attribute measures, and which numbers are believable for it."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from importlib.resources import files

from harmolog.primitives.matching.values.words import header_words
from harmolog.primitives.quantities.units import convert_unit, convertible
from harmolog.primitives.standards.standard import Attribute


@dataclass(frozen=True)
class Quantity:
    """One entry of quantities.toml, which explains the fields."""

    name: str
    units: Sequence[str]
    words: Sequence[str] = ()
    possible: Sequence[float] = ()
    typical: Sequence[float] = ()

    def is_possible(self, number: float, unit: str) -> bool:
        return not self.possible or self._within(self.possible, number, unit)

    def is_typical(self, number: float, unit: str) -> bool:
        return bool(self.typical) and self._within(self.typical, number, unit)

    def _within(self, bounds: Sequence[float], number: float, unit: str) -> bool:
        return bounds[0] <= convert_unit(Fraction(abs(number)), unit, self.units[0]) <= bounds[1]


def quantity_of(attribute: Attribute) -> Quantity:
    if not attribute.unit:
        return Quantity("number", ())
    named = set(header_words(attribute.name))
    for quantity in _quantities():
        if (not quantity.words or named.intersection(quantity.words)) and convertible(
            attribute.unit, quantity.units[0]
        ):
            return quantity
    return Quantity("measure", (attribute.unit,))


@cache
def _quantities() -> list[Quantity]:
    entries = tomllib.loads((files(__package__) / "quantities.toml").read_text(encoding="utf-8"))
    return [Quantity(name, **entry) for name, entry in entries.items()]
