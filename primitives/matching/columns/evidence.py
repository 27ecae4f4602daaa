"""Each kind of evidence that a column is an attribute, as a number for every attribute of a standard."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.matching.columns.contents import Contents
from harmolog.primitives.matching.columns.index import Evidence, Floats, TermIndex, trigrams, words
from harmolog.primitives.matching.columns.names import Name, first_sentence, names_of
from harmolog.primitives.matching.columns.sections import without_sections
from harmolog.primitives.matching.columns.words import Wording, vocabulary, wording
from harmolog.primitives.matching.embedding import Embedder, Vectors
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

# What a description or a loose name is worth beside a true name.
_DISCOUNT = 0.9


class Targets:
    """A standard's attributes, indexed under all their names."""

    def __init__(
        self,
        attributes: Sequence[Attribute],
        embedder: Embedder | None,
        names: Sequence[tuple[Name, ...]] | None = None,
    ) -> None:
        self.attributes = attributes
        self.names = names or names_of(attributes)
        self.embedder = embedder
        flat = [name for each in self.names for name in each]
        self._wordings = [name.wording for name in flat]
        self._starts = np.cumsum([0, *(len(each) for each in self.names[:-1])])
        self._exact = np.array([name.exact for name in flat])
        self._trust = np.where(self._exact, 1, _DISCOUNT)
        self._gists = np.array([hash(name.wording.gist) for name in flat])
        self._tokens = np.array([hash(each[0].wording.tokens) for each in self.names])
        self._words = TermIndex(self._wordings, words)
        self._trigrams = TermIndex(self._wordings, trigrams)
        self._contents = Contents(attributes)
        self._common = self._any(np.array([name.origin in ("same", "loose") for name in flat]))
        # One word, such as `name` or `state`, turns up in any header unless it is a well-known variable.
        common = np.repeat(self._common, [len(each) for each in self.names])
        self._telling = np.array([len(each.gist) > 1 for each in self._wordings]) | common
        self._gist_words = TermIndex(self._wordings, lambda text: sorted(text.gist))
        self._deprecated = np.array([attribute.deprecated or attribute.system for attribute in attributes])

    def evidence(self, columns: Sequence[ColumnProfile]) -> Iterator[Evidence]:
        for column, rest in zip(columns, without_sections([column.name for column in columns]), strict=True):
            yield self._evidence(column, [wording(rest), first_sentence(column.description)])

    def _evidence(self, column: ColumnProfile, other_texts: Sequence[Wording]) -> Evidence:
        header = wording(column.name)
        found = self._naming(header)
        for other in (self._naming(text) for text in other_texts if text.words):
            better = other["words"] * _DISCOUNT > found["words"]
            found = {kind: np.where(better, other[kind], found[kind]) for kind in found}
        return {
            **found,
            **self._contents.evidence(column, found),
            "identical": self._tokens == hash(header.tokens),
            "common": self._common,
            "deprecated": self._deprecated,
        }

    def _naming(self, text: Wording) -> Evidence:
        ours, theirs = self._words.shares(text)
        same = self._gists == hash(text.gist)
        found = {
            "words": self._best(np.sqrt(ours * theirs)),
            "explained": self._best(ours),
            "letters": self._best(self._trigrams.likeness(text)),
            "same": self._any(same & self._exact),
            "known": self._any(same),
            "whole": self._any(self._telling & self._gist_words.held_in(text.words)),
            "computed": self._computed(text),
        }
        if self.embedder:
            found["meaning"] = self._best(self._vectors @ self.embedder.embed([" ".join(text.words)])[0])
        return found

    def _computed(self, text: Wording) -> NDArray[np.bool_]:
        """Whether the text speaks of a computed result, in a word that the attribute lacks."""
        lacking = np.zeros(len(self.attributes), dtype=bool)
        for word in vocabulary().computed.intersection(text.words):
            lacking |= ~self._any(self._words.holding(word))
        return lacking

    def _best(self, by_name: NDArray[Any]) -> Floats:
        return np.maximum.reduceat(by_name * self._trust, self._starts)

    def _any(self, by_name: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(by_name, self._starts)

    @cached_property
    def _vectors(self) -> Vectors:
        assert self.embedder
        return self.embedder.embed_cached([" ".join(each.words) for each in self._wordings])
