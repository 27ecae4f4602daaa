"""The units that a file states: in a header, in a description, or in a column such as `Weight unit`."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.language.words import header_words
from harmolog.primitives.tables.profile import value_counts
from harmolog.primitives.units.units import convertible, listed_unit, same_unit

_CAMEL = re.compile("(?<=[a-z]{2})(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W_]+|%")
_RATIO = re.compile(r"\S* ?/ ?(?:[dmuµμ]?l|mol|min|mm3|hpf|kg|g)", re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[]\s*(?:in )?([^()\[\]]{1,20})[)\]]")
# These are units only in brackets or after "in".
_ALSO_WORDS = frozenset({"a", "in", "min", "second", "sec", "mon", "stone", "foot", "gray", "fraction", "s", "w"})
# After these, a unit tells when or how often, and not what the column holds.
_NOT_THE_UNIT_AFTER = frozenset({"per", "each", "every", "last", "past", "first", "same", "one", "two", "five"})
_UNIT_WORD = re.compile(r"\b(?:unit (?:of )?measure(?:ment)?|unit(?: of| for)?|uom)\b|(?:units?|uom|\bu)$")


def named_units(text: str, like: str, *, prose: bool = False) -> list[str]:
    """The units in the text that measure what `like` does."""
    text = _CAMEL.sub(" ", text[:2000])
    found = [listed_unit(part) for part in _BRACKETED.findall(text)]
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


@dataclass(frozen=True)
class UnitColumn:
    name: str
    spellings: dict[str, str]
    """The unit of each of its cells, in the rows that have a number."""
    unread: bool
    """Whether it also holds something that is no such unit, as a code is not."""

    @property
    def units(self) -> list[str]:
        return list(dict.fromkeys(self.spellings.values()))

    @property
    def in_doubt(self) -> bool:
        return len(self.units) > 1 or self.unread

    def conversion(self, column: str, target: str) -> str:
        """An expression that converts each row from its own unit, and leaves a row with none empty."""
        expression = '""'
        for text, unit in reversed((self.spellings or {"CODE": "UNIT"}).items()):
            expression = f'if([{self.name}] = "{text}", convert([{column}], "{unit}", "{target}"), {expression})'
        return expression


def unit_column(table: pa.Table, column: str, like: str) -> UnitColumn | None:
    """One named after this very column always counts. A vaguer one counts if it holds units that measure `like`."""
    others = [name for name in table.column_names if name != column]
    named = [name for name in others if gives_unit_of(name, column)]
    if named:
        return _read(table, named[0], column, like)
    words = set(header_words(column))
    vague = [name for name in others if (subject := _subject(name)) is not None and words.issuperset(subject)]
    free = (name for name in vague if not any(gives_unit_of(name, other) for other in others))
    return next((found for name in free if (found := _read(table, name, column, like)) and found.units), None)


def _subject(header: str) -> list[str] | None:
    """What the header gives the unit of. None if it speaks of no unit."""
    rest, found = _UNIT_WORD.subn("", " ".join(header_words(header)))
    return rest.split() if found else None


def gives_unit_of(header: str, column: str) -> bool:
    own = "".join(header_words(column))
    # CDISC adds a U, or puts it for the N of a numeric result: AGEU, VSSTRESU.
    coded = header.casefold() in (f"{column}u".casefold(), re.sub("resn$", "resu", column.casefold()))
    return header.casefold() != column.casefold() and (coded or "".join(_subject(header) or "?") == own)


def _read(table: pa.Table, name: str, column: str, like: str) -> UnitColumn | None:
    filled = pc.not_equal(table[column].cast(pa.string()), pa.scalar(""))
    texts = [text for text in value_counts(table[name].filter(filled)) if text.strip() and not is_missing_word(text)]
    read = {text: unit for text in texts if (unit := listed_unit(text)) and convertible(unit, like)}
    return UnitColumn(name, read, len(read) < len(texts)) if texts else None
