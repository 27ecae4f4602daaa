"""An attribute's permissible values, indexed by every form in which a column may write them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

from rapidfuzz import fuzz, process

from harmolog.primitives.matching.language.meanings import (
    country_coded,
    country_named,
    is_missing_word,
    paraphrase,
    senses,
)
from harmolog.primitives.matching.language.notation import Notation, scale_in, systems_in
from harmolog.primitives.matching.language.two_parts import abbreviates, level_in, split_in_two
from harmolog.primitives.matching.language.words import (
    Key,
    Words,
    content,
    fold,
    header_words,
    is_code,
    is_marked,
    keys_of,
    terms,
)
from harmolog.primitives.standards.standard import Attribute

SHORT_LIST = 40
"""Up to this many values are the answers to one question. A longer list is a terminology, where every word counts."""

_SAME_WORD, _LONG_WORD = 80, 6
_CODE_AND_NAME = re.compile(r"([A-Z]{1,4})-([A-Z][a-z].+)")
_SEMANTIC_TAGS = {"finding", "disorder", "situation", "organism", "procedure", "qualifier value", "body structure"}


class Lexicon:
    """Each index is built when it is first needed, since most columns are settled by the first."""

    def __init__(self, name: str, values: Sequence[str], labels: tuple[tuple[str, str], ...]) -> None:
        self.values = tuple(dict.fromkeys(values))
        self.labels = dict(labels)
        self.header = header_words(name)
        self.systems = systems_in(word for word in self.header if len(word) > 1)
        self.mended = lru_cache(1 << 12)(self._mended)

    def wording(self, value: str) -> str:
        return self.labels.get(value) or value

    @cached_property
    def names(self) -> list[tuple[str, str]]:
        """Each text that names a permissible value, with that value."""
        coded = sum(bool(_CODE_AND_NAME.fullmatch(value)) for value in self.values) > len(self.values) / 2
        return [
            (name, value)
            for value in self.values
            for name in dict.fromkeys((value, self.wording(value), *_parts(self.wording(value), coded)))
        ]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for name, _ in self.names for word in content(name))

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        holders = defaultdict(set)
        for value in self.values:
            for word in content(self.wording(value)):
                holders[word].add(value)
        return dict(holders)

    def holding(self, parts: Sequence[str]) -> set[str]:
        """The values that have all these words."""
        return set.intersection(*(self._holders.get(word, set()) for word in parts)) if parts else set()

    def _mended(self, word: str) -> str:
        """The values' word that this one seems to misspell, or else itself."""
        if word in self._holders or len(word) < 4 or not word.isalpha():
            return word
        # `adenoca` is the start of a word, and no misspelled `adenoma`.
        if any(other.startswith(word) for other in self._holders):
            return word
        near, *_ = process.extractOne(word, self._holders.keys(), scorer=fuzz.ratio, score_cutoff=_SAME_WORD) or (word,)
        # One other letter makes another short word, as `ilium` is beside `ileum`.
        respelled = len(word) >= _LONG_WORD or sorted(word) == sorted(near) or len(near) == len(word) + 1 >= _LONG_WORD
        return near if respelled and near.startswith("non") == word.startswith("non") else word

    @cached_property
    def index(self) -> dict[Key, list[str]]:
        index: dict[Key, list[str]] = defaultdict(list)
        for name, value in self.names:
            meant: list[Key] = [("meaning", s.meaning.name) for s in senses(name) if s.closeness == "same"]
            for key in (*keys_of(name), *meant):
                if value not in index[key]:
                    index[key].append(value)
        return dict(index)

    def meaning(self, name: str) -> Sequence[str]:
        return self.index.get(("meaning", name), ())

    @cached_property
    def missing_values(self) -> list[str]:
        return [value for value in self.values if is_missing_word(self.wording(value))]

    @cached_property
    def levels(self) -> dict[str, list[tuple[Notation, str]]]:
        """The values that are a level on some scale. A bare level is on the scale that the attribute names."""
        levels = defaultdict(list)
        for value in self.values:
            if notation := level_in(self.wording(value)):
                levels[notation.level].append((notation._replace(scale=notation.scale or scale_in(self.header)), value))
        return dict(levels)

    def without_own_words(self, text: str) -> str:
        """The text without the words of the attribute's name: `ECOG 1` is `1` under `ecog_performance_status`."""
        rest = [word for word in terms(text) if word not in self.header or is_marked(word)]
        scored = len(rest) == 2 and self._is_abbreviation(rest[0]) and is_code(rest[1])
        return rest[1] if scored else " ".join(rest)

    def _is_abbreviation(self, word: str) -> bool:
        """Whether the word is the initials of the attribute's name or of its end, as `KPS` and `PS` are."""
        return len(word) > 1 and "".join(each[0] for each in self.header).endswith(word)

    @cached_property
    def initials(self) -> dict[str, list[str]]:
        """The values by their initials, the shortest first."""
        initials = defaultdict(list)
        for value in sorted(self.values, key=lambda value: len(" ".join(terms(self.wording(value))))):
            initials["".join(word[0] for word in terms(self.wording(value)))].append(value)
        return dict(initials)

    @cached_property
    def shortened(self) -> dict[str, list[str]]:
        shortened = defaultdict(list)
        for value in self.values if len(self.values) <= SHORT_LIST else ():
            if key := self.without_own_words(self.wording(value)):
                shortened[key].append(value)
        return dict(shortened)

    @cached_property
    def paraphrased(self) -> dict[Words, list[str]]:
        found = defaultdict(list)
        for value in self.values if len(self.values) <= SHORT_LIST else ():
            if len(key := paraphrase(self.wording(value))) > 1:
                found[key].append(value)
        return dict(found)

    @cached_property
    def lists_countries(self) -> bool:
        named = not {"country", "countrie", "nation", "nationality"}.isdisjoint(self.header)
        return named or len({"china", "france", "germany", "canada", "italy"} & set(map(fold, self.values))) > 2

    @cached_property
    def countries(self) -> dict[str, list[str]]:
        countries = defaultdict(list)
        for value in self.values if self.lists_countries else ():
            name = self.wording(value)
            if not is_missing_word(name) and (code := country_named(name) or country_coded(name)):
                countries[code].append(value)
        return dict(countries)


def _parts(value: str, coded: bool) -> tuple[str, ...]:
    """The parts of a permissible value that name it alone, as both do in `CR-Complete Response`."""
    if coded and (found := _CODE_AND_NAME.fullmatch(value)):
        return found.groups()
    if not (split := split_in_two(value)):
        return ()
    if abbreviates(split.head, split.tail) or abbreviates(split.tail, split.head):
        return split.head, split.tail
    if split.tail in _SEMANTIC_TAGS:
        return (split.head,)
    return (split.tail,) if is_code(split.head) and split.mark != "(" and split.tail[0].isalpha() else ()


def lexicon_of(attribute: Attribute) -> Lexicon:
    return _lexicon(attribute.name, attribute.values, tuple(attribute.labels.items()))


_lexicon = lru_cache(2048)(Lexicon)
