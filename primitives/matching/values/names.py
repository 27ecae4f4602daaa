"""How like a text each name of a permissible value is, by words, letters and initials."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from harmolog.primitives.matching.data import word_set
from harmolog.primitives.matching.language.words import Words, content, opposites, tokens, words
from harmolog.primitives.matching.signals import Floats, TermIndex, Terms, letter_runs

Evidence = dict[str, Floats]
"""For each kind of evidence, a number for every name or candidate."""

_LOOSE_MARKS = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z])")
_ABBREVIATION = re.compile(r"(?<![A-Za-z])(?=[a-z]*[A-Z][a-z]*[A-Z]|[A-Za-z]{2,4}\b)[A-Za-z]{2,7}(?![A-Za-z])")
_DENIED = re.compile(r"^(?:no\W+(\w+)|(\w+)\W+no)$", re.IGNORECASE)
_RESPELLED, _CUT_SHORT, _WITHIN = 80, 0.7, 0.6
_IMPLIED = 0.7
_MOST_ABBREVIATIONS = 5


class Name(NamedTuple):
    """A text for a permissible value: its own wording, or a vocabulary's synonym."""

    text: str
    value: str
    vocabulary: str = ""


@lru_cache(1 << 16)
def spelled(text: str) -> Words:
    """The words by which a text is compared."""
    plain = _LOOSE_MARKS.sub(" ", text[:300]).replace("/100", " % ")
    plain = _DENIED.sub(r"non \1\2", plain)
    return tuple(word for word in content(plain) if word != "or") or ("",)


class NameIndex:
    def __init__(self, names: Sequence[Name]) -> None:
        self.names = names
        self.words = [spelled(name.text) for name in names]
        self._terms = TermIndex(self.words, lambda word: 0.2 if word in word_set("slight") else 1)
        self._letters = TermIndex([_letters(name.text) for name in names])
        self.holders: dict[str, list[int]] = defaultdict(list)
        for at, parts in enumerate(self.words):
            for word in parts:
                self.holders[word].append(at)
        self._vocabulary = list(self.holders)
        # A name says first what it is, so an early word that the text lacks costs it most.
        costs = [{word: self._cost(word) / (1 + at) for at, word in enumerate(parts)} for parts in self.words]
        totals = [sum(each.values()) for each in costs]
        self._shares = {w: np.array([costs[at][w] / totals[at] for at in held]) for w, held in self.holders.items()}
        self._places = {word: np.array(held) for word, held in self.holders.items()}
        self._general = np.array(["nos" in words(name.text) for name in names], dtype=float)
        self._numbered = np.array([sum(word[:1].isdigit() for word in parts) for parts in self.words])
        self._lines = "\n".join(" ".join(_telling(parts)) for parts in self.words)
        self._starts = np.cumsum([len(line) + 1 for line in self._lines.split("\n")])
        self.alike = lru_cache(1 << 14)(self._alike)
        self._spelled_out = lru_cache(1 << 12)(self._find_spelled_out)

    def evidence(self, text: str, implied: frozenset[str]) -> Evidence:
        """`implied` are the words that the text's column leaves unsaid."""
        own = spelled(text)
        given, abbreviated = np.zeros((2, len(self.names)))
        likeness = dict.fromkeys(implied.intersection(self.holders), _IMPLIED)
        for word, weight in zip(own, self.shares(text), strict=True):
            best = np.zeros(len(self.names))
            for other, near in reversed(self.alike(word).items()):
                best[self._places[other]] = near
                likeness[other] = max(near, likeness.get(other, 0))
            given += weight * best
        covered = np.zeros(len(self.names))
        for word, near in likeness.items():
            covered[self._places[word]] += near * self._shares[word]
        for short in list(self._abbreviations(text))[:_MOST_ABBREVIATIONS]:
            for at, share in self._spelled_out(short).items():
                abbreviated[at] = max(abbreviated[at], share)
        return {
            "words": given,
            "covered": covered * (given > 0),
            "bm25": self._terms.bm25(own),
            "letters": self._letters.likeness(_letters(text)),
            "initials": abbreviated,
            "general": self._general * (given > 0),
            "opposed": self._opposed(own),
            "other_number": self._other_number(own),
        }

    def shares(self, text: str) -> Floats:
        """How much each of the text's words counts: a rare one more, and a misspelled one as what it seems to be."""
        weights = np.array([self._terms.weight(next(iter(self.alike(word)), word)) for word in spelled(text)])
        return np.asarray(weights / weights.sum())

    def _cost(self, word: str) -> float:
        return self._terms.weight(word) / (4 if word in word_set("implied") else 1)

    def _alike(self, word: str) -> dict[str, float]:
        """The names' words that are this one, misspelled, cut short or run into another, the nearest first."""
        found = {word: 1.0} if word in self.holders else {}
        if len(word) > 2 and word.isalpha():
            near = process.extract(word, self._vocabulary, scorer=fuzz.ratio, score_cutoff=_RESPELLED)
            found = {other: score / 100 - 0.1 for other, score, _ in near} | found
            for other in [each for each in self._vocabulary if each in word or word in each]:
                short, long = sorted((word, other), key=len)
                part = _CUT_SHORT if len(short) > 2 and long.startswith(short) else _WITHIN * (len(short) > 4)
                found[other] = max(found.get(other, 0), part)
        kept = (pair for pair in found.items() if pair[1] and pair[0].startswith("non") == word.startswith("non"))
        return dict(sorted(kept, key=lambda pair: -pair[1]))

    def _abbreviations(self, text: str) -> Iterator[str]:
        for short in dict.fromkeys(_ABBREVIATION.findall(text[:300].replace("_", " "))):
            if sum(map(str.isupper, short)) > 1 or short.lower() not in self.holders:
                yield short.lower()

    def _find_spelled_out(self, short: str) -> dict[int, float]:
        """For the names with a run of words that these letters abbreviate: how much of the name, and how well."""
        # A long abbreviation may pass over a word, as `STEC` does in `Shiga toxin-producing Escherichia coli`.
        skip = r"|\S* \S+ %s" if len(short) > 3 else "%.0s"
        pattern = short[0] + "".join(rf"(?:\S* {letter}|[^\s{letter}]*{letter}{skip % letter})" for letter in short[1:])
        found: dict[int, float] = {}
        for run in re.finditer(rf"(?<!\S){pattern}", self._lines):
            at, spanned = int(np.searchsorted(self._starts, run.start(), side="right")), run[0].count(" ") + 1
            if short not in self.words[at]:
                initials = sum(word[0] in short for word in run[0].split())
                share = (
                    min(1, initials / max(len(short), spanned))
                    * min(1, (len(short) + 1) / 4)
                    * spanned
                    / len(_telling(self.words[at]))
                )
                found[at] = max(found.get(at, 0), share)
        return found

    def _opposed(self, own: Words) -> Floats:
        """The names that have the opposite of one of the words, and not the word itself."""
        against = np.zeros(len(self.names))
        for word in own:
            flipped = word.removeprefix("non") if word.startswith("non") else f"non{word}"
            for opposite in (opposites(word) | {flipped}).difference(own).intersection(self.holders):
                against[np.setdiff1d(self._places[opposite], self.holders.get(word, []))] = 1
        return against

    def _other_number(self, own: Words) -> Floats:
        """The names that lack one of the text's numbers and have another: `CD14`, for `CD19`."""
        numbers = [word for word in own if word[:1].isdigit()]
        shared = sum(map(self._terms.holding, numbers), np.zeros(len(self.names)))
        return np.asarray((shared < len(numbers)) & (shared < self._numbered), dtype=float)


def _letters(text: str) -> Terms:
    return letter_runs((*spelled(text), *tokens(_LOOSE_MARKS.sub(" ", text[:300]))))


def _telling(parts: Words) -> list[str]:
    return [word for word in parts if word.isalnum() and word not in word_set("slight")]


name_index = lru_cache(32)(NameIndex)
