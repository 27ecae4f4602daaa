"""The words that are public, because a standard or a vocabulary has them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import pairwise

import pycountry
from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from harmolog.primitives.matching.data import data_file
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.column_words import missing_words, word_list

WORD = re.compile(r"[^\W_]+")
_NOTATION = re.compile(r"[cpyra]{0,2}[tnm](\d[a-d]?\d?|x|is)|[ivx]{1,4}[a-d]?\d?|[a-z]\d?[a-c]?|\d\d?[a-z]{1,2}")
_LONG_WORD = 8


@dataclass(frozen=True)
class Lexicon:
    phrases: tuple[str, ...]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(map(folded, self.phrases))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for term in self.terms for word in term.split())

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pair for term in self.terms for pair in pairwise(term.split()))

    @cached_property
    def common_nouns(self) -> frozenset[str]:
        """Those that some phrase has in lower case, which `Jordan` and `Barrett` never are."""
        return frozenset(word for phrase in self.phrases for word in WORD.findall(phrase) if word.islower())

    @cached_property
    def _terms_with(self) -> dict[str, set[int]]:
        found = defaultdict(set)
        for number, term in enumerate(self.terms):
            for word in term.split():
                found[word].add(number)
        return found

    def has_together(self, first: str, second: str) -> bool:
        """`Serous` and `Papillary` share a term. `Rose` and `White` are each known, and do not."""
        return not self._terms_with[first.casefold()].isdisjoint(self._terms_with[second.casefold()])

    def knows(self, word: str) -> bool:
        """Also staging notation, and a long word with one slip of the pen."""
        if (word := word.casefold()) in self.words or _NOTATION.fullmatch(word):
            return True
        return len(word) >= _LONG_WORD and bool(extractOne(word, self.words, scorer=OSA.distance, score_cutoff=1))

    def is_ordinary(self, word: str) -> bool:
        """Whether it is known, and known to be no name."""
        return word.casefold() in self.common_nouns or (word.isupper() and len(word) <= 4 and self.knows(word))


def folded(text: str) -> str:
    return " ".join(WORD.findall(text.casefold()))


def lexicon_of(standard: Standard | None) -> Lexicon:
    """A small standard knows few words, so GDC's and the matcher's always count."""
    if standard is None or (standard.name, standard.version) == (gdc().name, gdc().version):
        return _built_in()
    return Lexicon((*_built_in().phrases, *_phrases(standard)))


@cache
def _built_in() -> Lexicon:
    countries = [country.name for country in pycountry.countries]
    names = [file.name for file in files("harmolog.primitives.matching.data").iterdir()]
    data = [data_file(name.removesuffix(".toml")) for name in names if name.endswith(".toml")]
    lists = [list(word_list(name)) for name in ("answers", "units", "category", "quantity")]
    return Lexicon((*_phrases(gdc()), *_texts([data, lists, countries, missing_words()])))


def _phrases(standard: Standard) -> Iterator[str]:
    for attribute in standard.attributes:
        yield from (attribute.name, attribute.description, *attribute.values, *attribute.labels.values())


def _texts(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, Iterable):
        for part in data.items() if isinstance(data, dict) else data:
            yield from _texts(part)
