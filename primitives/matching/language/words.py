"""Ever looser forms of a text. Signs, digits, comparison marks and negations survive in all of them."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal

from harmolog.primitives.matching.data import data_file, preferred, word_set

Words = tuple[str, ...]
Form = Literal["folded", "tokens", "joined", "unordered", "meaning"]
Key = tuple[Form, str]

_REMEMBERED = 1 << 16
_LONGEST = 300
_MARKS = str.maketrans(
    {"≤": "<=", "≥": ">=", "≠": "!=", "’": "'", "\u200b": "", "\ufeff": ""} | dict.fromkeys("‐‑‒–—−", "-")
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_TOKEN = re.compile(
    r"""(?:(?<!\w)\.)?\d+(?:[.,:]\d+)*     # a number, with what stands between its digits
      | [^\W\d_]+ | [<>]=
      | (?<=\d)\s*-\s*(?=\d)               # a range
      | (?<![^\W_])-(?=\.?\d)              # a minus
      | (?<=[\w(])-(?![^\W_]) | -(?=-*$)   # a sign, as in ER-
      | [^\w\s.,;:()\[\]{}"'`-]""",
    re.VERBOSE,
)
_PARTED_LEVEL = re.compile(r"\b((?:[a-z]{0,5}\d|[ivx]+) ?[a-e]) ?[-.,:;(\[] ?(?=\d|[ivx]+\b)")
_POSSESSIVE = re.compile(r"(?<=\w{3})'s\b")
_NEGATION = re.compile(r"\b(?:non|not) (?=\w)")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_CODE = re.compile(r"[+-]?\d+(\.\d+)?")
_FILLER_CODE = re.compile(r"-\d+|9+|9+[78]|88+|77+")
_NUMERAL = re.compile("[ivx]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)")


def fold(text: str) -> str:
    """The text without its case and spacing."""
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_MARKS)
    return " ".join(plain.casefold().split())


def is_code(text: str) -> bool:
    """Whether the text is only a number."""
    return _CODE.fullmatch(text.strip()) is not None


def is_filler_code(text: str) -> bool:
    """Whether the text is a number such as 9 or -1, which forms keep for a missing answer."""
    return _FILLER_CODE.fullmatch(text.strip()) is not None


@lru_cache(_REMEMBERED)
def tokens(text: str) -> Words:
    """The words, numbers and marks of the text, without accents and separators."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", fold(text)))
    if whole := _WHOLE_NUMBER.fullmatch(plain):
        plain = whole[1]
    # The sign in `T1a(2)` or `T1b-2` stays as a mark, since without it the text would be another level.
    plain = _PARTED_LEVEL.sub(r"\1~", plain)
    return tuple(token.strip() for token in _TOKEN.findall(_POSSESSIVE.sub("", plain))) or (plain,)


def header_words(name: str) -> Words:
    return words(_CAMEL.sub(" ", name))


@lru_cache(_REMEMBERED)
def words(text: str) -> Words:
    """The tokens in one spelling and the singular, with set phrases in their preferred form."""
    spelled = " ".join(map(_american, tokens(text)))
    phrased = _phrases().sub(lambda found: preferred("words", "phrases")[found[0]], spelled)
    return tuple(map(_singular, phrased.split()))


@lru_cache(_REMEMBERED)
def terms(text: str) -> Words:
    """The words that count, with `non` or `not` joined to the word that it reverses."""
    kept = " ".join(word for word in words(text) if word not in word_set("fillers"))
    return tuple(_NEGATION.sub("non", kept).split())


def keys_of(text: str) -> Iterator[Key]:
    """The forms of a text, strictest first."""
    yield "folded", fold(text)
    yield "tokens", " ".join(tokens(text))
    if counted := terms(text):
        yield "joined", joined(counted)
        yield "joined", joined(tokens(text))
        yield "unordered", _unordered(counted)


def joined(parts: Words) -> str:
    """One key for `nasal cavity` and `nasalcavity`, but not for `I II` and `III`."""
    plain = all(part.isalpha() and len(part) > 1 and not _NUMERAL.fullmatch(part) for part in parts)
    return ("" if plain else " ").join(parts)


def _unordered(parts: Words) -> str:
    """One key for the words in any order, unless their order could carry meaning."""
    marked = sum(map(is_marked, parts))
    ordered = marked > 1 or not word_set("relations").isdisjoint(parts)
    return " ".join(parts if ordered else sorted(parts))


def is_marked(word: str) -> bool:
    """Whether the word is one of the small ones that tell siblings apart."""
    return len(word) == 1 or not word.isalpha() or word in _contrasting()


@cache
def _contrasting() -> frozenset[str]:
    return word_set("negations").union(*data_file("words")["opposites"]) - {"carcinoma", "adenocarcinoma"}


@cache
def _phrases() -> re.Pattern[str]:
    variants = sorted(preferred("words", "phrases"), key=len, reverse=True)
    return re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, variants))})(?!\S)")


@lru_cache(_REMEMBERED)
def _american(word: str) -> str:
    for british, american in data_file("words")["spellings"].items():
        word = word.replace(british, american)
    return word


def _singular(word: str) -> str:
    plural = len(word) > 4 and word.endswith("s") and not word.endswith(("ss", "us", "is", "as", "ces"))
    return word[:-1] if plural else word


@lru_cache(_REMEMBERED)
def content(text: str) -> Words:
    """The terms once each, with close words read as one. Good for likeness, and too loose to accept anything."""
    related = preferred("words", "related")
    return tuple(dict.fromkeys(related.get(word, word) for word in terms(text[:_LONGEST])))


@lru_cache(_REMEMBERED)
def opposites(word: str) -> frozenset[str]:
    return frozenset(other for row in data_file("words")["opposites"] if word in row for other in row) - {word}
