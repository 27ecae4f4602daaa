"""Headers as people shorten them, with no list: `LPOSCIN` is the left posterior cingulate."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.matching.signals import Floats

_RUN = re.compile(r"[^\W\d_]+|\d+")
_LONGEST = 24
_BY_CHANCE = math.log(17)
"""How much it tells that one letter agrees."""
_CUT_OFF = math.log(0.25)
_KEPT, _VOWEL_DROPPED, _CONSONANT_DROPPED = math.log(0.7), math.log(0.5), math.log(0.12)


class Abbreviations:
    """Reads a header as pieces, each of which starts a word of a text and keeps some of its letters, in order."""

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        holders = defaultdict(list)
        self._cost = np.zeros(len(texts))
        for position, text in enumerate(texts):
            words = _runs(text)
            initials = "".join(word[0] for word in words if word.isalpha())
            self._cost[position] = math.log(len(set(words)) or 1)
            for word in {*words, *(initials[start:] for start in range(min(len(initials) - 1, 6)))}:
                holders[word].append(position)
        self._holders = {word: np.array(positions) for word, positions in holders.items()}
        self._by_initial = defaultdict(list)
        for word in holders:
            self._by_initial[word[0]].append(word)
        self._read = lru_cache(512)(self._best_reading)

    def odds(self, header: Sequence[str]) -> tuple[Floats, float]:
        """For each text, the log of how much likelier it makes these words than chance does; and the most possible."""
        runs = _runs(header)[:12]
        return sum(map(self._read, runs), np.zeros_like(self._cost)), _BY_CHANCE * sum(map(len, runs)) or 1.0

    def _best_reading(self, run: str) -> Floats:
        if run.isdigit():
            found = np.zeros_like(self._cost)
            found[self._holders.get(run, [])] = _BY_CHANCE
            return found
        best = np.zeros((len(run) + 1, len(self._cost)))
        for start in range(len(run)):
            before = best[start] - self._cost
            for end, holders, odds in self._pieces(run, start):
                best[end, holders] = np.maximum(best[end, holders], before[holders] + odds)
            np.maximum(best[start + 1], best[start], out=best[start + 1])
        return np.array(best[-1])

    def _pieces(self, run: str, start: int) -> Iterator[tuple[int, NDArray[np.int_], Floats]]:
        ending: dict[int, list[tuple[float, str]]] = defaultdict(list)
        for word in self._by_initial.get(run[start], ()):
            for length, odds in enumerate(_shortenings(run[start:], word), 1):
                ending[start + length].append((odds, word))
        for end, found in ending.items():
            # Where a text has two such words, the assignment keeps the last, so that must be the likelier.
            odds_by_word, holders = zip(*((odds, self._holders[word]) for odds, word in sorted(found)), strict=True)
            yield end, np.concatenate(holders), np.repeat(odds_by_word, list(map(len, holders)))


def _shortenings(letters: str, word: str) -> Iterator[float]:
    """The log odds that the word is shortened to the first letter, to the first two, and so on."""
    at, odds = 0, -_KEPT
    for letter in letters:
        if (found := word.find(letter, at)) < 0:
            return
        for dropped in word[at:found]:
            odds += _VOWEL_DROPPED if dropped in "aeiouy" else _CONSONANT_DROPPED
        at, odds = found + 1, odds + _BY_CHANCE + _KEPT
        yield odds + (_CUT_OFF if at < len(word) else 0)


def _runs(words: Iterable[str]) -> list[str]:
    return [run[:_LONGEST].lstrip("0") or "0" for word in words for run in _RUN.findall(word)]
