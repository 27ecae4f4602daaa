"""The units that a text names."""

import re

from harmolog.primitives.units.units import convertible, listed_unit, same_unit

_CAMEL = re.compile("(?<=[a-z]{2})(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W_]+|%")
_RATIO = re.compile(r"\S* ?/ ?(?:[dmuµμ]?l|mol|min|mm3|hpf|kg|g)(?:/.+)?", re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[]\s*(?:in )?([^()\[\]]{1,20})[)\]]")
# These are units only in brackets or after "in".
_ALSO_WORDS = frozenset({"a", "in", "min", "second", "sec", "mon", "stone", "st", "foot", "gray", "fraction", "s", "w"})
# These are units as the last word of a header too.
_ENDING_A_HEADER = frozenset({"m", "g", "y", "d", "in", "st"})
# After these, a unit tells when or how often, and not what the column holds.
_NOT_THE_UNIT_AFTER = frozenset({"per", "each", "every", "last", "past", "first", "same", "one", "two", "five"})


def named_units(text: str, like: str, *, prose: bool = False) -> list[str]:
    """The units in the text that measure what `like` does."""
    text = _CAMEL.sub(" ", text[:2000])
    # A row of units under the header makes each a whole description.
    found = [listed_unit(part) for part in (*_BRACKETED.findall(text), *[text] * prose)]
    parts = _WORD.findall(text)
    for at, word in enumerate(parts):
        if _can_be_unit(parts, at, prose):
            found.append(listed_unit(word.lower()))
        if at + 1 < len(parts):
            found.append(listed_unit(f"{word}/{parts[at + 1]}".lower()))
    units = [unit for unit in dict.fromkeys(found) if unit and convertible(unit, like)]
    return [unit for at, unit in enumerate(units) if not any(same_unit(unit, other) for other in units[:at])]


def bracketed_units(text: str) -> list[str]:
    """What the text's brackets give as a unit, whatever it measures and whether or not we know it."""
    parts = (part.strip() for part in _BRACKETED.findall(text[:2000]))
    return [part for part in parts if (listed_unit(part) and len(part) > 1) or part == "%" or _RATIO.fullmatch(part)]


def without_ratios(text: str) -> str:
    """A header without the units such as `(U/L)` in its brackets, whose letters are no words."""
    return _BRACKETED.sub(lambda found: "" if _RATIO.fullmatch(found[1].strip()) else found[0], text)


def _can_be_unit(parts: list[str], at: int, prose: bool) -> bool:
    word = parts[at].lower()
    before, after = parts[at - 1].lower() if at else "", "".join(parts[at + 1 : at + 2]).lower()
    if before == "in":
        return word != "a" and not (word in _ALSO_WORDS and after)
    if before in _NOT_THE_UNIT_AFTER or before.isdigit():
        return False
    if word in _ENDING_A_HEADER:
        return not prose and at > 0 and not after
    if word in _ALSO_WORDS:
        return False
    if word in {"year", "month", "day", "week"} and (prose or after == "of" or after.isdigit()):
        return False
    return len(word) > 1 or word == "%"
