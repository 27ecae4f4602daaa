"""People's earlier choices of an attribute, as the neighbours of a header."""

from collections.abc import Sequence

import numpy as np

from harmolog.primitives.matching.columns.rivalry import Groups, numbered
from harmolog.primitives.matching.language.headers import importance, wording
from harmolog.primitives.matching.results import Hint
from harmolog.primitives.matching.signals import Floats, TermIndex, letter_runs
from harmolog.primitives.standards.standard import Attribute


class HintIndex:
    """A choice also speaks for the attribute's namesakes in other nodes, among which the table decides."""

    def __init__(self, hints: Sequence[Hint], attributes: Sequence[Attribute]) -> None:
        positions = {attribute.name: position for position, attribute in enumerate(attributes)}
        self._hints = [hint for hint in dict.fromkeys(hints) if hint.target in positions]
        self._namesakes = numbered([attribute.bare_name for attribute in attributes])
        self._owners = np.array([positions[hint.target] for hint in self._hints], dtype=int)
        headers = [sorted(wording(hint.source).gist) for hint in self._hints]
        self._words = TermIndex(headers, importance)
        self._letters = TermIndex([letter_runs(words) for words in headers])

    def closeness(self, header: str) -> Floats:
        """For each attribute, how like this header is the nearest one mapped to it, less where it is outvoted."""
        # The powers keep a chance word in common from counting.
        close, size = self._likeness(header) ** 2, len(self._namesakes)
        own, shared = _voted(close, self._owners, size), _voted(close, self._namesakes[self._owners], size)
        return np.asarray(0.1 * own + 0.9 * shared[self._namesakes])

    def nearest(self, header: str, position: int) -> str:
        among = self._namesakes[self._owners] == self._namesakes[position]
        return self._hints[int(np.argmax(self._likeness(header) * among))].source

    def _likeness(self, header: str) -> Floats:
        words = sorted(wording(header).gist)
        return (self._words.likeness(words) + self._letters.likeness(letter_runs(words))) / 2


def _voted(closeness: Floats, owners: Groups, size: int) -> Floats:
    nearest = np.zeros(size)
    np.maximum.at(nearest, owners, closeness)
    votes = np.bincount(owners, closeness**2, minlength=size)
    return np.asarray(nearest * np.sqrt(votes / (votes.max() or 1)))
