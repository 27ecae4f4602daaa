"""Each kind of evidence that a column is an attribute, as a number for every attribute of a standard."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from harmolog.primitives.matching.columns.contents import Contents
from harmolog.primitives.matching.columns.index import Floats, TermIndex, trigrams, words
from harmolog.primitives.matching.columns.names import first_sentence, names_of
from harmolog.primitives.matching.columns.words import Wording, vocabulary, wording
from harmolog.primitives.matching.embedding import Embedder, Vectors
from harmolog.primitives.matching.results import Hint
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

Evidence = dict[str, Floats]

_TRUST = {"own": 1.0, "same": 1.0, "loose": 0.9, "description": 0.9}


class Targets:
    """A standard's attributes, indexed under all their names."""

    def __init__(
        self,
        attributes: Sequence[Attribute],
        embedder: Embedder | None,
        hints: Sequence[Hint] = (),
        *,
        other_names: bool = True,
    ) -> None:
        self.attributes = attributes
        self.names = [names_of(attribute)[: None if other_names else 1] for attribute in attributes]
        self._embedder = embedder
        flat = [name for names in self.names for name in names]
        self._wordings = [name.wording for name in flat]
        self._starts = np.cumsum([0, *(len(names) for names in self.names[:-1])])
        self._trust = np.array([_TRUST[name.origin] for name in flat])
        self._exact = np.array([name.exact for name in flat])
        self._gists = np.array([hash(name.wording.gist) for name in flat])
        self._tokens = np.array([hash(names[0].wording.tokens) for names in self.names])
        self._words = TermIndex(self._wordings, words)
        self._trigrams = TermIndex(self._wordings, trigrams)
        self._contents = Contents(attributes)
        self.hints = HintIndex(hints, attributes)
        self._common = np.array([any(name.origin in ("same", "loose") for name in names) for names in self.names])
        self._deprecated = np.array([attribute.deprecated or attribute.system for attribute in attributes])

    def evidence(self, column: ColumnProfile) -> Evidence:
        header = wording(column.name)
        found = self._named(header)
        if column.description.strip():
            described = self._named(first_sentence(column.description))
            better = described["words"] * _TRUST["description"] > found["words"]
            found = {kind: np.where(better, described[kind], found[kind]) for kind in found}
        return {
            **found,
            **self._contents.evidence(column),
            "identical": self._tokens == hash(header.tokens),
            "common": self._common,
            "deprecated": self._deprecated,
        }

    def _named(self, text: Wording) -> Evidence:
        ours, theirs = self._words.shares(text)
        same = self._gists == hash(text.gist)
        known = vocabulary()
        found = {
            "words": self._best(np.sqrt(ours * theirs)),
            "explained": self._best(ours),
            "letters": self._best(self._trigrams.likeness(text)),
            "same": np.maximum.reduceat(same & self._exact, self._starts),
            "known": np.maximum.reduceat(same, self._starts),
            "contrast": self._contrast(text),
            "shift": self._lacking(known.shifting.intersection(text.words)),
            "narrower": self._narrower(text),
            "computed": self._lacking(known.computed.intersection(text.words)),
        }
        if self._embedder:
            found["meaning"] = self._best(self._vectors @ self._embedder.embed([" ".join(text.words)])[0])
        return found

    def _best(self, by_name: Floats) -> Floats:
        return np.maximum.reduceat(by_name * self._trust, self._starts)

    def _lacking(self, wanted: frozenset[str]) -> Floats:
        """Whether none of an attribute's names has one of these words."""
        lacking = np.zeros(len(self.attributes))
        for word in wanted:
            lacking[~self._holding(frozenset([word]), self._by_any_word)] = 1
        return lacking

    def _narrower(self, text: Wording) -> Floats:
        """Whether every name of an attribute has a word that shifts its meaning, and that `text` lacks."""
        shifted = np.zeros(len(self._wordings))
        for word in vocabulary().shifting.difference(text.words):
            shifted[self._words.holders(word)] = 1
        return np.minimum.reduceat(shifted, self._starts)

    def _contrast(self, text: Wording) -> Floats:
        contrast = np.zeros(len(self.attributes))
        for group in vocabulary().contrasts:
            if ours := group.intersection(text.words):
                contrast[self._holding(group, self._by_own_word) & ~self._holding(ours, self._by_own_word)] = 1
        return contrast

    def _holding(self, wanted: frozenset[str], holders: dict[str, list[int]]) -> np.ndarray:
        holding = np.zeros(len(self.attributes), dtype=bool)
        holding[[position for word in wanted for position in holders.get(word, ())]] = True
        return holding

    @cached_property
    def _by_own_word(self) -> dict[str, list[int]]:
        return self._holders(lambda names: names[:1])

    @cached_property
    def _by_any_word(self) -> dict[str, list[int]]:
        return self._holders(lambda names: names)

    def _holders(self, chosen: Callable) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for position, names in enumerate(self.names):
            for word in {word for name in chosen(names) for word in name.wording.words}:
                holders[word].append(position)
        return holders

    @cached_property
    def _vectors(self) -> Vectors:
        assert self._embedder
        return self._embedder.embed_cached([" ".join(each.words) for each in self._wordings])


class HintIndex:
    """People's earlier choices of an attribute, looked up by header."""

    def __init__(self, hints: Sequence[Hint], attributes: Sequence[Attribute]) -> None:
        positions = {attribute.name: position for position, attribute in enumerate(attributes)}
        self._hints = [hint for hint in dict.fromkeys(hints) if hint.target in positions]
        self._owners = np.array([positions[hint.target] for hint in self._hints], dtype=int)
        self._index = TermIndex([wording(hint.source) for hint in self._hints], trigrams)
        self._size = len(attributes)

    def evidence(self, header: Wording) -> Evidence:
        likeness = np.zeros(self._size)
        np.maximum.at(likeness, self._owners, self._index.likeness(header))
        return {"hint": likeness}

    def nearest(self, header: Wording, position: int) -> str:
        """The hinted header that is most like this one, of those that were mapped to an attribute."""
        return self._hints[int(np.argmax(self._index.likeness(header) * (self._owners == position)))].source
