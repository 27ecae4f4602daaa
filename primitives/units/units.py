"""Units of measure. The common clinical ones come from `units.toml`, so that the usual run never imports pint.

A concentration may carry its substance's molar mass, as `mmol/L at 180.16 g/mol` does. It then converts between mass
and molar units, by a factor that its text alone fixes.
"""

import re
import tomllib
import unicodedata
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from harmolog.primitives.errors import InputError, UnknownName

# Pint evaluates arithmetic, so it is shown only names with small powers.
_TERM = r"[^\W\d]{1,30}(?:(?:\^|\*\*)-?[0-9])?"
_PRODUCT = re.compile(rf"(?:1 ?/ ?)?{_TERM}(?:(?: ?[*/] ?| ){_TERM}){{0,4}}")
_POWER_OF_TEN = re.compile(r"^[x×*]? ?10[*eE]?(?=\^?[0-9])")
_CONCENTRATIONS = {"mass_per_volume", "amount_per_volume"}
_MOLAR_MASS = re.compile(r"(.+) at ((?=[0.]*[1-9])[0-9]{1,9}(?:\.[0-9]{1,9})?) ?g/mol")


@dataclass(frozen=True)
class _Unit:
    name: str
    measures: str
    size: Fraction
    zero: Fraction = Fraction(0)
    molar_mass: Fraction | None = None


def canonical_unit(text: str) -> str:
    """The one name of a common unit, such as `years` for `yrs`. A rarer one is checked and keeps its spelling."""
    listed = _listed(text)
    if listed:
        return listed.name
    _pint_unit(text)
    return _tidy(text)


def listed_unit(text: str) -> str | None:
    """The name of the common unit spelled so. Rarer ones are not sought: pint reads almost any word as a unit."""
    return listed.name if (listed := _listed(text)) else None


def units_like(unit: str) -> list[str]:
    """This unit, and the common ones that measure the same."""
    measures = listed.measures if (listed := _listed(unit)) else None
    return list(dict.fromkeys([unit, *(each.name for each in _table().values() if each.measures == measures)]))


def with_molar_mass(unit: str, molar_mass: str) -> str:
    """A concentration with this molar mass. Any other unit, or one that has its mass, is left as it is."""
    return listed_unit(f"{unit} at {molar_mass} g/mol") or unit


def convertible(a: str, b: str) -> bool:
    """Whether both measure the same thing. A unit that nobody knows converts only to itself."""
    try:
        _line(a, b)
    except InputError:
        return False
    return True


def same_unit(a: str, b: str) -> bool:
    return convertible(a, b) and _line(a, b) == (Fraction(1), Fraction(0))


def is_time(unit: str) -> bool:
    listed = _listed(unit)
    return listed.measures == "time" if listed else convertible(unit, "days")


def convert_unit(number: Fraction, source: str, target: str) -> Fraction:
    slope, offset = _line(source, target)
    return number * slope + offset


@lru_cache(maxsize=256)
def _line(source: str, target: str) -> tuple[Fraction, Fraction]:
    """The slope and the offset that turn one unit into the other."""
    if source.strip() == target.strip():
        return Fraction(1), Fraction(0)
    a, b = _listed(source), _listed(target)
    if not (a and b):
        return _pint_line(source, target)
    if a.measures == b.measures:
        return a.size / b.size, (a.zero - b.zero) / b.size
    molar_mass = a.molar_mass or b.molar_mass
    if not molar_mass or {a.measures, b.measures} != _CONCENTRATIONS:
        raise _mismatch(source, target)
    grams_in_a_millimole = molar_mass / 1000
    factor = grams_in_a_millimole if a.measures == "amount_per_volume" else 1 / grams_in_a_millimole
    return a.size * factor / b.size, Fraction(0)


def _mismatch(source: str, target: str) -> InputError:
    return InputError(f"{source!r} cannot be converted to {target!r}: they measure different things.")


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("μ", "u").split()).rstrip(".")


def _listed(text: str) -> _Unit | None:
    spelling = _POWER_OF_TEN.sub("10", _tidy(text)).replace("^", "").replace(" / ", "/")
    if found := _MOLAR_MASS.fullmatch(spelling):
        unit = _listed(found[1])
        if not unit or unit.molar_mass or unit.measures not in _CONCENTRATIONS:
            return None
        return replace(unit, name=f"{unit.name} at {found[2]} g/mol", molar_mass=Fraction(found[2]))
    return _table().get(spelling) or _table().get(spelling.lower())


@cache
def _table() -> dict[str, _Unit]:
    table: dict[str, _Unit] = {}
    for measures, units in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items():
        for name, facts in units.items():
            unit = _Unit(name, measures, Fraction(facts["size"]), Fraction(facts.get("zero", 0)))
            table.update(dict.fromkeys([name, name.lower(), *facts.get("spellings", ())], unit))
    return table


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)


def _pint_unit(text: str) -> Any:
    import pint

    listed = _listed(text)
    spelling = re.sub(r"(?<=[a-z])([23])\b", r"^\1", listed.name if listed else _tidy(text))
    try:
        if _PRODUCT.fullmatch(spelling):
            return _registry().parse_units(spelling)
    except (pint.PintError, ValueError, TypeError):
        pass
    raise UnknownName("unit", text, dict.fromkeys(unit.name for unit in _table().values()))


def _pint_line(source: str, target: str) -> tuple[Fraction, Fraction]:
    a, b = _pint_unit(source), _pint_unit(target)
    try:
        zero, one, two = (Fraction(_registry().convert(Fraction(n), a, b)) for n in range(3))
    except (TypeError, ValueError, ArithmeticError):
        raise _mismatch(source, target) from None
    if two - one != one - zero:
        raise _mismatch(source, target)
    return one - zero, zero
