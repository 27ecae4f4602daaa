"""Step 2: each open value's likeliest candidates, with the evidence on them from the value and from its column."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from harmolog.primitives.matching.embedding import Embedder, Vectors
from harmolog.primitives.matching.language.words import fold, is_marked
from harmolog.primitives.matching.results import Candidate, Hint
from harmolog.primitives.matching.signals import Floats
from harmolog.primitives.matching.values.names import Evidence, Name, NameIndex, name_index, spelled

LENGTH = 40
MAX_COMPARED = 1000
"""Only a column's commonest open values are embedded, and are evidence about each other."""

_ROUGH = {
    "words": 4,
    "covered": 3,
    "letters": 3,
    "initials": 4,
    "rule": 8,
    "hint": 8,
    "opposed": -3,
    "other_number": -3,
}
_ROUGH_MEANING, _ROUGH_NONE = 6, 8
"""A first guess at the log-odds, which picks the shortlist and tells what the column's other values probably are."""
_NEAR_HINT, _SHORT_WORD = 80, 5


class Doubt(NamedTuple):
    """An open value, the rules' candidates, and the words to compare: none for `NA`, and its term's for a code."""

    text: str
    ruled: Sequence[Candidate]
    wording: str | None
    hinted: Sequence[str] = ()
    """What people chose for values with the same words."""


@dataclass
class Shortlist:
    doubt: Doubt
    names: list[Name]
    """For each candidate, the name that is most like the value."""
    evidence: Evidence
    places: list[int] = field(default_factory=list)
    guess: Floats = field(default_factory=lambda: np.zeros(0))


def hinted(doubts: Sequence[Doubt], hints: Sequence[Hint]) -> list[Doubt]:
    sources = [fold(hint.source) for hint in hints]

    def chosen(text: str) -> list[str]:
        near = process.extract(fold(text), sources, scorer=fuzz.token_sort_ratio, score_cutoff=_NEAR_HINT)
        return [hints[at].target for _, _, at in near if _same_words(hints[at].source, text)]

    return [doubt._replace(hinted=chosen(doubt.text)) for doubt in doubts]


def unworded(doubt: Doubt) -> Shortlist:
    """Only the rules and people have anything to say on a value whose spelling means nothing."""
    ruled = dict.fromkeys(doubt.hinted, 0.0) | {each.target: each.score for each in doubt.ruled if each.score}
    evidence = {
        "rule": np.array(list(ruled.values())),
        "hint": np.array([target in doubt.hinted for target in ruled], dtype=float),
        "unworded": np.ones(len(ruled)),
    }
    return Shortlist(doubt, [Name(target, target) for target in ruled], evidence)


@dataclass
class Column:
    """What is known of a column besides its open values."""

    names: tuple[Name, ...]
    implied: frozenset[str]
    accepted: Mapping[str, str]
    hints: Sequence[Hint]
    embedder: Embedder | None
    index: NameIndex = field(init=False)

    def __post_init__(self) -> None:
        self.index = name_index(self.names)
        self._own = {name.value: at for at, name in enumerate(self.names) if not name.vocabulary}
        self._owners = np.array([self._own[name.value] for name in self.names])
        self._vectors = self.embedder.embed_cached([name.text for name in self.names]) if self.embedder else None

    def shortlists(self, doubts: Sequence[Doubt]) -> list[Shortlist]:
        """The doubts come commonest first."""
        lists = [self._shortlist(doubt, embedded=at < MAX_COMPARED) for at, doubt in enumerate(doubts)]
        if compared := [each for each in lists[:MAX_COMPARED] if each.places]:
            pairs = [*self.accepted.items(), *((hint.source, hint.target) for hint in self.hints)][:MAX_COMPARED]
            texts = [each.doubt.wording or "" for each in compared] + [text for text, _ in pairs]
            guesses = [dict(zip(each.places, each.guess, strict=True)) for each in compared]
            guesses += [{self._own[target]: 1.0} for _, target in pairs]
            self._add_rivals(compared, guesses[: len(compared) + len(self.accepted)])
            self._add_usage(compared, texts, guesses)
            if self.embedder and self._vectors is not None:
                _add_meaning(compared, _meant(self.embedder.embed(texts), self._vectors, guesses), self._vectors)
        return lists

    def _shortlist(self, doubt: Doubt, *, embedded: bool) -> Shortlist:
        evidence = self.index.evidence(doubt.wording or "", self.implied)
        evidence["rule"] = self._spread({each.target: each.score for each in doubt.ruled})
        evidence["hint"] = self._spread(dict.fromkeys(doubt.hinted, 1))
        rough = sum(weight * evidence[kind] for kind, weight in _ROUGH.items())
        if doubt.wording and embedded and self.embedder and self._vectors is not None:
            rough = rough + _ROUGH_MEANING * (self._vectors @ self.embedder.embed([doubt.wording])[0])
        places = self._best(np.asarray(rough), evidence["rule"] + evidence["hint"] > 0)
        names, odds = [self.names[at] for at in places], np.exp(np.asarray(rough)[places] - _ROUGH_NONE)
        kept = {kind: numbers[places] for kind, numbers in evidence.items()}
        kept["synonym"] = np.array([bool(name.vocabulary) for name in names], dtype=float)
        return Shortlist(doubt, names, kept, places, odds / (1 + odds.sum()))

    def _spread(self, scores: Mapping[str, float]) -> Floats:
        """From values to all their names."""
        by_value = np.zeros(len(self.names))
        by_value[[self._own[value] for value in scores]] = list(scores.values())
        return np.asarray(by_value[self._owners])

    def _best(self, rough: Floats, named: np.ndarray) -> list[int]:
        """The best name of each of the best values. One that a rule or a person named is always among them."""
        best: dict[str, int] = {}
        for at in np.argsort(-(rough + 100 * named), kind="stable").tolist():
            if len(best) == LENGTH:
                break
            best.setdefault(self.names[at].value, at)
        return list(best.values())

    def _add_rivals(self, lists: Sequence[Shortlist], guesses: Sequence[Mapping[int, float]]) -> None:
        """Where a column's values each have a target of their own, one that another value takes is less likely."""
        taken = np.zeros(len(self.names))
        for guess in guesses:
            taken[self._owners[list(guess)]] += list(guess.values())
        firsts = [self._owners[at] for guess in guesses for at, chance in guess.items() if chance > 0.5]
        exclusive = np.interp((len(set(firsts)) + 1) / (len(firsts) + 1), (0.75, 0.92), (0, 1))
        for each in lists:
            each.evidence["taken"] = exclusive * np.log1p(2 * (taken[self._owners[each.places]] - each.guess).clip(0))

    def _add_usage(
        self, lists: Sequence[Shortlist], texts: Sequence[str], guesses: Sequence[Mapping[int, float]]
    ) -> None:
        """Where the column's other values with `blood` take names with `serum`, so may this one."""
        added = [self._added_words(text, guess) for text, guess in zip(texts, guesses, strict=True)]
        sure = [sum(guess.values()) for guess in guesses]
        beside: dict[str | None, Counter[str]] = defaultdict(Counter)
        seen: dict[str | None, float] = defaultdict(float)
        for text, more, weight in zip(texts, added, sure, strict=True):
            for word in (None, *spelled(text)):
                beside[word].update(more)
                seen[word] += weight
        for each, text, more, weight in zip(lists, texts, added, sure, strict=False):
            names = [self.index.words[at] for at in each.places]
            theirs = list({other for name in names for other in name})
            holds = np.array([[other in name for other in theirs] for name in map(set, names)])
            # The value's own guess is left out, or it would only confirm itself.
            anywhere, *near = (
                np.array([beside[word].get(o, 0) - more.get(o, 0) for o in theirs]) / (seen[word] - weight + 2)
                for word in (None, *spelled(text))
            )
            lifts = ((np.array(near) - anywhere).clip(0)[:, None] * holds).max(axis=2)
            unmatched = [[word not in name for name in names] for word in spelled(text)]
            each.evidence["usage"] = (2 * self.index.shares(text) @ (lifts * unmatched) + lifts.max(axis=0)) / 3

    def _added_words(self, text: str, guess: Mapping[int, float]) -> dict[str, float]:
        """The chance that the text's target has each word that the text lacks."""
        own = {other for word in spelled(text) for other in self.index.alike(word)}
        added: dict[str, float] = defaultdict(float)
        for at, chance in guess.items():
            for word in self.index.words[at] if chance > 0.01 else ():
                added[word] += chance * (word not in own)
        return added


def _add_meaning(lists: Sequence[Shortlist], meant: Floats, names: Vectors) -> None:
    """What all the names have in common tells none apart, so most of it is taken out before the cosine."""
    common = 0.7 * names.sum(axis=0) / (len(names) + 5)
    for each, vector in zip(lists, meant - common, strict=False):
        theirs = names[each.places] - common
        each.evidence["meaning"] = theirs @ vector / (np.linalg.norm(theirs, axis=1) * np.linalg.norm(vector))


def _meant(said: Vectors, names: Vectors, guesses: Sequence[Mapping[int, float]]) -> Floats:
    """Each text's vector, moved as the others' would have to be to reach their targets: a ridge regression."""
    moves = np.array([list(g.values()) @ (names[list(g)] - vector) for vector, g in zip(said, guesses, strict=True)])
    solved = np.linalg.solve(said.T @ said + 3 * np.eye(said.shape[1]), said.T)
    # A text's own guess is left out, or it would only confirm itself.
    leverage = np.einsum("tk,kt->t", said, solved)[:, None]
    return np.asarray(said + (said @ (solved @ moves) - leverage * moves) / (1 - leverage))


def _same_words(earlier: str, text: str) -> bool:
    """Whether they differ only in order and spelling. `CD14` is no guide to `CD19`, nor `CAD` to `AD`."""
    theirs, own = spelled(earlier), spelled(text)
    return len(theirs) == len(own) and all(
        word in theirs
        or (len(word) > _SHORT_WORD and not is_marked(word) and any(OSA.distance(word, other) == 1 for other in theirs))
        for word in own
    )
