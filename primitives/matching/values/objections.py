"""Reasons to ask about a value that, read alone, would seem clear. They come from its header and its neighbours."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from harmolog.primitives.matching.context import TableContext, organs_in
from harmolog.primitives.matching.data import word_set
from harmolog.primitives.matching.language.headers import without_legend
from harmolog.primitives.matching.language.meanings import (
    country_named,
    is_ambiguous,
    is_damaged,
    is_missing_word,
    regions,
    senses,
)
from harmolog.primitives.matching.language.notation import scale_in
from harmolog.primitives.matching.language.two_parts import level_in, read_legend
from harmolog.primitives.matching.language.words import fold, header_words, is_code, is_filler_code, terms, tokens
from harmolog.primitives.matching.results import Candidate
from harmolog.primitives.matching.values.lexicon import SHORT_LIST, Lexicon
from harmolog.primitives.matching.values.retrieve import THRESHOLD
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

BARE_CODE = "a bare code means nothing outside its study"

_LARGEST_CODE = 12
_FEW_ANSWERS = 3
_BOTH_ANSWERS = re.compile(r"\byes (?:or )?no\b|\bno (?:or )?yes\b|\bpositive (?:or )?negative\b|\bno of\b")


def reversing_word(column: ColumnProfile, attribute: Attribute) -> str | None:
    """The word, if any, by which the column asks the opposite of what the attribute asks."""
    mine, theirs = (
        set(_BOTH_ANSWERS.sub("", " ".join(header_words(without_legend(each.name)))).split())
        for each in (column, attribute)
    )
    answers = tokens(" ".join([attribute.description, *read_legend(column.description).values()]))
    described = word_set("reversing_in_prose").intersection(tokens(column.description)).difference(theirs, answers)
    return min((mine ^ theirs) & word_set("reversing") | described, default=None)


def other_expansion(text: str, target: str, lexicon: Lexicon, context: TableContext) -> str | None:
    """How an abbreviation may stand for another term than the target. The table's organ can tell them apart."""
    wording = lexicon.wording(target)
    if not is_ambiguous(text) or terms(text) == (fold(wording),) or len(lexicon.values) <= SHORT_LIST:
        return None
    if lexicon.lists_countries or level_in(text) or organs_in(wording).intersection(context.organs):
        return None
    others = (
        value for value in lexicon.initials.get(fold(text), ()) if terms(lexicon.wording(value)) != terms(wording)
    )
    return next((f"it may also stand for '{other}'" for other in others), None)


class Codes:
    """A column's numbers and letters. One that fits by chance is given away by the others that don't."""

    def __init__(
        self,
        column: ColumnProfile,
        lexicon: Lexicon,
        readings: Mapping[str, Sequence[Candidate]],
        *,
        asks_the_same: bool,
    ) -> None:
        self._asks_the_same = asks_the_same
        self._header = header_words(column.name)
        self._lexicon = lexicon
        self._texts = [text for text in readings if not is_missing_word(text)]
        self._strays = [t for t in self._texts if all(found.score < THRESHOLD for found in readings[t])]

    def objection(self, text: str, target: str) -> str | None:
        wording = self._lexicon.wording(target)
        if self._lexicon.lists_countries and (region := self._fellow_region(text)):
            return f"the column also has '{region}', so this may be the state or province of that name"
        if tokens(text) == tokens(wording):
            return self._other_numbering(text) if is_code(text) else None
        if _letter_code(text) == 2 and self._lexicon.lists_countries and not self._about_countries(text):
            return "two letters may stand for a state as well as a country"
        if is_code(text) and tokens(text) != (wording.replace("/", ""),):
            return None if self._numbers_are_levels and tokens(text) != tokens(target) else BARE_CODE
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
    def stray_numbers(self) -> list[str]:
        return [text for text in self._strays if is_code(text) and not is_filler_code(text)]

    def _other_numbering(self, text: str) -> str | None:
        """That the target has the same number says nothing, unless both count on one scale."""
        among_levels = any(level_in(each) for each in self._texts if not is_code(each) and each not in self._strays)
        if abs(float(text)) > _LARGEST_CODE or among_levels:
            return None
        listed = {tokens(each) for each in self._lexicon.values if is_code(each) and not is_filler_code(each)}
        unused = listed.difference(map(tokens, self._texts))
        few = len(self._lexicon.values) - len(self._lexicon.missing_values) <= _FEW_ANSWERS
        # A scale that starts at 1 where the target's starts at 0 runs past its end and leaves its start unused.
        if self.stray_numbers and (few or ("0",) in unused):
            return f"the column also has '{self.stray_numbers[0]}', so it may number its answers differently"
        return None if self._asks_the_same and not (few and unused) else BARE_CODE

    def _about_countries(self, text: str) -> bool:
        return any(word.startswith(("countr", "nation")) for word in self._header) or bool(country_named(text))

    @cached_property
    def _numbers_are_levels(self) -> bool:
        """Whether `2` is level 2: other values read `2b`, or a column headed `grade` counts from 1 along the scale."""
        if self.stray_numbers or any(map(is_damaged, self._strays)):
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
