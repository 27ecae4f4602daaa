"""Searching a vocabulary by code, name and synonym, at a cost that does not grow with its size."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import log1p

import numpy as np
import pyarrow as pa
from rapidfuzz import fuzz
from sqlalchemy import Connection

from harmolog.lineage.vocabularies.loading import MOST_POSTINGS
from harmolog.lineage.vocabularies.terms import Term, postings, terms_by_id
from harmolog.lineage.vocabularies.versions import Vocabulary
from harmolog.primitives.standards.vocabularies.words import folded, stems
from harmolog.server.sources.vocabularies import terms_coded

_SHORTLIST, _MOST_WORDS = 60, 12
# How many words fewer and more than the text a name may have. Longer names are read only where these are too few.
_FEWER, _MORE, _LONGEST = 4, 2, 100
_MOST_READ = 50_000
_SYNONYM, _INEXACT = 0.98, 0.95


@dataclass(frozen=True)
class Found:
    term: Term
    score: float
    """1 for its code or its very name."""


def search_terms(
    connection: Connection,
    vocabulary: Vocabulary,
    text: str,
    domains: Collection[str] = (),
    limit: int = 10,
    *,
    by_code: bool = True,
) -> list[Found]:
    """Best first, and of equals the standard ones."""
    keys = folded(pa.array([text]))
    key, words = keys[0].as_py(), list(dict.fromkeys(stems(keys)[0].as_py().split()))
    exact = [id for row in postings(connection, vocabulary.key, [key], range(1), domains) for id in row.terms[:limit]]
    weights, sharing = _sharing_words(connection, vocabulary, words, domains, max(limit, _SHORTLIST))
    terms = list(terms_by_id(connection, vocabulary.key, {*exact, *sharing}).values())
    found = {term.id: Found(term, score) for term, score in zip(terms, _scores(key, weights, terms), strict=True)}
    coded = _by_code(connection, vocabulary, text.strip()) if by_code else []
    found |= {term.id: Found(term, 1) for term in coded if not domains or term.domain in domains}
    return sorted(found.values(), key=lambda f: (-f.score, not f.term.standard, f.term.retired, f.term.id))[:limit]


def _by_code(connection: Connection, vocabulary: Vocabulary, text: str) -> list[Term]:
    """Or by a concept's id."""
    is_id = vocabulary.format == "athena" and text.isascii() and text.isdigit() and len(text) < 19
    by_id = terms_by_id(connection, vocabulary.key, [int(text)]).values() if is_id else ()
    return [*terms_coded(connection, vocabulary, [text])[text], *by_id]


def _sharing_words(
    connection: Connection, vocabulary: Vocabulary, words: list[str], domains: Collection[str], most: int
) -> tuple[dict[str, float], list[int]]:
    """How much each word tells, and the terms with a name that has the most of that and the least else."""
    asked, near = sorted(words, key=len)[-_MOST_WORDS:], range(max(len(words) - _FEWER, 1), len(words) + _MORE + 1)
    totals, sizes = Counter[str](), Counter[str]()
    for row in postings(connection, vocabulary.key, asked, near, domains, listed=False):
        totals[row.word] += row.total
        sizes[row.word] += min(row.total, MOST_POSTINGS)
    asked.sort(key=totals.__getitem__)
    # The commonest words have the longest lists, and tell the least.
    read = [
        word for word, size in zip(asked, accumulate(map(sizes.__getitem__, asked)), strict=True) if size <= _MOST_READ
    ]
    rows = list(postings(connection, vocabulary.key, read or asked[:1], near, domains))
    rare = [word for word in asked if totals[word] < most]
    rows += [r for r in postings(connection, vocabulary.key, rare, range(1, _LONGEST), domains) if r.length not in near]
    weights = {word: log1p(vocabulary.terms / max(totals[word], 1)) for word in words}
    if not rows:
        return weights, []
    lists = [np.unique(np.array(row.terms, np.int64)) * _LONGEST + row.length for row in rows]
    names, places = np.unique(np.concatenate(lists), return_inverse=True)
    shared = np.bincount(places, np.repeat([weights[row.word] for row in rows], list(map(len, lists))))
    best = np.argsort(-shared / (len(words) + names % _LONGEST + _MOST_WORDS), kind="stable")[:most]
    return weights, (names[best] // _LONGEST).tolist()


def _scores(key: str, weights: Mapping[str, float], terms: Sequence[Term]) -> list[float]:
    names = [(at, name) for at, term in enumerate(terms) for name in (term.name, *term.synonyms)]
    keys, scores = folded(pa.array([name for _, name in names], pa.string())), [0.0] * len(terms)
    for (at, name), own, words in zip(names, keys.to_pylist(), stems(keys).to_pylist(), strict=True):
        score = 1 if own == key else _INEXACT * _likeness(key, weights, own, set(words.split()))
        scores[at] = max(scores[at], round(score * (1 if name == terms[at].name else _SYNONYM), 3))
    return scores


def _likeness(key: str, weights: Mapping[str, float], name: str, words: set[str]) -> float:
    covered = sum(weight for word, weight in weights.items() if word in words) / (sum(weights.values()) or 1)
    covering = len(words & weights.keys()) / max(len(words), 1)
    return (2 * covered + covering + fuzz.token_sort_ratio(key, name) / 100) / 4
