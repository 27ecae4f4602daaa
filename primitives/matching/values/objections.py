"""Reasons to ask about a value that, read alone, would seem clear. They come from its header and its neighbours."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from harmolog.primitives.matching.data import data_file, word_set
from harmolog.primitives.matching.language.meanings import country_named, is_damaged, is_missing_word, regions, senses
from harmolog.primitives.matching.language.notation import scale_in
from harmolog.primitives.matching.language.two_parts import level_in
from harmolog.primitives.matching.language.words import fold, header_words, is_code, is_filler_code, tokens
from harmolog.primitives.matching.results import Candidate
from harmolog.primitives.matching.values.lexicon import Lexicon
from harmolog.primitives.matching.values.retrieve import THRESHOLD
from harmolog.primitives.tables.profile import ColumnProfile

_BOTH_ANSWERS = re.compile(r"\byes (?:or )?no\b|\bno (?:or )?yes\b|\bpositive (?:or )?negative\b|\bno of\b")


def reversing_word(column: ColumnProfile, lexicon: Lexicon) -> str | None:
    """The word, if any, by which the column asks the opposite of what the attribute asks."""
    mine, theirs = _asked(header_words(column.name)), _asked(lexicon.header)
    if mine == theirs:
        return None
    described = word_set("reversing_in_prose").intersection(tokens(column.description)) - theirs
    found = (
        ((mine ^ theirs) & word_set("reversing")) | described | _contraries(mine, theirs) | _contraries(theirs, mine)
    )
    return min(found, default=None)


def _asked(header: Sequence[str]) -> frozenset[str]:
    return frozenset(_BOTH_ANSWERS.sub("", " ".join(header)).split())


def _contraries(mine: frozenset[str], theirs: frozenset[str]) -> frozenset[str]:
    own = mine - theirs
    prefixed = {prefix + word for prefix in word_set("reversing_prefixes") for word in theirs if len(word) > 3}
    paired = {w for one, other in data_file("words")["reversing_pairs"] if (theirs - mine) & set(other) for w in one}
    fused = {word for word in own if re.fullmatch(r"(non|never)\w{4,}|\w{3,}(free|naive)", word)}
    return own & (prefixed | paired | fused)


class Codes:
    """A column's numbers and letters. One that fits by chance is given away by the others that don't."""

    def __init__(self, column: ColumnProfile, lexicon: Lexicon, readings: Mapping[str, Sequence[Candidate]]) -> None:
        self._header = header_words(column.name)
        self._lexicon = lexicon
        self._texts = [text for text in readings if not is_missing_word(text)]
        self._strays = [t for t in self._texts if all(found.score < THRESHOLD for found in readings[t])]

    def objection(self, text: str, target: str) -> str | None:
        wording = self._lexicon.wording(target)
        if self._lexicon.lists_countries and (region := self._fellow_region(text)):
            return f"the column also has '{region}', so this may be the state or province of that name"
        if tokens(text) == tokens(wording):
            return self._other_numbering() if is_code(text) else None
        if _letter_code(text) == 2 and self._lexicon.lists_countries and not self._about_countries(text):
            return "two letters may stand for a state as well as a country"
        if is_code(text) and tokens(text) != (wording.replace("/", ""),):
            certain = self._shares_codes() if tokens(text) == tokens(target) else self._numbers_are_levels
            return None if certain else "a bare code means nothing outside its study"
        if (length := _letter_code(text)) and not level_in(text) and (stray := self._stray_letters.get(length)):
            known = length > 1 and not self._lexicon.lists_countries
            return None if known else f"the column also has '{stray}', so its letters may be another code"
        return None

    @cached_property
    def _stray_letters(self) -> dict[int, str]:
        """`B` beside `L` and `R` is none, since it is known as a letter of the same code."""
        unknown = (
            text for text in self._strays if not any(self._lexicon.meaning(s.meaning.name) for s in senses(text))
        )
        return {_letter_code(text): text for text in unknown if text.strip().upper() not in {"U", "O", "X"}}

    def _fellow_region(self, text: str) -> str | None:
        """A region of another country, of which the text names a region too: `Texas`, beside `Georgia`."""
        countries = regions().get(fold(text), set()) - {country_named(text)} if self._strays else set()
        return next((stray for stray in self._strays if countries.intersection(regions().get(fold(stray), ()))), None)

    @cached_property
    def _stray_numbers(self) -> list[str]:
        return [text for text in self._strays if is_code(text) and not is_filler_code(text)]

    def _other_numbering(self) -> str | None:
        few = len(self._lexicon.values) - len(self._lexicon.missing_values) <= 3
        if few and self._stray_numbers:
            return f"the column also has '{self._stray_numbers[0]}', so it may number its answers differently"
        return None

    def _about_countries(self, text: str) -> bool:
        return any(word.startswith(("countr", "nation")) for word in self._header) or bool(country_named(text))

    def _shares_codes(self) -> bool:
        return self._header == self._lexicon.header and not self._stray_numbers

    @cached_property
    def _numbers_are_levels(self) -> bool:
        """Whether `2` is level 2: other values read `2b`, or a column headed `grade` counts from 1 along the scale."""
        if self._stray_numbers or any(map(is_damaged, self._strays)):
            return False
        if any(re.fullmatch(r"\d[a-e]\d?", text.strip().lower()) for text in set(self._texts) - set(self._strays)):
            return True
        numbers = {tokens(text)[0] for text in self._texts if is_code(text)}
        scales = {notation.scale for listed in self._lexicon.levels.values() for notation, _ in listed}
        scale = scale_in(self._header)
        scale = "pattern" if scale == "grade" and "gleason" in self._header else scale
        named = scale in scales & {"stage", "grade", "group", "pattern"}
        return named and len(numbers) > 2 and "0" not in numbers


def _letter_code(text: str) -> int:
    """The length of a code of up to three letters, or 0."""
    code = text.strip()
    return len(code) if code.isalpha() and (len(code) == 1 or (len(code) <= 3 and code.isupper())) else 0
