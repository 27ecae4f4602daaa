"""The units that a file states: in a header, in a description, or in a column such as `Weight unit`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.matching.language.headers import wording
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.language.unit_words import bracketed_units, named_units
from harmolog.primitives.matching.language.words import fold, header_words
from harmolog.primitives.matching.numbers.quantities import Quantity
from harmolog.primitives.tables.buffers import text_bytes, text_scalar
from harmolog.primitives.tables.counts import commonest, counts_of, summed
from harmolog.primitives.tables.parts import parts_of, texts_of
from harmolog.primitives.units.units import convertible, listed_unit, with_molar_mass

_UNIT_WORD = re.compile(r"\b(?:unit (?:of )?measure(?:ment)?|unit(?: of| for)?|uom)\b|(?:units?|uom|\bu)$")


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


def stated_units(places: Mapping[str, str], quantity: Quantity, own: str) -> dict[str, str]:
    """Each unit that the texts give for the column, with the place that gives it."""
    stated: dict[str, str] = {}
    for place, text in places.items():
        # Any molar mass will do to find concentrations of both kinds.
        units = named_units(text, with_molar_mass(own, "1"), prose=place == "description")
        if not units and place != "group header":
            units = [own if fold(unit) == fold(own) else unit for unit in bracketed_units(text)]
        stated |= dict.fromkeys((quantity.converting(unit, own) for unit in units), place)
    return stated


def unit_column(table: pa.Table, column: str, like: str) -> UnitColumn | None:
    """One named after this very column always counts. A vaguer one counts if it holds units that measure `like`.

    One that only shares a word with it, as `age_type` does, counts if it holds nothing else.
    """
    others = [name for name in table.column_names if name != column]
    named = [name for name in others if gives_unit_of(name, column)]
    if named:
        return _read(table, named[0], column, like)
    words = set(header_words(column))
    vague = [name for name in others if (subject := _subject(name)) is not None and words.issuperset(subject)]
    akin = [name for name in others if wording(name).gist & wording(column).gist]
    free = (name for name in (*vague, *akin) if not any(gives_unit_of(name, other) for other in others))
    read = (
        found for name in free if _has_unit(table, name) and (found := _read(table, name, column, like)) and found.units
    )
    return next((found for found in read if found.name in vague or not found.unread), None)


def _subject(header: str) -> list[str] | None:
    """What the header gives the unit of. None if it speaks of no unit."""
    rest, found = _UNIT_WORD.subn("", " ".join(header_words(header)))
    return rest.split() if found else None


def gives_unit_of(header: str, column: str) -> bool:
    own = "".join(header_words(column))
    # CDISC adds a U, or puts it for the N of a numeric result: AGEU, VSSTRESU.
    coded = header.casefold() in (f"{column}u".casefold(), re.sub("resn$", "resu", column.casefold()))
    return header.casefold() != column.casefold() and (coded or "".join(_subject(header) or "?") == own)


def _has_unit(table: pa.Table, name: str) -> bool:
    """A quick look, which spares reading the two columns side by side."""
    words = (pc.unique(texts) for texts in texts_of(table, name) if text_bytes(texts).translate(None, b"0123456789.-"))
    return any(listed_unit(text) for texts in words for text in texts.to_pylist())


def _read(table: pa.Table, name: str, column: str, like: str) -> UnitColumn | None:
    beside = (part.filter(pc.not_equal(part[1], text_scalar(""))) for part in parts_of(table, [name, column]))
    found = commonest(summed(counts_of(part, name) for part in beside))
    texts = [text for text in found if text.strip() and not is_missing_word(text)]
    read = {text: unit for text in texts if (unit := listed_unit(text)) and convertible(unit, like)}
    return UnitColumn(name, read, len(read) < len(texts)) if texts else None
