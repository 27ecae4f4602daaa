"""Methods by name, and the protocol through which a caller plugs in its own."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.utils import default_process

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.embedding import Embedder, load_embedder

Scores = NDArray[np.floating[Any]]


@runtime_checkable
class Method(Protocol):
    """A way to say how alike texts are. Its name and version go on the record."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> Scores:
        """One row for each source and one column for each target, from 0 (unrelated) to 1 (the same)."""


class RapidFuzz:
    """Edit distance alone: the baseline."""

    name = "rapidfuzz"
    version = "1"

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> Scores:
        return np.asarray(process.cdist(sources, targets, scorer=fuzz.WRatio, processor=default_process) / 100)


class Lexical:
    """Spelling, whatever the order of the words. The matchers add their rules to it, and load no model."""

    name = "lexical"
    version = "1"

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> Scores:
        scorers = (fuzz.token_sort_ratio, fuzz.token_set_ratio)
        ratios = [process.cdist(sources, targets, scorer=scorer, processor=default_process) for scorer in scorers]
        return np.asarray(np.mean(ratios, axis=0) / 100)


class Embedding:
    """Meaning alone."""

    name = "embedding"

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self.version = f"1+{embedder.name}"

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> Scores:
        return np.asarray(np.clip(self.embedder.embed(sources) @ self.embedder.embed_cached(targets).T, 0, 1))


class Mix(Embedding):
    """Spelling and meaning. The matchers add their rules to it."""

    name = "mix"

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> Scores:
        return (Lexical().score(sources, targets) + super().score(sources, targets)) / 2


METHOD_NAMES = ("mix", "lexical", "embedding", "rapidfuzz")


def resolve_method(method: str | Method) -> Method:
    """The method that will really run: `lexical` stands in for `mix` where there is no embedding model."""
    if not isinstance(method, str):
        if not isinstance(method, Method):
            raise InputError(f"{method!r} is no matching method: it needs `name`, `version` and `score`.")
        return method
    if method not in METHOD_NAMES:
        raise UnknownName("matching method", method, METHOD_NAMES)
    if method in ("lexical", "rapidfuzz"):
        return Lexical() if method == "lexical" else RapidFuzz()
    if embedder := load_embedder():
        return Mix(embedder) if method == "mix" else Embedding(embedder)
    if method == "embedding":
        raise InputError(
            "The method 'embedding' needs the embedding model, which is turned off or could not be fetched. "
            "Go online, name its folder in HARMOLOG_EMBEDDINGS, or choose 'mix' or 'lexical'."
        )
    return Lexical()


def checked_scores(method: Method, sources: Sequence[str], targets: Sequence[str]) -> Scores:
    """The method's scores, refused unless they keep to the protocol."""
    expected = (len(sources), len(targets))
    if not all(expected):
        return np.zeros(expected)
    scores = np.asarray(method.score(sources, targets), dtype=float)
    if scores.shape != expected:
        raise InputError(f"The method {method.name!r} gave scores of shape {scores.shape}; {expected} was expected.")
    if not np.all((scores > -1e-4) & (scores < 1 + 1e-4)):
        raise InputError(f"The method {method.name!r} gave scores that are not between 0 and 1.")
    return np.asarray(np.clip(scores, 0, 1))
