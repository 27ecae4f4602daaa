"""What vocabularies know of an attribute's values: their synonyms, and the codes that stand for them."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from harmolog.primitives.matching import data
from harmolog.primitives.matching.language.words import fold, is_code, joined, keys_of, terms
from harmolog.primitives.matching.values.lexicon import Lexicon
from harmolog.primitives.matching.values.names import Name

ICDO_FILE = Path(data.__file__).with_name("icdo.json")

_MOST_SYNONYMS = 30
_SHORTEST_NUMBER = 5
_CODED = re.compile(
    r"""[+-]?[\d.]+ | [a-z]\d\d+[a-z]?(?:\.\w+)?      # a number; ICD, NCIt, UMLS
      | (?:m-?)?\d{4}[/-]?\d\d? | \d+-\d              # ICD-O morphology; LOINC
      | [a-z]\d\d[a-z]{2}(?:\d\d)?                    # ATC
      | [a-z][a-z\d]+[:_][a-z]?\d{4,}                 # a prefix and an id, as in OBO""",
    re.VERBOSE,
)
_RESPELLINGS = (
    (re.compile(r"(c\d\d)(\d)"), r"\1.\2"),
    (re.compile(r"(c\d\d)"), r"\1.9"),
    (re.compile(r"(?:m-?)?([89]\d{3})[/-]?(\d)"), r"\1/\2"),
    (re.compile(r"([a-z]+)_(\w+)"), r"\1:\2"),
)


class Term(NamedTuple):
    """One concept of a vocabulary. `codes` are the ways to cite it, such as `C2852` and `NCIT:C2852`."""

    vocabulary: str
    codes: tuple[str, ...]
    name: str
    synonyms: tuple[str, ...] = ()


def is_coded(text: str) -> bool:
    """Whether the text has the shape of a code, whose spelling says nothing of its meaning."""
    return _CODED.fullmatch(fold(text)) is not None


def code_spellings(text: str) -> list[str]:
    """The code as it is and as its vocabulary may write it: registries leave the point out of `C54.1`."""
    code = fold(text)
    return [code, *(found.expand(form) for shape, form in _RESPELLINGS if (found := shape.fullmatch(code)))]


class _Terms:
    """By their codes, and by the keys of their names and synonyms."""

    def __init__(self, listed: Iterable[Term]) -> None:
        self._terms = tuple(listed)
        self.by_code = self._indexed(lambda term: map(fold, term.codes))

    @cached_property
    def by_key(self) -> dict[str, list[Term]]:
        return self._indexed(lambda term: map(_key, filter(None, (term.name, *term.synonyms))))

    def _indexed(self, keys: Callable[[Term], Iterable[str]]) -> dict[str, list[Term]]:
        found = defaultdict(list)
        for term in self._terms:
            for key in set(keys(term)):
                found[key].append(term)
        return dict(found)


@cache
def _icdo() -> _Terms:
    rows = json.loads(ICDO_FILE.read_text(encoding="utf-8"))["terms"]
    return _Terms(Term("ICD-O", (code,), name, tuple(synonyms)) for code, name, *synonyms in rows)


class Glossary:
    """A term is a permissible value if it has that name or code, or else if it alone has that synonym."""

    def __init__(self, lexicon: Lexicon, loaded: Sequence[Term]) -> None:
        self._lexicon, self._sources = lexicon, (_Terms(loaded), _icdo())

    def coded(self, text: str) -> list[Term]:
        """The terms that have this code. A short number is the study's own, whoever else uses it."""
        if is_code(text) and len(text.strip()) < _SHORTEST_NUMBER:
            return []
        found = ([t for each in self._sources for t in each.by_code.get(code, ())] for code in code_spellings(text))
        return next(filter(None, found), [])

    def named(self, term: Term) -> list[str]:
        """The values that have the term's own name or code. A bare number may be anybody's code."""
        codes = (fold(code) for code in term.codes if not code.isdigit())
        reordered = (v for key in keys_of(term.name) for v in self._lexicon.index.get(key, ()) if term.name)
        return (
            self._values([term.name])
            or sorted(set(reordered))
            or [v for code in codes for v in self._lexicon.index.get(("folded", code), ())]
        )

    def called(self, term: Term) -> list[str]:
        """The values that have one of its synonyms."""
        return self._values(term.synonyms)

    def _values(self, texts: Iterable[str]) -> list[str]:
        keys = map(_key, filter(None, texts))
        return list(dict.fromkeys(value for key in keys for value in self._lexicon.index.get(("joined", key), ())))

    @cached_property
    def names(self) -> tuple[Name, ...]:
        """Each value's wording, then the synonyms that are not themselves permissible."""
        own = (Name(self._lexicon.wording(value), value) for value in self._lexicon.values)
        return *own, *{(_key(name.text), name.value): name for name in self._synonyms()}.values()

    def _synonyms(self) -> Iterator[Name]:
        for value in self._lexicon.values:
            for term in self._terms_of(value):
                texts = (text for text in (term.name, *term.synonyms) if text and not self._values([text]))
                yield from [Name(text, value, term.vocabulary) for text in texts][:_MOST_SYNONYMS]

    def _terms_of(self, value: str) -> list[Term]:
        key = _key(self._lexicon.wording(value))
        found = [
            term for each in self._sources for term in (*each.by_key.get(key, ()), *each.by_code.get(fold(value), ()))
        ]
        called = [term for term in found if value in self.called(term)]
        return [term for term in found if value in self.named(term)] or called * (len({t.name for t in called}) == 1)

    def synonymous(self, text: str) -> Sequence[Name]:
        return self._by_synonym.get(_key(text), ())

    @cached_property
    def _by_synonym(self) -> dict[str, list[Name]]:
        found = defaultdict(list)
        for name in self.names[len(self._lexicon.values) :]:
            found[_key(name.text)].append(name)
        return dict(found)


def _key(text: str) -> str:
    return joined(terms(text))


glossary_of = lru_cache(32)(Glossary)
