"""The units that a header or a description names."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from harmolog.primitives.units.units import convertible, same_unit

_CAMEL = re.compile("(?<=[a-z]{2})(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W_]+|%")
_BRACKETED = re.compile(r"[(\[]\s*(?:in )?([^()\[\]]{1,20})[)\]]")
# These are units only in brackets or after "in".
_ALSO_WORDS = frozenset({"a", "in", "min", "second", "sec", "mon", "stone", "foot", "gray", "fraction", "s", "w"})
# After these, a unit tells when or how often, and not what the column holds.
_NOT_THE_UNIT_AFTER = frozenset({"per", "each", "every", "last", "past", "first", "same", "one", "two", "five"})


def listed_unit(text: str) -> str | None:
    """The name of the common unit spelled so. Rarer ones are not sought: pint reads almost any word as a unit."""
    spelling = text.strip().rstrip(".").replace("µ", "u").replace("μ", "u")
    return _spellings().get(spelling) or _spellings().get(spelling.lower())


@cache
def _spellings() -> dict[str, str]:
    groups = tomllib.loads((files("harmolog.primitives.units") / "units.toml").read_text(encoding="utf-8"))
    units = (unit for group in groups.values() for unit in group.items())
    return {text: name for name, facts in units for text in (name, name.lower(), *facts.get("spellings", ()))}


def named_units(text: str, like: str, *, prose: bool = False) -> list[str]:
    """The units in the text that measure what `like` does."""
    text = _CAMEL.sub(" ", text[:2000])
    found = [listed_unit(part) for part in _BRACKETED.findall(text)]
    parts = _WORD.findall(text)
    for at, word in enumerate(parts):
        if _can_be_unit(parts, at, prose):
            found += [listed_unit(word.lower()), listed_unit("/".join(parts[at : at + 2]).lower())]
    units = [unit for unit in dict.fromkeys(found) if unit and convertible(unit, like)]
    return [unit for at, unit in enumerate(units) if not any(same_unit(unit, other) for other in units[:at])]


def _can_be_unit(parts: list[str], at: int, prose: bool) -> bool:
    word = parts[at].lower()
    before, after = parts[at - 1].lower() if at else "", "".join(parts[at + 1 : at + 2]).lower()
    if before == "in":
        return word != "a" and not (word in _ALSO_WORDS and after)
    if before in _NOT_THE_UNIT_AFTER or before.isdigit() or word in _ALSO_WORDS:
        return False
    if word in {"year", "month", "day", "week"} and (prose or after == "of" or after.isdigit()):
        return False
    return len(word) > 1 or word == "%" or (not prose and at > 0 and not after and word in {"m", "g", "y", "d"})
