"""Candidates for the values that no rule is sure of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process

from harmolog.primitives.matching.embedding import Embedder
from harmolog.primitives.matching.methods import Method, checked_scores
from harmolog.primitives.matching.results import MAX_CANDIDATES, Candidate, Hint
from harmolog.primitives.matching.values.lexicon import Lexicon
from harmolog.primitives.matching.values.meanings import depends_on_column
from harmolog.primitives.matching.values.similarity import Scores, content, word_index
from harmolog.primitives.matching.values.words import fold

CEILING = 0.8
"""What likeness alone can score: `ileum` looks much like `ilium`."""
WEIGHTS = {"words": 0.6, "letters": 0.15, "embedding": 0.25}
EVIDENCE = frozenset({*WEIGHTS, "context", "opposites"})

_CONTRADICTED = 0.6
_BATCH = 500
_HINT_LIKENESS = 80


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
