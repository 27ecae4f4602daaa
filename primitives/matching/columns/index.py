"""Inverted indexes, which score one header against many texts at once."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.matching.language.headers import Wording, vocabulary, wording
from harmolog.primitives.matching.results import Hint
from harmolog.primitives.standards.standard import Attribute

Floats = NDArray[np.float64]
Evidence = dict[str, NDArray[Any]]
"""For each kind of evidence, a number or a truth value for every attribute."""

_WEAK_WEIGHT = 0.25


class TermIndex:
    """Rare terms weigh more, and a term that no text has weighs most."""

    def __init__(
        self, texts: Sequence[Wording], terms: Callable[[Wording], Collection[str]] = attrgetter("words")
    ) -> None:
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


def trigrams(text: Wording) -> Collection[str]:
    """Runs of three letters, which survive truncated, misspelled and run-together words."""
    padded = [f"<{word}>" for word in text.words]
    return dict.fromkeys(word[start : start + 3] for word in padded for start in range(len(word) - 2))


class HintIndex:
    """People's earlier choices of an attribute, looked up by header."""

    def __init__(self, hints: Sequence[Hint], attributes: Sequence[Attribute]) -> None:
        positions = {attribute.name: position for position, attribute in enumerate(attributes)}
        self._hints = [hint for hint in dict.fromkeys(hints) if hint.target in positions]
        self._owners = np.array([positions[hint.target] for hint in self._hints], dtype=int)
        headers = [wording(hint.source) for hint in self._hints]
        self._indexes = TermIndex(headers), TermIndex(headers, trigrams)
        self._size = len(attributes)

    def evidence(self, header: str) -> Evidence:
        """For each attribute, how like this header is the nearest one mapped to it, less where it is outvoted."""
        # The powers keep a chance word in common from counting.
        closeness, nearest = self._likeness(header) ** 2, np.zeros(self._size)
        np.maximum.at(nearest, self._owners, closeness)
        votes = np.bincount(self._owners, closeness**2, minlength=self._size)
        return {"hint": nearest * np.sqrt(votes / (votes.max() or 1))}

    def nearest(self, header: str, position: int) -> str:
        return self._hints[int(np.argmax(self._likeness(header) * (self._owners == position)))].source

    def _likeness(self, header: str) -> Floats:
        by_words, by_letters = (index.likeness(wording(header)) for index in self._indexes)
        return (by_words + by_letters) / 2
