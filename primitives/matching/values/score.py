"""Step 2: candidates by likeness, for the values that no rule is sure of. Likeness settles nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from harmolog.primitives.matching.data import data_file, preferred, word_set
from harmolog.primitives.matching.embedding import Embedder
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.primitives.matching.language.words import fold, terms, words
from harmolog.primitives.matching.methods import Method, checked_scores
from harmolog.primitives.matching.results import MAX_CANDIDATES, Candidate, Hint
from harmolog.primitives.matching.values.lexicon import Lexicon, lexicon_of
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

Scores = NDArray[np.float32]

_SAME_WORD = 80
_CONTEXT_VALUES = 50
_LONGEST = 300
CEILING = 0.8
"""What likeness alone can score: `ileum` looks much like `ilium`."""
WEIGHTS = {"words": 0.6, "letters": 0.15, "embedding": 0.25}
EVIDENCE = frozenset({*WEIGHTS, "context", "opposites"})

_CONTRADICTED = 0.6
_BATCH = 500
_HINT_LIKENESS = 80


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


@dataclass(frozen=True)
class Ranker:
    lexicon: Lexicon
    context: frozenset[str]
    embedder: Embedder | None = None
    evidence: frozenset[str] = EVIDENCE

    def rank(self, texts: Sequence[str]) -> Iterator[list[Candidate]]:
        index = word_index(self.lexicon)
        listed = self.embedder.embed_cached(index.texts) if self.embedder and texts else None
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            parts = {
                "words": np.stack([index.shared_words(text, self.context) for text in batch]),
                "letters": index.shared_letters(batch),
            }
            if self.embedder and listed is not None:
                parts["embedding"] = np.clip(self.embedder.embed(batch) @ listed.T, 0, 1)
            weights = {name: WEIGHTS[name] for name in parts if name in self.evidence}
            mixed = sum(parts[name] * weight for name, weight in weights.items()) / sum(weights.values())
            yield from map(self._best, batch, CEILING * np.asarray(mixed))

    def _best(self, text: str, scores: Scores) -> list[Candidate]:
        index = word_index(self.lexicon)
        against = index.contradicted(text) & ("opposites" in self.evidence)
        scores = np.where(against, scores * _CONTRADICTED, scores)
        return [
            Candidate(
                target=self.lexicon.values[at],
                score=round(float(scores[at]), 3),
                reason=self._reason(text, index.texts[at]) + (", but one word says otherwise" if against[at] else ""),
            )
            for at in _top(scores)
        ]

    def _reason(self, text: str, wording: str) -> str:
        theirs = content(wording)
        shared = " ".join(word for word in content(text) if word in theirs)
        implied = " ".join(word for word in theirs if word in self.context and word not in content(text))
        if not shared:
            return "some likeness in spelling or meaning" if self.embedder else "some likeness in spelling"
        return f"shares '{shared}'" + (f"; the column suggests '{implied}'" if implied else "")


def rank_by_method(method: Method, texts: Sequence[str], lexicon: Lexicon) -> Iterator[list[Candidate]]:
    targets = [lexicon.wording(value) for value in lexicon.values]
    for start in range(0, len(texts), _BATCH):
        for scores in checked_scores(method, texts[start : start + _BATCH], targets).astype(np.float32):
            reason = f"scored by {method.name}"
            yield [
                Candidate(target=lexicon.values[at], score=round(float(scores[at]), 3), reason=reason)
                for at in _top(scores)
            ]


class Hints:
    """Earlier answers, as candidates for values that look like theirs. A yes under another header is no guide."""

    def __init__(self, hints: Sequence[Hint], lexicon: Lexicon) -> None:
        permitted = set(lexicon.values)
        self._hints = [hint for hint in hints if hint.target in permitted and not depends_on_column(hint.source)]
        self._sources = [fold(hint.source) for hint in self._hints]

    def candidates(self, text: str) -> Iterator[Candidate]:
        alike = process.extract(fold(text), self._sources, scorer=fuzz.token_sort_ratio, score_cutoff=_HINT_LIKENESS)
        for _, likeness, at in alike:
            score = round(0.89 * likeness / 100, 3)
            # The reason does not quote the hint, which is another dataset's cell and may have to be erased with it.
            yield Candidate(target=self._hints[at].target, score=score, reason="a person chose it for a similar value")


def _top(scores: Scores) -> list[int]:
    cutoff = np.partition(scores, -MAX_CANDIDATES)[-MAX_CANDIDATES] if len(scores) > MAX_CANDIDATES else 0
    leaders = np.flatnonzero(scores >= cutoff)
    return [int(at) for at in leaders[np.argsort(-scores[leaders], kind="stable")][:MAX_CANDIDATES]]


def other_organs(text: str, target: str, column: ColumnProfile, attribute: Attribute) -> list[str]:
    """The other organs that have such a part, unless the rest of the column favours the target's."""
    lexicon = lexicon_of(attribute)
    wording, organs = set(content(lexicon.wording(target))), word_set("organs")
    own = set(content(text))
    supplied = wording & organs
    if not supplied or own & organs or not own < wording:
        return []
    index = word_index(lexicon)
    rivals = (index.completing(text) & organs) - supplied
    header = content(f"{column.name} {column.description}".replace("_", " "))
    others = [{*content(each), *index.completing(each)} for each in column.counts if set(content(each)) != own]

    def support(organ: str) -> tuple[bool, int]:
        return organ in header, sum(organ in words for words in others)

    best = max(map(support, supplied))
    return sorted((organ for organ in rivals if support(organ) >= best), key=lambda o: (support(o), o), reverse=True)
