"""People's earlier choices of an attribute, looked up by header."""

from collections.abc import Sequence

import numpy as np

from harmolog.primitives.matching.columns.index import Evidence, Floats, TermIndex, trigrams, words
from harmolog.primitives.matching.columns.words import wording
from harmolog.primitives.matching.results import Hint
from harmolog.primitives.standards.standard import Attribute


class HintIndex:
    def __init__(self, hints: Sequence[Hint], attributes: Sequence[Attribute]) -> None:
        positions = {attribute.name: position for position, attribute in enumerate(attributes)}
        self._hints = [hint for hint in dict.fromkeys(hints) if hint.target in positions]
        self._owners = np.array([positions[hint.target] for hint in self._hints], dtype=int)
        headers = [wording(hint.source) for hint in self._hints]
        self._indexes = [TermIndex(headers, terms) for terms in (words, trigrams)]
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
