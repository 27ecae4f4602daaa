"""Matching a table's columns to a standard's attributes: retrieve the evidence, score it, accept or ask."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType

from harmolog.primitives.matching.columns.accept import settle
from harmolog.primitives.matching.columns.hints import HintIndex
from harmolog.primitives.matching.columns.model import Limits, fitted_model
from harmolog.primitives.matching.columns.retrieve import Targets
from harmolog.primitives.matching.columns.score import Ranker, Ranking
from harmolog.primitives.matching.context import TableContext, table_context
from harmolog.primitives.matching.embedding import LEXICAL_NOTE, Embedder
from harmolog.primitives.matching.language.names import names_of
from harmolog.primitives.matching.methods import Lexical, Method, Mix, checked_scores, resolve_method
from harmolog.primitives.matching.results import Hint, Matches
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.profile import ColumnProfile

# A plain method's scores are not probabilities, so only a near-perfect one counts as sure.
_PLAIN_LIMITS = Limits(threshold=0.95, margin=0.03, floor=0.6, unchecked_floor=0.6, sure=2, additive=False)


def match_columns(
    columns: Sequence[ColumnProfile],
    standard: Standard,
    *,
    method: str | Method = "mix",
    settled: Mapping[str, Sequence[str]] = MappingProxyType({}),
    hints: Sequence[Hint] = (),
    synonyms: Mapping[str, Sequence[str]] = MappingProxyType({}),
    context: TableContext | None = None,
) -> Matches:
    """One match for each column, in order.

    `settled` gives the attributes that a person chose for some columns (none, to leave one out); no other column is
    accepted for those. `hints` lift candidates under `mix` and `lexical`, and never get a column accepted.
    `synonyms` are other names of some attributes: evidence, and no verdict.
    Without a `context`, one is worked out from the columns alone.
    """
    resolved, context = resolve_method(method), context or table_context("", columns)
    if standard.companions:
        own = tuple(attribute for attribute in standard.attributes if attribute.name not in standard.companions)
        standard = standard.model_copy(update={"attributes": own})
    rankings, limits = _rank(columns, standard, resolved, hints, synonyms, context)
    return Matches(
        matches=settle(columns, standard.attributes, rankings, limits, settled),
        method=resolved.name,
        version=resolved.version,
        notes=(LEXICAL_NOTE,) if method == "mix" and resolved.name != "mix" else (),
    )


@dataclass(frozen=True)
class _Standard:
    names: tuple[str, ...]
    attributes: tuple[Attribute, ...] = field(hash=False)
    synonyms: Mapping[str, Sequence[str]] = field(hash=False)


@lru_cache(4)
def _indexed(standard: _Standard, embedder: Embedder | None) -> Targets:
    return Targets(standard.attributes, embedder, names_of(standard.attributes, standard.synonyms))


def _rank(
    columns: Sequence[ColumnProfile],
    standard: Standard,
    method: Method,
    hints: Sequence[Hint],
    synonyms: Mapping[str, Sequence[str]],
    context: TableContext,
) -> tuple[list[Ranking], Limits]:
    attributes = standard.attributes
    if not attributes or not columns:
        return [() for _ in columns], _PLAIN_LIMITS
    embedder = method.embedder if isinstance(method, Mix) else None
    targets = _indexed(_Standard(tuple(standard.by_name), attributes, deepcopy(dict(synonyms))), embedder)
    ranker, evidence = Ranker(targets, HintIndex(hints, attributes), context), targets.evidence(columns, context)
    if type(method) in (Mix, Lexical):
        model = fitted_model(method.name)
        return ranker.by_model(columns, evidence, model), model.limits
    scores = checked_scores(method, [column.name for column in columns], list(standard.by_name))
    return ranker.by_scores(columns, evidence, scores.astype(float)), _PLAIN_LIMITS
