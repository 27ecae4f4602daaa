"""Whole values that mean the same, and the words for a missing value."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from harmolog.primitives.matching.values.vocabulary import data_file
from harmolog.primitives.matching.values.words import joined, terms, tokens, words

Closeness = Literal["same", "short", "near"]
_CLOSENESS: tuple[Closeness, ...] = ("same", "short", "near")
OPPOSITE = {"yes": "no", "no": "yes", "positive": "negative", "negative": "positive"}


@dataclass(frozen=True, eq=False)
class Meaning:
    """One entry of meanings.toml, which explains the fields."""

    name: str
    same: Sequence[str]
    short: Sequence[str] = ()
    near: Sequence[str] = ()
    beside: str | None = None
    missing: bool = False
    answer: bool = False


class Sense(NamedTuple):
    meaning: Meaning
    closeness: Closeness


def senses(text: str) -> Sequence[Sense]:
    """What the whole text may mean."""
    return _senses().get(_key(text), ())


def is_missing_word(text: str) -> bool:
    """Whether the text says that there is no value, as `NA`, `[Not Available]` and `UNK` do. `None` does not."""
    return any(sense.meaning.missing for sense in senses(text))


def mentions_missing(text: str) -> bool:
    """Whether the text holds a phrase for a missing value, as `Smoking history not available` does."""
    spaced = f" {' '.join(words(text))} "
    return any(phrase in spaced for phrase in _missing_phrases())


def answer_of(text: str) -> str | None:
    """`yes`, `no`, `positive` or `negative`, where the text only answers what its header asks."""
    return next((sense.meaning.name for sense in senses(text) if sense.meaning.answer), None)


def depends_on_column(text: str) -> bool:
    """Whether the text takes its meaning from its header, as yes, absent, positive, other and a single letter do."""
    parts = tokens(text)
    if len(parts) == 1 and len(parts[0]) == 1:
        return True
    return answer_of(text) is not None or parts[0] in {"other", "others"} or _key(text) in _relative()


def _key(text: str) -> str:
    return joined(terms(text))


@cache
def _relative() -> frozenset[str]:
    return frozenset(map(_key, data_file("words")["relative"]))


@cache
def _meanings() -> list[Meaning]:
    return [Meaning(name, **entry) for name, entry in data_file("meanings").items()]


@cache
def _senses() -> dict[str, list[Sense]]:
    found = defaultdict(list)
    for meaning in _meanings():
        for closeness in _CLOSENESS:
            for key in dict.fromkeys(map(_key, getattr(meaning, closeness))):
                found[key].append(Sense(meaning, closeness))
    return dict(found)


@cache
def _missing_phrases() -> list[str]:
    texts = (text for meaning in _meanings() if meaning.missing for text in (*meaning.same, *meaning.near))
    return [f" {' '.join(words(text))} " for text in texts if len(text) > 5]
