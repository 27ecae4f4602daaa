"""The rules that tell a column's kind, and whether it is categorical.

Only a categorical column's values are ever shown to a language model, so every doubt is settled the other way.
"""

import re
from collections.abc import Mapping
from typing import Literal

from harmolog.primitives.tables import column_words
from harmolog.primitives.tables.column_words import is_missing, word_list

ColumnKind = Literal["empty", "identifier", "number", "date", "category", "text"]

MAX_CATEGORIES = 200
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?$"

_MAX_CODES = 12
_MAX_CODE = 20
_MAX_ANSWERS = 50
_PHRASE_WORDS = 5
_MAX_CATEGORY_LENGTH = 200
_MAX_GRADES = 5
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(?<!\d)(?:(?:1[89]|2[01])\d\d[-/.](?:0[1-9]|1[0-2])(?!\d)(?:[-/.]\d\d?)?|\d{{4}}[-/.]\d\d?[-/.]\d\d?"
    rf"|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?(?!\d)|\d\d?[-/](?:19|20)\d\d(?!\d)"
    rf"|\d\d?(?:st|nd|rd|th)?[-/ ]?{_MONTH}[-/, ]*\d{{2,4}}"
    rf"|\b{_MONTH}[-/ ](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})(?:[T ]\d\d?:[\d:.]+ ?(?:[ap]m|Z|[+-][\d:]+)?)?",
    re.IGNORECASE,
)
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\.?"
)
# A spreadsheet makes `2-Jan` of the grade `1-2`, so one of these does not close its whole column, as a full date does.
SHORT_DATE = re.compile(
    rf"\b{MONTH_NAME}[-/ ]'?\d\d?(?:st|nd|rd|th)?\b|\b\d\d?(?:st|nd|rd|th|\.)?(?:[-/ ]| of ){MONTH_NAME}(?!\w)"
    rf"|\b\d{{4}}[-/ ]{MONTH_NAME}(?:[-/ ]\d\d?)?(?!\w)|\b\d\d?\.? (?:de )?[^\W\d]{{3,}}\.? (?:de )?(?:19|20)\d\d\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[A-Z]{2,4}[-_#]?\d{2,}")
_NUMBER = re.compile(NUMBER, re.ASCII)
_LOOSE_NUMBER = re.compile(
    r"[+-]?(\d{1,3}([, \xa0]\d{3})+(\.\d+)?|\d{1,3}(\.\d{3})+,\d+|\d*[.,]?\d+(e[+-]?\d+)?)", re.I
)
_NUMBERED = re.compile(r"([^\W\d]+[-# ]?)([0-9]{1,9})")
SENTINEL = re.compile(r"-?([5-9])\1*[5-9]")
_SERIAL = re.compile(r"(?=\S*\d{3})[\w.:#-]+|[0-9a-f]{8}[0-9a-f-]*|[A-Za-z]+[-_ #]?0\d+")
_CLINICAL_CODE = re.compile(r"[<>]?\d{1,3}(\.\d+)?(-\d{1,3}(\.\d+)?)?[a-z]{0,5}|(p\.)?[A-Z]\d+[A-Z]")
CONTACT = re.compile(r"\w@\w|https?://|\d{3}[-. )]+\d{2,4}[-. ]\d{4}|\d{6}|\b(?:Dr|Mr|Mrs|Ms|Prof)\.? [A-Z]")
_FULL_NAME = re.compile(r"[A-ZÀ-Ý][^\W\d_]+,?(?:[ '-]+[A-ZÀ-Ý][^\W\d_]*\.?){1,3}")


def judge(name: str, counts: Mapping[str, int], distinct: int, numeric: bool) -> tuple[ColumnKind, bool]:
    """The kind, and whether it is categorical. `counts` are the commonest values other than missing-value words."""
    if not counts:
        return "category", True
    if _share(DATE, counts) + _share(SHORT_DATE, counts) > 0.5 and not numeric:
        return "date", False
    numeric = numeric or _are_numbers_loosely(name, counts)
    if column_words.names_identifier(name) and not _are_plain_categories(counts, numeric):
        return "identifier", False
    if numeric:
        return "number", _are_codes(name, counts) and _may_be_shown(name, counts, distinct)
    if (_are_serials(counts) or _are_numbered(counts)) and not column_words.names_category(name):
        return "identifier", False
    return ("category", True) if _may_be_shown(name, counts, distinct) else ("text", False)


def is_free_text(name: str, kind: ColumnKind, counts: Mapping[str, int]) -> bool:
    """Whether people wrote it in their own words, as the header says or as sentences among its values show."""
    phrases = sum(len(value.split()) >= _PHRASE_WORDS for value in counts)
    return kind == "text" and (column_words.names_free_text(name) or phrases >= len(counts) / 10)


def is_patients_code(value: str) -> bool:
    """`p16` is a protein."""
    found = _NUMBERED.fullmatch(value)
    return found is not None and found[1] != "p" and found[1].strip("-# ").lower() in word_list("patient_prefixes")


def _share(pattern: re.Pattern[str], counts: Mapping[str, int]) -> float:
    return sum(count for value, count in counts.items() if pattern.fullmatch(value.strip())) / sum(counts.values())


def _parts(value: str) -> list[str]:
    """The values in a cell that lists one for each visit or slide, less those that are missing."""
    return [part.strip() for part in re.split("[|;]", value) if not is_missing(part)]


def _are_numbers_loosely(name: str, counts: Mapping[str, int]) -> bool:
    """Numbers with a decimal comma or in lists, or a count whose other rows all give one reason for having none."""
    filled = {value: parts for value in counts if (parts := _parts(value))}
    words = [value for value, parts in filled.items() if not all(map(_LOOSE_NUMBER.fullmatch, parts))]
    if len(words) == 1 and len(filled) > 1 and column_words.names_quantity(name):
        return not any(character.isdigit() for character in words[0])
    return sum(counts[value] for value in words) * 2 < sum(counts[value] for value in filled)


def _are_numbered(counts: Mapping[str, int]) -> bool:
    """P1, P2, P3 and so on, further than any scale of grades or stages goes."""
    found = [match for value in counts if (match := _NUMBERED.fullmatch(value.strip()))]
    longest_scale = _MAX_GRADES if all(map(is_patients_code, counts)) else _MAX_CODES
    if len(found) <= max(longest_scale, 0.9 * len(counts)) or len({match[1] for match in found}) > 1:
        return False
    return max(int(match[2]) for match in found) <= 1.5 * len(found)


def _are_plain_categories(counts: Mapping[str, int], numeric: bool) -> bool:
    """Whether a column named like an identifier (`Case`, `Sample`) holds a few words such as Tumor and Normal."""
    return not numeric and len(counts) <= 3 and _repeats(counts) >= 5 and all(value.isalpha() for value in counts)


def _are_serials(counts: Mapping[str, int]) -> bool:
    return sum(_is_serial(value) for value in counts) > len(counts) / 2


def _is_serial(value: str) -> bool:
    return bool(_SERIAL.fullmatch(value.strip())) and not _CLINICAL_CODE.fullmatch(value.strip())


def _are_codes(name: str, counts: Mapping[str, int]) -> bool:
    numbers = [part for value in counts for part in _parts(value) if _LOOSE_NUMBER.fullmatch(part)]
    return len(counts) <= _MAX_CODES and not column_words.names_date(name) and all(map(_is_code, numbers))


def _is_code(text: str) -> bool:
    if not _NUMBER.fullmatch(text):
        return False
    number = float(text)
    return number.is_integer() and (abs(number) <= _MAX_CODE or bool(SENTINEL.fullmatch(str(int(number)))))


def _may_be_shown(name: str, counts: Mapping[str, int], distinct: int) -> bool:
    if distinct > MAX_CATEGORIES:
        return False
    if distinct <= _MAX_ANSWERS and all(part.lower() in word_list("answers") for v in counts for part in _parts(v)):
        return True
    if column_words.names_personal_text(name):
        return False
    if column_words.names_open_ended(name) and (min(counts.values()) < 5 or _repeats(counts) < 10):
        return False
    if any(len(value) > _MAX_CATEGORY_LENGTH or DATE.search(value) or CONTACT.search(value) for value in counts):
        return False
    if column_words.names_date(name) and any(character.isdigit() for value in counts for character in value):
        return False
    return not _are_names(name, counts) and _are_few_and_repeat(name, counts)


def _are_names(name: str, counts: Mapping[str, int]) -> bool:
    known = sum(not word_list("people").isdisjoint(re.findall(r"[^\W\d_]+", value.lower())) for value in counts)
    if known >= len(counts) / 4:
        return True
    shaped = all(_FULL_NAME.fullmatch(value.strip()) for value in counts)
    return shaped and _repeats(counts) < 3 and not column_words.names_category(name)


def _are_few_and_repeat(name: str, counts: Mapping[str, int]) -> bool:
    phrases = sum(len(value.split()) >= _PHRASE_WORDS for value in counts)
    if column_words.names_category(name) and len(counts) <= 2 * _MAX_CODES and not phrases:
        return True
    if phrases > len(counts) / 3:
        return _repeats(counts) >= 5
    if len(counts) <= _MAX_CODES:
        return sum(counts.values()) >= 1.5 * len(counts)
    return _repeats(counts) >= 3


def _repeats(counts: Mapping[str, int]) -> float:
    """How often a value occurs on average, not counting repeats of the whole table, which make every value recur."""
    rarest = min(counts.values())
    as_rare = sum(count <= rarest + 1 for count in counts.values())
    copies = rarest if len(counts) > 1 and as_rare >= max(2, len(counts) / 2) else 1
    return sum(counts.values()) / copies / len(counts)
