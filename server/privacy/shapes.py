"""The tests of shape. Passing them allows nothing by itself: they catch what is common or well worded, yet personal."""

import re
from collections.abc import Iterator
from itertools import pairwise

from harmolog.primitives.tables.column_kinds import CONTACT, DATE, MONTH_NAME, SENTINEL, SHORT_DATE, is_patients_code
from harmolog.primitives.tables.column_words import header_words, word_list
from harmolog.server.privacy.lexicon import WORD, Lexicon, folded

Span = tuple[int, int]

_TOKEN = re.compile(r"\w(?:[\w.#@+-]*\w)?")
_SERIAL = re.compile(r"\d{3}|[A-Za-z][-_#]?0\d|^[A-Z]{2,4}[-_#]?\d{2,}$|@")
_AMOUNT = re.compile(
    r"\d{1,5}(\.\d\d?)?|\d\d?\.\d+|\d{1,3}(\.\d+)?(-|\.\.)\d{1,3}(\.\d+)?|\d{1,3}[a-z]{1,5}|(p\.)?[A-Z]\d+[A-Z]"
)
_NUMBERS_IN_A_ROW = re.compile(r"\+?\(?\d+(?:[-/.\\ ()]{1,2}\d+){2,}|\b\d{3}[ /]\d{3,}")
_STREET = re.compile(rf"\b(?:{'|'.join(sorted(word_list('streets')))})\b", re.IGNORECASE)
_ADDRESS = re.compile(rf"\b\d+\w?,? (?:[^\W\d]+\.? ){{1,3}}{_STREET.pattern}", re.IGNORECASE)
_MONTH = re.compile(rf"(?<![^\W\d]){MONTH_NAME}(?![^\W\d])", re.IGNORECASE)
_HOUSE = re.compile(r"\d+[a-zA-Z]?,? [A-Z][a-z]+ [A-Z][a-z]+")
_LONG_NUMBER = re.compile(r"(?<![\d.])(?:\d{4,}|0\d+)")
_YEAR = re.compile(r"\D*(?:19|20)\d\d\D*")
_BETWEEN_NAMES = re.compile(r"[.,]? +|[-'_,.]")
_NAME = re.compile(rf"[^\W\d_]+(?:(?:{_BETWEEN_NAMES.pattern})[^\W\d_]+){{0,2}}(?<=\w\w)\.?")
_STAGE = re.compile(r"\d|\b[IVX]+[A-Ca-c]?\b(?!\.)|^[a-z]*[TNM](?:[Xxa]|is)$")


def lookalikes(text: str) -> Iterator[Span]:
    """Where running text holds what looks like a date, an identifier, a contact detail or an address."""
    for pattern in (DATE, SHORT_DATE, CONTACT, _NUMBERS_IN_A_ROW, _ADDRESS):
        yield from (found.span() for found in pattern.finditer(text))
    for token in _TOKEN.finditer(text):
        if _SERIAL.search(token[0]) and not _AMOUNT.fullmatch(token[0]):
            yield token.span()


def names(text: str, lexicon: Lexicon) -> Iterator[Span]:
    """Where two capitalized words stand together. `Clear Cell` does so too, so it takes the lexicon to tell."""
    for first, second in pairwise(WORD.finditer(text)):
        both = first[0], second[0]
        joined = _BETWEEN_NAMES.fullmatch(text[first.end() : second.start()])
        capitalized = all(word.isalpha() and word[0].isupper() for word in both)
        public = (first[0].casefold(), second[0].casefold()) in lexicon.pairs or all(map(lexicon.is_ordinary, both))
        if joined and capitalized and not public:
            yield first.start(), second.end()


def has_form_of_name(value: str) -> bool:
    return _NAME.fullmatch(value.strip()) is not None


def may_be_name(value: str, lexicon: Lexicon) -> bool:
    """Many a category may be one too, so it depends on the column whether this holds a value back."""
    if folded(value) in lexicon.terms or _STAGE.fullmatch(value):
        return False
    words = WORD.findall(value)
    if has_form_of_name(value) and not any(map(lexicon.is_ordinary, words)):
        return True
    alone = len(words) == len(value.split()) == 2
    pairs = (pair for pair in pairwise(words) if all(w.isalpha() and (alone or w.istitle()) for w in pair))
    return not all(lexicon.has_together(*pair) for pair in pairs)


def looks_personal(header: str, value: str, lexicon: Lexicon) -> bool:
    """Whether a cell looks like a date, an identifier, a contact detail, an address, a name or a note on someone."""
    words = WORD.findall(value := value.strip())
    lowered = {word.casefold() for word in words}
    unknown = [word for word in words if not word.isdigit() and not lexicon.knows(word)]
    numbers = [number for number in _LONG_NUMBER.findall(value) if not SENTINEL.fullmatch(number)]
    if any(lookalikes(value)) or any(names(value, lexicon)) or is_patients_code(value):
        return True
    if (numbers and not _YEAR.fullmatch(value)) or _HOUSE.match(value):
        return True
    if re.search(r"\d", value) and _MONTH.search(value):
        return True
    if len(words) > 1 and (_STREET.search(value) or lowered & word_list("narrative")):
        return True
    # Two strange words together may be a name, and one beside a number an address.
    strange = (pair for pair in pairwise(words) if all(word in unknown or word.isdigit() for word in pair))
    if lowered & word_list("people") or any(not "".join(pair).isdigit() for pair in strange):
        return True
    over_people = word_list("roles").issuperset(header_words(header) or [""])
    return over_people and not _STAGE.search(value) and not all(map(lexicon.is_ordinary, words))
