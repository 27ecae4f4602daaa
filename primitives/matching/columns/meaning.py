"""Evidence from sentence embeddings: of whole texts, word by word, and of the table."""

import re
from collections.abc import Sequence

import numpy as np

from harmolog.primitives.matching.columns.pair import Evidence
from harmolog.primitives.matching.embedding import Embedder, Vectors
from harmolog.primitives.matching.language.headers import Wording, importance, vocabulary, wording
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.language.names import ByName, Names, first_sentence
from harmolog.primitives.matching.signals import Floats, TermIndex
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|_")
_UNRELATED = 0.3
"""The cosine of two words that have nothing to do with each other."""
_WORDS_READ = 16
_VALUES_READ = 8


class Meaning:
    def __init__(self, attributes: Sequence[Attribute], names: Sequence[Names], embedder: Embedder) -> None:
        self._embedder, self._names = embedder, ByName(names)
        self._by_name = embedder.embed_cached([" ".join(text.words) for text in self._names.wordings])
        self._whole = embedder.embed_cached([_sentence(each.bare_name, each.description) for each in attributes])
        own = [each[0].wording.words or ("",) for each in names]
        words, self._word_at = np.unique([word for name in own for word in name], return_inverse=True)
        self._by_word = embedder.embed_cached(words.tolist())
        self._known = dict(zip(words.tolist(), self._by_word, strict=True))
        rarity = TermIndex(own, importance).weight
        self._weights = np.array([rarity(word) for name in own for word in name])
        self._starts = np.cumsum([0, *map(len, own[:-1])])
        listings = [_listing([each.labels.get(value, value) for value in each.values]) for each in attributes]
        self._by_values, self._listed = embedder.embed_cached(listings), np.array(list(map(bool, listings)))
        nodes, self._node_at = np.unique([each.node or "" for each in attributes], return_inverse=True)
        self._by_node = embedder.embed_cached([_sentence(node).lower() for node in nodes.tolist()])
        self._centres = np.stack([_centre(self._whole[self._node_at == at]) for at in range(len(nodes))])

    def of_table(self, name: str, columns: Sequence[ColumnProfile]) -> Evidence:
        """How near each attribute's node is to the table's name, and to its columns as a whole."""
        title = self._vector(_sentence(name))
        topic = _centre(np.stack([self._of_text(column.name, column.description) for column in columns]))
        return {
            "node_named": _related(self._by_node @ title)[self._node_at],
            "node_of_name": self._below_best(self._centres @ title),
            "node_of_columns": self._below_best(self._centres @ topic),
        }

    def of_name(self, text: Wording) -> Evidence:
        return {"meaning": self._names.best(self._by_name @ self._vector(" ".join(text.words)))}

    def of_column(self, header: Wording, description: str) -> Evidence:
        words = list(dict.fromkeys((*header.words, *first_sentence(description).words)))[:_WORDS_READ] or [""]
        # Embedding is slow, and a table can hold hundreds of assay results, whose headers are names of genes and tools.
        words = [word for word in words if word in self._known or not _is_result(header.text)] or [""]
        near = _related(np.stack([self._vector(word) for word in words]) @ self._by_word.T)[:, self._word_at]
        return {
            "text": self._whole @ self._of_text(header.text, description),
            "words_meant": self._sum(near.max(axis=0) * self._weights) / self._sum(self._weights),
        }

    def of_values(self, column: ColumnProfile) -> Evidence:
        text = _listing(list(column.counts)[:_VALUES_READ]) if column.kind in ("category", "text") else ""
        return {"values_meant": _related(self._by_values @ self._vector(text)) * self._listed * bool(text)}

    def _sum(self, by_word: Floats) -> Floats:
        return np.add.reduceat(by_word, self._starts)

    def _below_best(self, by_node: Vectors) -> Vectors:
        return np.asarray((by_node - by_node.max())[self._node_at])

    def _of_text(self, header: str, description: str) -> Vectors:
        return self._vector(" ".join(wording(header).words) if _is_result(header) else _sentence(header, description))

    def _vector(self, text: str) -> Vectors:
        return np.asarray(self._known[text] if text in self._known else self._embedder.embed([text])[0])


def _is_result(header: str) -> bool:
    return not vocabulary().computed.isdisjoint(wording(header).words)


def _sentence(name: str, description: str = "") -> str:
    return " ".join(_JOINT.sub(" ", f"{name}. {description}" if description else name).split())


def _listing(values: Sequence[str]) -> str:
    """A few of the values, from all over the list."""
    spread = values[:: len(values) // _VALUES_READ or 1]
    return ", ".join(value for value in spread if not is_missing_word(value))


def _centre(vectors: Vectors) -> Vectors:
    total = vectors.sum(axis=0)
    return np.asarray(total / np.linalg.norm(total))


def _related(cosines: Vectors) -> Floats:
    return np.asarray(np.clip((cosines - _UNRELATED) / (1 - _UNRELATED), 0, 1))
