"""What an attribute measures, and which numbers are believable for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.language.headers import wording
from harmolog.primitives.matching.language.words import header_words
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.units.units import canonical_unit, convert_unit, convertible, listed_unit, with_molar_mass


@dataclass(frozen=True)
class Quantity:
    """One entry of quantities.toml, which explains the fields."""

    name: str
    units: Sequence[str] = ()
    names: Sequence[str] = ()
    multiples: Mapping[str, str] = field(default_factory=dict)
    words: Sequence[str] = ()
    possible: Sequence[float] = ()
    typical: Sequence[float] = ()
    known: Sequence[float] = ()
    grows: bool = False
    whole_under: float = 0
    molar_mass: str = ""

    def is_possible(self, number: float, unit: str | None) -> bool:
        return not self.possible or self._within(self.possible, number, unit)

    def is_typical(self, number: float, unit: str) -> bool:
        return bool(self.typical) and self._within(self.typical, number, unit)

    def fits(self, number: float, unit: str) -> bool:
        """Whether some cohort, if not a typical one, has such a median."""
        bounds = self.known or self.typical
        return self._within(bounds, number, unit) if bounds else self.is_possible(number, unit)

    def converting(self, unit: str, own: str) -> str:
        """The unit, with the molar mass if it takes that to convert it to the attribute's own."""
        return unit if convertible(unit, own) else with_molar_mass(unit, self.molar_mass)

    def _within(self, bounds: Sequence[float], number: float, unit: str | None) -> bool:
        if not (unit and self.units):
            return bounds[0] <= number <= bounds[1]
        return bounds[0] <= convert_unit(Fraction(abs(number)), unit, self.units[0]) <= bounds[1]


def quantity_of(attribute: Attribute) -> Quantity:
    own, named = attribute.unit, _by_name().get(_name(attribute.bare_name))
    if not own:
        return named if named and not named.units and not _has_own_scale(attribute, named) else Quantity("number")
    named = named or _by_name().get(_name(attribute.description))
    if named and named.units and _scales_to(with_molar_mass(own, named.molar_mass), named.units[0]):
        return replace(named, units=[named.converting(unit, own) for unit in named.units])
    words = set(header_words(attribute.name))
    for quantity in _quantities():
        fits = quantity.units and not quantity.names and (not quantity.words or words.intersection(quantity.words))
        if fits and _scales_to(own, quantity.units[0]):
            return quantity
    return replace(named, units=(own,)) if named and not named.units else Quantity("measure", (own,))


def source_unit(typed: str, attribute: Attribute) -> str:
    """A typed unit as a decision records it: `mmol/L at 180.16 g/mol`, for glucose that is wanted in mg/dL.

    The attribute's own unit is always one, though nobody else may know it.
    """
    own = attribute.unit or ""
    unit = (listed_unit(own) or own) if typed.strip() == own else canonical_unit(typed)
    if is_other_scale(unit, own):
        raise InputError(f"No factor is known that turns {unit} into {own}. Convert the column with a transform.")
    return quantity_of(attribute).converting(unit, own or unit)


def is_other_scale(unit: str, own: str) -> bool:
    """Whether one is a share and the other a ratio of like amounts. HbA1c of 48 mmol/mol is 6.5%, and not 4.8%."""
    return ("/" in unit) != ("/" in own) and all(convertible(each, "percent") for each in (own, unit))


def _scales_to(unit: str, other: str) -> bool:
    return convertible(unit, other) and not is_other_scale(unit, other)


def _name(text: str) -> frozenset[str]:
    return wording(text).gist - set(data_file("quantities")["idle"])


def _has_own_scale(attribute: Attribute, quantity: Quantity) -> bool:
    """What the standard says of its own attribute outranks what is known of the name."""
    described = not quantity.multiples.keys().isdisjoint(wording(attribute.description).words)
    unusual = attribute.usual is not None and not quantity.is_possible(sum(attribute.usual) / 2, None)
    return described or unusual or attribute.maximum is not None


@cache
def _by_name() -> dict[frozenset[str], Quantity]:
    return {_name(name): quantity for quantity in _quantities() for name in quantity.names}


@cache
def _quantities() -> list[Quantity]:
    return [Quantity(name, **entry) for name, entry in data_file("quantities").items() if name != "idle"]
