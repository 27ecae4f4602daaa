"""Values in two parts, where one explains the other: `0:LIVING`, `G2 Moderately differentiated`, `pT1a (FIGO IA)`."""

import re
from typing import NamedTuple

from harmolog.primitives.matching.data import data_file, word_set
from harmolog.primitives.matching.language.notation import TNM, Notation, read_notation
from harmolog.primitives.matching.language.words import tokens, words

_SPLITS = (
    re.compile(r"([^:=(]+?)\s*(:|(?<![<>])=)\s*(\S.*)", re.DOTALL),
    re.compile(r"(.+?)\s*([(\[])+([^()\[\]]+)[)\]]*"),
    re.compile(r"(.+?)\s+([-–])\s+(\S.*)"),
    re.compile(r"(\d+)([.)])\s+([^\W\d].*)"),
)
_MARK = re.compile(r"[:=(\[]|\s[-–]|\d[.)]")
"""Most texts have none, and trying each split on them is slow."""
_LEGEND = re.compile(r"(?:^|[\s,;|(])(-?\d+|[A-Z])\s*[=:]\s*([^\W\d][^,;|=:()]*?)(?=\s*(?:[,;|)]|\.?$|\s-?\d+\s*[=:]))")
_CODED = re.compile(r"(\d\d?)(?:-|_|, )(?![IVX]+[A-Ca-c]?$)([A-Z][A-Za-z].*)")
_CLASSIFIED = re.compile(r"(C\d\d\.\d|[89]\d{3}/\d) ?[-: ] ?([A-Za-z].*)")
_CATEGORIES = re.compile(r"(?:[TNM](?:\d[a-d]?|[Xx]|is)[ ,]*){1,3}")
_LONGEST = 300


class TwoParts(NamedTuple):
    head: str
    mark: str
    tail: str


def split_in_two(text: str) -> TwoParts | None:
    if len(text) > _LONGEST or not _MARK.search(text):
        return None
    found = next(filter(None, (pattern.fullmatch(text.strip()) for pattern in _SPLITS)), None)
    return TwoParts(*found.groups()) if found else None


def after_code(text: str) -> str | None:
    """The label of a form's numbered choice, as in `1-Male`."""
    return found[2] if (found := _CODED.fullmatch(text.strip())) else None


def after_classification(text: str) -> str | None:
    """The name that follows an ICD-O code, as in `C34.1-Upper lobe, lung`."""
    return found[2] if (found := _CLASSIFIED.fullmatch(text.strip())) else None


def is_definition(text: str) -> bool:
    """Whether the text is a sentence that defines a form's choice. Such a sentence may well list alternatives."""
    return len(words(text)) > 4 and word_set("uncertain").intersection(tokens(text)) <= {"or"}


def abbreviates(short: str, long: str) -> bool:
    """Whether `short` is capitals taken in order from `long`, starting with its first."""
    letters = iter(long.upper())
    plausible = short.isalpha() and short.isupper() and 1 < len(short) < len(long) / 2
    return plausible and long.upper().startswith(short[0]) and all(letter in letters for letter in short)


def level_in(text: str) -> Notation | None:
    """The level that the text states, alone or followed by something that only explains it."""
    if whole := read_notation(text):
        return whole
    split = split_in_two(text)
    if split and (head := read_notation(split.head)) and _explains(split, head):
        return head
    return _repeated_level(text)


def _explains(split: TwoParts, head: Notation) -> bool:
    if head.scale in TNM and split.mark == "(" and split.tail in data_file("notation")["suffixes"]:
        return True
    if (head.scale == "stage" or (head.roman and not head.scale)) and _CATEGORIES.fullmatch(split.tail):
        return True
    if tail := read_notation(split.tail):
        if head.scale in TNM and tail.scale not in TNM:
            return (tail.roman and not split.tail.islower()) or bool(tail.scale)
        return tail.level == head.level and tail.scale in {head.scale, ""} and bool(head.scale)
    prose = words(split.tail)
    levels = any(not word.isalpha() or re.fullmatch("[ivx]+[a-c]?", word) for word in prose)
    certain = word_set("uncertain").isdisjoint(tokens(split.tail))
    return split.mark == ":" and bool(head.scale) and len(prose) > 2 and not levels and certain


def _repeated_level(text: str) -> Notation | None:
    parts = text.split()
    for cut in range(1, min(len(parts), 4)):
        head = read_notation(" ".join(parts[:cut]))
        tail = head and read_notation(" ".join(parts[cut:]))
        if head and tail and tail.scale and head.scale in {tail.scale, ""} and head.level == tail.level:
            return head._replace(scale=tail.scale)
    return None


def read_legend(description: str) -> dict[str, str]:
    """The codes that a column's description explains, as in `1=Male, 2=Female`."""
    pairs = _LEGEND.findall(description[: 10 * _LONGEST])
    legend = dict(pairs)
    return legend if len(legend) == len(pairs) > 1 else {}
