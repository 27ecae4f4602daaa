"""An inverted index of short texts, which scores one text against all of them at once."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.matching.columns.words import Wording, vocabulary

Floats = NDArray[np.float64]
Evidence = dict[str, NDArray[Any]]
"""For each kind of evidence, a number or a truth value for every attribute."""

_WEAK_WEIGHT = 0.25


class TermIndex:
    """Rare terms weigh more, and a term that no text has weighs most."""

    def __init__(self, texts: Sequence[Wording], terms: Callable[[Wording], Collection[str]]) -> None:
        self._terms = terms
        self._holders: dict[str, list[int]] = defaultdict(list)
        for position, text in enumerate(texts):
            for term in terms(text):
                self._holders[term].append(position)
        self._size = len(texts)
        self._lengths = np.array([len(terms(text)) for text in texts])
        self._weights = {term: self._weigh(term, len(holders)) for term, holders in self._holders.items()}
        self._totals = np.array([sum(self._weights[term] for term in terms(text)) or 1.0 for text in texts])

    def shares(self, text: Wording) -> tuple[Floats, Floats]:
        """For each indexed text: the share of `text` that it holds, and the share of it that `text` holds."""
        shared, total = np.zeros(self._size), 0.0
        for term in self._terms(text):
            weight = self._weights.get(term) or self._weigh(term, 0)
            total += weight
            if term in self._holders:
                shared[self._holders[term]] += weight
        return shared / (total or 1.0), shared / self._totals

    def likeness(self, text: Wording) -> Floats:
        ours, theirs = self.shares(text)
        return np.sqrt(ours * theirs)

    def held_in(self, terms: Collection[str]) -> NDArray[np.bool_]:
        """For each indexed text, whether all its terms are among these."""
        found = [position for term in terms for position in self._holders.get(term, ())]
        return np.asarray(np.bincount(found, minlength=self._size) == self._lengths)

    def holding(self, term: str) -> NDArray[np.bool_]:
        holding = np.zeros(self._size, dtype=bool)
        holding[self._holders.get(term, [])] = True
        return holding

    def _weigh(self, term: str, holders: int) -> float:
        known = vocabulary()
        rarity = 1 + math.log((self._size + 1) / (holders + 1))
        return rarity * _WEAK_WEIGHT if term in known.weak or term in known.reversing else rarity


def words(text: Wording) -> Collection[str]:
    return text.words


def trigrams(text: Wording) -> Collection[str]:
    """Runs of three letters, which survive truncated, misspelled and run-together words."""
    padded = [f"<{word}>" for word in text.words]
    return dict.fromkeys(word[start : start + 3] for word in padded for start in range(len(word) - 2))
