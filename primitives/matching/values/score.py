"""Step 2: candidates by likeness, for the values that no rule is sure of. Likeness settles nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from harmolog.primitives.matching.context import TableContext, organs_in
from harmolog.primitives.matching.data import word_set
from harmolog.primitives.matching.embedding import Embedder
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.primitives.matching.language.words import content, fold, header_words, opposites, words
from harmolog.primitives.matching.methods import Method, checked_scores
from harmolog.primitives.matching.results import MAX_CANDIDATES, Candidate, Hint
from harmolog.primitives.matching.values.lexicon import Lexicon, lexicon_of
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

Scores = NDArray[np.float32]

_CEILING = 0.8
"""What likeness alone can score: `ileum` looks much like `ilium`."""
WEIGHTS = {"words": 0.6, "letters": 0.15, "embedding": 0.25}

_SAME_WORD = 80
_VOTING_VALUES = 50
_CONTRADICTED = 0.6
_BATCH = 500
_HINT_LIKENESS = 80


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
        self.spelled_like = lru_cache(1 << 14)(self._find_spelled_like)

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

    def shared_words(self, text: str, implied: frozenset[str]) -> Scores:
        """The mean of how much of the value a candidate covers, and how much of the candidate the value covers."""
        given, covered = np.zeros((2, len(self.texts)), dtype=np.float32)
        total = 0.0
        for word in content(text):
            alike = self.spelled_like(word)
            weight = self._weight(alike[0][0] if alike else word)
            total += weight
            for other, likeness in reversed(alike):
                given[self._holders[other]] += weight * likeness
                covered[self._holders[other]] += self._cost(other) * likeness
        touched = given > 0
        for word in implied.intersection(self._holders).difference(content(text)):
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
            for opposite in (opposites(word) | {flipped}).difference(own).intersection(self._holders):
                against[np.setdiff1d(self._holders[opposite], self._holders.get(word, []))] = True
        return against

    def completing(self, text: str) -> set[str]:
        """The further words of the permissible values that hold all of the text's."""
        own = set(content(text))
        holders = (self._words[at] for at in self._holders.get(min(own, default=""), ()))
        return {word for parts in holders if own <= set(parts) for word in parts} - own - word_set("slight")

    def implied(self, texts: Sequence[str]) -> frozenset[str]:
        """The words that would complete most of a column's values: `pancreas`, for head, body and tail."""
        votes = Counter(word for text in texts[:_VOTING_VALUES] for word in self.completing(text))
        most = max(votes.values(), default=0)
        best = frozenset(word for word, count in votes.items() if count == most > 1)
        return best if len(best) <= 2 else frozenset()


word_index = lru_cache(64)(WordIndex)


class Ranker:
    """Ranks one column's values, with the words that its header and its other values imply."""

    def __init__(self, lexicon: Lexicon, header: str, texts: Sequence[str]) -> None:
        self._values, self._index = lexicon.values, word_index(lexicon)
        self._implied = frozenset(header_words(header)).difference(lexicon.header) | self._index.implied(texts)

    def rank(self, texts: Sequence[str], embedder: Embedder | None = None) -> dict[str, list[Candidate]]:
        ranked = {}
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            parts = {
                "words": np.stack([self._index.shared_words(text, self._implied) for text in batch]),
                "letters": self._index.shared_letters(batch),
            }
            if embedder:
                parts["embedding"] = np.clip(embedder.embed(batch) @ embedder.embed_cached(self._index.texts).T, 0, 1)
            mixed = sum(part * WEIGHTS[name] for name, part in parts.items()) / sum(WEIGHTS[name] for name in parts)
            for text, scores in zip(batch, _CEILING * np.asarray(mixed), strict=True):
                ranked[text] = list(self._best(text, scores, "spelling or meaning" if embedder else "spelling"))
        return ranked

    def _best(self, text: str, scores: Scores, likeness: str) -> Iterator[Candidate]:
        against, own = self._index.contradicted(text), content(text)
        for at, score in _top(np.where(against, scores * _CONTRADICTED, scores)):
            theirs = content(self._index.texts[at])
            shared = " ".join(word for word in own if word in theirs)
            implied = " ".join(word for word in theirs if word in self._implied and word not in own)
            reason = f"shares '{shared}'" if shared else f"some likeness in {likeness}"
            reason += f"; the column suggests '{implied}'" if shared and implied else ""
            reason += ", but one word says otherwise" if against[at] else ""
            yield Candidate(target=self._values[at], score=score, reason=reason)


def rank_by_method(method: Method, texts: Sequence[str], lexicon: Lexicon) -> Iterator[list[Candidate]]:
    targets, reason = [lexicon.wording(value) for value in lexicon.values], f"scored by {method.name}"
    for start in range(0, len(texts), _BATCH):
        for scores in checked_scores(method, texts[start : start + _BATCH], targets).astype(np.float32):
            yield [Candidate(target=lexicon.values[at], score=score, reason=reason) for at, score in _top(scores)]


def rank_by_hints(hints: Sequence[Hint], texts: Sequence[str], lexicon: Lexicon) -> dict[str, list[Candidate]]:
    """Earlier answers, as candidates for values that look like theirs. A yes under another header is no guide."""
    permitted = set(lexicon.values)
    usable = [hint for hint in hints if hint.target in permitted and not depends_on_column(hint.source)]
    alike = partial(process.extract, choices=[fold(hint.source) for hint in usable], scorer=fuzz.token_sort_ratio)
    # The reason does not quote the hint, which is another dataset's cell and may have to be erased with it.
    reason = "a person chose it for a similar value"
    return {
        text: [
            Candidate(target=usable[at].target, score=round(0.89 * likeness / 100, 3), reason=reason)
            for _, likeness, at in alike(fold(text), score_cutoff=_HINT_LIKENESS)
        ]
        for text in texts
    }


def _top(scores: Scores) -> list[tuple[int, float]]:
    cutoff = np.partition(scores, -MAX_CANDIDATES)[-MAX_CANDIDATES] if len(scores) > MAX_CANDIDATES else 0
    leaders = np.flatnonzero(scores >= cutoff)
    best = leaders[np.argsort(-scores[leaders], kind="stable")][:MAX_CANDIDATES]
    return [(int(at), round(float(scores[at]), 3)) for at in best]


def completes(text: str, target: str, column: ColumnProfile, attribute: Attribute, context: TableContext) -> bool:
    """Whether the target has all the value's words, or mends their spelling, and adds none that would be a guess."""
    lexicon = lexicon_of(attribute)
    index, wording = word_index(lexicon), lexicon.wording(target)
    own = {next(iter(index.spelled_like(word)), (word,))[0] for word in content(text)} - word_set("slight")
    added = set(content(wording)) - own - word_set("slight") - word_set("implied")
    if not own or not own.issubset(content(wording)) or depends_on_column(text):
        return False
    organs = organs_in(wording) - organs_in(text) if added else frozenset()
    if organs and context.organs:
        return not organs.isdisjoint(context.organs)
    return added <= index.implied(list(column.counts)).union(header_words(column.name), lexicon.header)


def other_organs(text: str, target: str, column: ColumnProfile, attribute: Attribute) -> list[str]:
    """The other organs that have such a part, unless the rest of the column favours the target's."""
    lexicon = lexicon_of(attribute)
    wording, organs = set(content(lexicon.wording(target))), word_set("organs")
    own = set(content(text))
    supplied = wording & organs
    if not supplied or own & organs or not own < wording:
        return []
    index = word_index(lexicon)
    possible = (index.completing(text) & organs) - supplied
    header = content(f"{column.name} {column.description}".replace("_", " "))
    others = [{*content(each), *index.completing(each)} for each in column.counts if set(content(each)) != own]

    def support(organ: str) -> tuple[bool, int]:
        return organ in header, sum(organ in words for words in others)

    best = max(map(support, supplied))
    return sorted((organ for organ in possible if support(organ) >= best), key=lambda o: (support(o), o), reverse=True)
