"""How alike values and permissible values look. This ranks the candidates of a question, and settles nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from harmolog.primitives.matching.values.lexicon import Lexicon
from harmolog.primitives.matching.values.vocabulary import data_file, preferred, word_set
from harmolog.primitives.matching.values.words import terms, words

Scores = NDArray[np.float32]

_SAME_WORD = 80
_CONTEXT_VALUES = 50
_LONGEST = 300


@lru_cache(1 << 16)
def content(text: str) -> tuple[str, ...]:
    related = preferred("words", "related")
    return tuple(dict.fromkeys(related.get(word, word) for word in terms(text[:_LONGEST])))


class WordIndex:
    """The words of the permissible values, each weighed by how few of them have it."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.texts = [lexicon.wording(value) for value in lexicon.values]
        self._words = [content(text) for text in self.texts]
        holders = defaultdict(list)
        for position, parts in enumerate(self._words):
            for word in parts:
                holders[word].append(position)
        self._holders = {word: np.array(positions) for word, positions in holders.items()}
        self._vocabulary = list(holders)
        self._weights = {word: self._weight(word) for word in holders}
        self._totals = np.array([sum(map(self._cost, parts)) or 1 for parts in self._words], dtype=np.float32)
        self._general = np.array(["nos" in words(text) for text in self.texts])
        self._spelled_like = lru_cache(1 << 14)(self._find_spelled_like)

    def _weight(self, word: str) -> float:
        rarity = float(np.log(2 + len(self.texts) / max(len(self._holders.get(word, ())), 1)))
        return rarity / 5 if word in word_set("slight") else rarity

    def _cost(self, word: str) -> float:
        """What it costs a candidate to have this word when the value lacks it."""
        return self._weights[word] / 4 if word in word_set("implied") else self._weights[word]

    def _find_spelled_like(self, word: str) -> list[tuple[str, float]]:
        if word in self._holders:
            return [(word, 1.0)]
        if len(word) < 4 or not word.isalpha():
            return []
        near = process.extract(word, self._vocabulary, scorer=fuzz.ratio, score_cutoff=_SAME_WORD, limit=3)
        return [(other, score / 100) for other, score, _ in near if other.startswith("non") == word.startswith("non")]

    def shared_words(self, text: str, context: frozenset[str] = frozenset()) -> Scores:
        """The mean of how much of the value a candidate covers, and how much of the candidate the value covers."""
        given, covered = np.zeros((2, len(self.texts)), dtype=np.float32)
        total = 0.0
        for word in content(text):
            alike = self._spelled_like(word)
            weight = self._weight(alike[0][0] if alike else word)
            total += weight
            for other, likeness in reversed(alike):
                given[self._holders[other]] += weight * likeness
                covered[self._holders[other]] += self._cost(other) * likeness
        touched = given > 0
        for word in context.intersection(self._holders).difference(content(text)):
            covered[self._holders[word]] += 0.7 * self._cost(word)
        mean = (np.minimum(given / (total or 1), 1) + np.minimum(covered / self._totals, 1)) / 2
        return np.asarray((0.96 * mean + 0.04 * self._general) * touched, dtype=np.float32)

    def shared_letters(self, texts: Sequence[str]) -> Scores:
        sources = [" ".join(sorted(content(text))) for text in texts]
        targets = [" ".join(sorted(parts)) for parts in self._words]
        return np.asarray(process.cdist(sources, targets, scorer=fuzz.ratio, dtype=np.float32) / 100, dtype=np.float32)

    def contradicted(self, text: str) -> NDArray[np.bool_]:
        """The candidates that have the opposite of one of the value's words, and not the word itself."""
        against = np.zeros(len(self.texts), dtype=np.bool_)
        own = content(text)
        for word in own:
            flipped = word.removeprefix("non") if word.startswith("non") else f"non{word}"
            if rivals := [
                self._holders[w] for w in {*_opposites().get(word, ()), flipped} - {*own} if w in self._holders
            ]:
                against[np.setdiff1d(np.concatenate(rivals), self._holders.get(word, []))] = True
        return against

    def completing(self, text: str) -> set[str]:
        """The further words of the permissible values that hold all of the text's."""
        own = set(content(text))
        holders = (self._words[at] for at in self._holders.get(min(own, default=""), ()))
        return {word for parts in holders if own <= set(parts) for word in parts} - own - word_set("slight")

    def context(self, texts: Iterable[str]) -> frozenset[str]:
        """The words that would complete most of a column's values: `pancreas`, for head, body and tail."""
        votes: Counter[str] = Counter()
        for text, _ in zip(texts, range(_CONTEXT_VALUES), strict=False):
            votes.update(self.completing(text))
        most = max(votes.values(), default=0)
        best = frozenset(word for word, count in votes.items() if count == most > 1)
        return best if len(best) <= 2 else frozenset()


@lru_cache(64)
def word_index(lexicon: Lexicon) -> WordIndex:
    return WordIndex(lexicon)


@cache
def _opposites() -> dict[str, set[str]]:
    opposites: dict[str, set[str]] = defaultdict(set)
    for row in data_file("words")["opposites"]:
        for word in row:
            opposites[word] |= set(row) - {word}
    return dict(opposites)
