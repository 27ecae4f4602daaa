"""How alike one text is to each of many, by the terms that they share. A term is a word, or a run of letters."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Terms = Collection[str]

_SATURATION = 1.2
_LENGTH_PENALTY = 0.75


def letter_runs(words: Iterable[str], lengths: Iterable[int] = (3,)) -> Terms:
    """Character n-grams, which survive truncated, misspelled and run-together words."""
    padded = [f"<{word}>" for word in words]
    return dict.fromkeys(word[at : at + n] for n in lengths for word in padded for at in range(len(word) - n + 1))


class TermIndex:
    """An inverted index of texts, each given as distinct terms. Rare terms weigh more, and an unseen one most.

    Each measure gives a number from 0 to 1 for every text. `importance` scales a term's weight.
    """

    def __init__(self, texts: Sequence[Terms], importance: Callable[[str], float] = lambda _: 1) -> None:
        holders = defaultdict(list)
        for position, terms in enumerate(texts):
            for term in terms:
                holders[term].append(position)
        self._holders = {term: np.array(positions) for term, positions in holders.items()}
        self._size, self._importance = len(texts), importance
        self._lengths = np.array([len(terms) for terms in texts])
        self._totals = np.maximum(self._shared(self._holders)[0], 1e-9)

    def shares(self, terms: Terms) -> tuple[Floats, Floats]:
        """The share of these terms that each text holds, and the share of each text that they hold."""
        shared, total = self._shared(terms)
        return shared / total, shared / self._totals

    def likeness(self, terms: Terms) -> Floats:
        """The cosine of the weighted terms."""
        ours, theirs = self.shares(terms)
        return np.sqrt(ours * theirs)

    def bm25(self, terms: Terms) -> Floats:
        """Okapi BM25 over the most that these terms could score, so that it compares between queries."""
        length = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * self._lengths / (self._lengths.mean() or 1)
        return np.asarray(
            self.shares(terms)[0] * (1 + _SATURATION * (1 - _LENGTH_PENALTY)) / (1 + _SATURATION * length)
        )

    def held_in(self, terms: Terms) -> NDArray[np.bool_]:
        """Whether all of each text's terms are among these."""
        return np.asarray(sum(map(self.holding, terms), np.zeros(self._size)) == self._lengths)

    def holding(self, term: str) -> NDArray[np.bool_]:
        holding = np.zeros(self._size, dtype=bool)
        holding[self._holders.get(term, [])] = True
        return holding

    def weight(self, term: str) -> float:
        return self._importance(term) * (1 + math.log((self._size + 1) / (len(self._holders.get(term, ())) + 1)))

    def _shared(self, terms: Terms) -> tuple[Floats, float]:
        shared, total = np.zeros(self._size), 0.0
        for term in terms:
            total += (weight := self.weight(term))
            if term in self._holders:
                shared[self._holders[term]] += weight
        return shared, total or 1.0
