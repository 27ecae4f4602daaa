"""Headers and attribute names as words, with abbreviations spelled out and synonyms read as one."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.language.unit_words import without_ratios

Words = tuple[str, ...]

MAX_CHARACTERS = 300
_LONGEST_PHRASE = 3
_WEAK_WEIGHT = 0.25
_REPEAT_MARK = re.compile(r" \(\d+\)$")
_LEGEND = re.compile(
    r"(?<=\w)[\s_:,(\[-]+(?:-?\d+|[A-Z]) ?[=:] ?[^\W\d].*[\s,;|/](?:-?\d+|[A-Z]) ?[=:][^()\[\]]*[)\]]?$"
)
_CAMEL_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z][a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z](?!seq)[a-z]{3})")
# Signs tell headers apart: `C>A` from `A>C`, `CD4+` from `CD4`, `age<50` from `age>50`.
_WORD = re.compile(r"[<>≤≥]?=?[^\W_]+(?:>[^\W_]+)?(?:\+|-(?![^\s_)]))?")


@dataclass(frozen=True)
class Ambiguity:
    means: Words
    near: frozenset[str]
    otherwise: Words


@dataclass(frozen=True)
class Vocabulary:
    """The contents of headers.toml, which explains each list."""

    ignored: frozenset[str]
    weak: frozenset[str]
    vague: frozenset[str]
    coding: frozenset[str]
    ordering: frozenset[str]
    units: frozenset[str]
    time_units: frozenset[str]
    reversing: frozenset[str]
    shifting: frozenset[str]
    computed: frozenset[str]
    harmless: frozenset[str]
    sections: frozenset[str]
    tumors: frozenset[str]
    answering: frozenset[str]
    joining: frozenset[str]
    contrasts: tuple[frozenset[str], ...]
    ambiguous: dict[str, Ambiguity]
    synonyms: dict[Words, Words]


@dataclass(frozen=True)
class Wording:
    """A text as the matcher reads it."""

    text: str
    tokens: Words
    """The text's own words, in lower case and in the singular."""
    words: Words
    """What they mean, once each, without units and empty words."""
    units: frozenset[str]

    @cached_property
    def gist(self) -> frozenset[str]:
        """The words that two names of one thing must share."""
        strong = frozenset(self.words) - vocabulary().weak
        return frozenset(self.words) if strong <= vocabulary().vague or "id" in strong else strong


@cache
def vocabulary() -> Vocabulary:
    data = data_file("headers")
    lists = {name: frozenset(_tokens(text, limit=None)) for name, text in data.items() if isinstance(text, str)}
    return Vocabulary(
        **lists,
        contrasts=tuple(frozenset(_tokens(group)) for group in data["contrasts"]),
        ambiguous={
            word: Ambiguity(_tokens(entry["means"]), frozenset(_tokens(entry["near"])), _tokens(entry["otherwise"]))
            for word, entry in data["ambiguous"].items()
        },
        synonyms={
            _tokens(other): _tokens(used) for used, others in data["synonyms"].items() for other in others.split(",")
        },
    )


@lru_cache(maxsize=50_000)
def wording(text: str) -> Wording:
    known = vocabulary()
    tokens = _tokens(without_legend(_REPEAT_MARK.sub("", text)))
    words = list(_disambiguated(list(_spelled_out(tokens))))
    units = known.units | known.time_units if "age" in words else known.units
    bare = without_ratios(text)
    named = words if bare == text else wording(bare).words
    meant = [word for word in named if word not in known.ignored and word not in units] or words
    return Wording(
        text, tokens, tuple(dict.fromkeys(meant)), units.intersection(words) | known.time_units.intersection(tokens)
    )


def without_legend(header: str) -> str:
    """What ends `Sex (1=male, 2=female)` explains the values, and is no part of the name."""
    return _LEGEND.sub("", header[:MAX_CHARACTERS])


def importance(word: str) -> float:
    known = vocabulary()
    return _WEAK_WEIGHT if word in known.weak or word in known.reversing else 1


def phrases_of(text: str) -> list[Wording]:
    """A sentence in parts: each mark of punctuation ends one, and so does each word that starts a remark."""
    joining = "|".join(sorted(vocabulary().joining))
    parts = re.split(rf"[,;:()\[\]]|\b(?:{joining})\b", text[:MAX_CHARACTERS], flags=re.IGNORECASE)
    return [wording(part) for part in parts if part.strip()]


def _tokens(text: str, limit: int | None = MAX_CHARACTERS) -> Words:
    spaced = _CAMEL_JOINT.sub(" ", text[:limit]).replace("%", " percent ").replace("#", " number ")
    if not spaced.isascii():
        spaced = "".join(each for each in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(each))
    return tuple(_singular(word) for word in _WORD.findall(spaced.casefold()))


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is", "as", "os", "fs", "ps")):
        return word[:-1]
    return word


def _spelled_out(tokens: Words) -> Iterator[str]:
    synonyms, start = vocabulary().synonyms, 0
    while start < len(tokens):
        phrases = (tokens[start : start + length] for length in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((phrase for phrase in phrases if phrase in synonyms), tokens[start : start + 1])
        yield from synonyms.get(phrase, phrase)
        start += len(phrase)


def _disambiguated(words: Sequence[str]) -> Iterator[str]:
    for word in words:
        if (ambiguity := vocabulary().ambiguous.get(word)) is None:
            yield word
        elif len(words) == 1 or (ambiguity.near.intersection(words) and "size" not in words):
            yield from ambiguity.means
        else:
            yield from ambiguity.otherwise
