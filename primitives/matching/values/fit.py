"""How well a column's values suit each attribute, by look-up alone. This is evidence for matching columns."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from harmolog.primitives.matching.data import word_set
from harmolog.primitives.matching.language.meanings import (
    country_coded,
    country_named,
    depends_on_column,
    is_missing_word,
    mentions_missing,
    senses,
)
from harmolog.primitives.matching.language.notation import Notation, same_scale
from harmolog.primitives.matching.language.two_parts import level_in, read_legend, split_in_two
from harmolog.primitives.matching.language.words import Key, content, is_code, keys_of
from harmolog.primitives.matching.values.lexicon import Lexicon, lexicon_of
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile
from harmolog.primitives.units.dates import parse_date
from harmolog.primitives.units.numbers import parse_number

MAX_VALUES = 30
_FOUND_WORDS = 0.6


@dataclass(frozen=True, slots=True)
class Fit:
    """Of a column's `total` commonest informative values, those that surely fit and those that only roughly do."""

    sure: int = 0
    rough: int = 0
    total: int = 0
    specificity: float = 0.0
    """1 where the fitting values fit no other attribute, and towards 0 where they fit most, as yes and no do."""

    @property
    def share(self) -> float:
        """The share of the values that fit, a rough fit counting half."""
        return (self.sure + self.rough / 2) / self.total if self.total else 0.0


def value_fit(column: ColumnProfile, attributes: Sequence[Attribute]) -> list[Fit]:
    """One fit for each attribute. Only categories can fit."""
    lexicons = tuple(lexicon_of(attribute) if attribute.type == "category" else None for attribute in attributes)
    index, texts, legend = _index(lexicons), _informative(column), legend_of(column)
    sure: Counter[int] = Counter()
    rough: Counter[int] = Counter()
    rarity: dict[int, float] = defaultdict(float)
    for text in texts:
        surely, roughly = index.look_up(text)
        if meant := legend.get(text.strip()):
            surely = surely | index.look_up(meant)[0]
            roughly = roughly - surely
        sure.update(surely)
        rough.update(roughly)
        for holders, sharers in ((surely, len(surely)), (roughly, len(surely) + len(roughly))):
            for at in holders:
                rarity[at] += 1 / math.sqrt(sharers)
    fits = [Fit(total=len(texts))] * len(attributes)
    for at, rare in rarity.items():
        fits[at] = Fit(sure[at], rough[at], len(texts), rare / (sure[at] + rough[at]))
    return fits


def legend_of(column: ColumnProfile) -> dict[str, str]:
    return read_legend(column.description) or read_legend(column.name)


def column_fits(column: ColumnProfile, attribute: Attribute) -> bool:
    """Whether the column's values are of the attribute's sort, even if some would be questions."""
    texts = _informative(column)
    if not texts or attribute.type == "text":
        return True
    if attribute.type == "category":
        (fit,) = value_fit(column, [attribute])
        return max(fit.sure + fit.rough, _sharing_a_word(texts, attribute)) >= len(texts) / 2
    dated = attribute.type == "date"
    fitting = [t for t in texts if (parse_date(t) != "not_a_date" if dated else parse_number(t) is not None)]
    return sum(column.counts[text] for text in fitting) >= sum(column.counts[text] for text in texts) / 2


def _sharing_a_word(texts: Sequence[str], attribute: Attribute) -> int:
    lexicon = lexicon_of(attribute)
    telling = {word for word in lexicon.words.union(lexicon.header) if len(word) > 4}
    return sum(not telling.isdisjoint(content(text)) for text in texts)


def _informative(column: ColumnProfile) -> list[str]:
    texts = list(column.counts)[: 2 * MAX_VALUES]
    return [text for text in texts if is_code(text) or not _uninformative(text)][:MAX_VALUES]


def _uninformative(text: str) -> bool:
    other = any(sense.meaning.name == "other" and sense.closeness == "same" for sense in senses(text))
    return other or is_missing_word(text) or (mentions_missing(text) and not split_in_two(text))


class _Index:
    """The permissible values of many attributes. Each entry holds the positions of the attributes that have it."""

    def __init__(self, lexicons: Sequence[Lexicon | None]) -> None:
        self._keys: dict[Key, set[int]] = defaultdict(set)
        self._words: dict[str, set[int]] = defaultdict(set)
        self._levels: dict[str, list[tuple[Notation, int]]] = defaultdict(list)
        self._countries: set[int] = set()
        for at, lexicon in enumerate(lexicons):
            if lexicon:
                self._add(at, lexicon)
        self.look_up = lru_cache(1 << 12)(self._look_up)

    def _add(self, at: int, lexicon: Lexicon) -> None:
        for key in lexicon.index:
            self._keys[key].add(at)
        for word in lexicon.words:
            self._words[word].add(at)
        for level, listed in lexicon.levels.items():
            self._levels[level] += [(notation, at) for notation, _ in listed]
        if lexicon.lists_countries:
            self._countries.add(at)

    def _look_up(self, text: str) -> tuple[set[int], set[int]]:
        sure, rough = self._by_keys(text)
        if (split := split_in_two(text)) and not sure:
            sure, rough = self._by_keys(split.tail if is_code(split.head) else split.head)
        if notation := level_in(text):
            leveled = {at for listed, at in self._levels.get(notation.level, ()) if same_scale(notation, listed)}
            (rough if is_code(text) else sure).update(leveled)
            rough |= {at for listed, at in self._levels.get(notation.level[0], ()) if same_scale(notation, listed)}
        elif self._countries and not sure and text[:1].isalpha():
            if country_named(text):
                sure |= self._countries
            elif text.isupper() and country_coded(text):
                (sure if len(text) > 2 else rough).update(self._countries)
        return sure, (rough | self._by_words(text)) - sure

    def _by_keys(self, text: str) -> tuple[set[int], set[int]]:
        sure = {at for key in keys_of(text) for at in self._keys.get(key, ())}
        rough: set[int] = set()
        for meaning, closeness in senses(text):
            (rough if closeness == "near" else sure).update(self._keys.get(("meaning", meaning.name), ()))
        return sure, rough

    def _by_words(self, text: str) -> set[int]:
        """The attributes whose values hold most of the text's words."""
        telling = [
            word for word in content(text) if len(word) > 2 and word.isalpha() and word not in word_set("slight")
        ]
        if depends_on_column(text):
            return set()
        found = Counter(at for word in telling for at in self._words.get(word, ()))
        return {at for at, count in found.items() if count >= _FOUND_WORDS * len(telling)}


_index = lru_cache(64)(_Index)
