"""Cutting a text into words, and the synonyms of words.toml."""

import itertools
import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA

_WORD = re.compile(
    r"""
    \{\w+\} | \d{4}-\d\d(?:-\d\d)?(?![\d-]) | (?<![\w.])-?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?(?![^\W_])
    | [^\W_]+?(?=n't\b) | n't\b | (?<=\w)'(?:[sdm]|ve|re)\b | [^\W_]+ | -> | [<>=!]= | (?<=\w)-(?!\w)
    | [^\w\s,.?!;:()/'"`–—-]
    """,
    re.VERBOSE,
)
_QUOTES = str.maketrans("‘’“”", "''\"\"")


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_QUOTES)


def words_of(text: str) -> list[str]:
    return _WORD.findall(plain(text))


def phrase_of(text: str) -> str:
    """The same for any letter case and punctuation, though `<5` is not `>5`, nor `ER+` `ER-`."""
    return " ".join(words_of(text)).casefold()


def mentions(text: str, name: str) -> bool:
    return f" {phrase_of(name)} " in f" {phrase_of(text)} "


def data_of(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Vocabulary:
    """The tables of words.toml, each by its phrases."""

    terms: dict[str, str]
    """A filler stands for none."""
    amounts: dict[str, str]
    times: dict[str, str]
    aliases: dict[str, str]
    unclear: dict[str, str]
    nouns: set[str]
    forms: set[str]
    unanswerable: dict[str, str]
    order: re.Pattern[str]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(" ".join([*self.terms, *self.amounts, *self.times, *self.aliases]).split())

    def respelled(self, word: str) -> str:
        """The known word that has one letter swapped, more or less. A changed letter often makes another short word."""
        if len(word) < 4 or not word.isalpha() or word in self.words:
            return word
        close = process.extract(word, sorted(self.words), scorer=OSA.distance, score_cutoff=1)
        slips = [
            near
            for near, _, _ in close
            if near[0] == word[0] and (len(near) != len(word) or set(near) == set(word) or len(word) > 7)
        ]
        # As a filler it would drop out of the question: "dose" is not "does".
        meant = {self.terms.get(near): near for near in slips if self.terms.get(near) != "" and len(near) > 3}
        return meant.popitem()[1] if len(meant) == 1 else word


@cache
def vocabulary() -> Vocabulary:
    written = data_of("words.toml")
    written["terms"] = {"": written["fillers"], **written["terms"]}
    terms, amounts, times, aliases, unclear = (
        {phrase: key for key, listed in written[table].items() for phrase in _phrases(listed)}
        for table in ("terms", "amounts", "times", "aliases", "unclear")
    )
    courtesies, orders, compounds = (
        "|".join(_phrases(written[name])) for name in ("courtesies", "orders", "compounds")
    )
    order = re.compile(rf"(?:(?:{courtesies}) )*(?:{orders})\b(?! (?:{compounds})\b)")
    nouns, forms = set(written["nouns"].split()), set(written["forms"].split())
    return Vocabulary(terms, amounts, times, aliases, unclear, nouns, forms, written["unanswerable"], order)


def _phrases(listed: str) -> list[str]:
    choices = ([part.split("|") for part in re.split(r"[()]", phrase)] for phrase in listed.split(","))
    return [" ".join("".join(chosen).split()) for parts in choices for chosen in itertools.product(*parts)]
