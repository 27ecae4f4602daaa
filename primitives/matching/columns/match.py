"""Matching a table's columns to a standard's attributes."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from harmolog.primitives.matching.columns.evidence import Targets
from harmolog.primitives.matching.columns.model import Limits, fitted_model
from harmolog.primitives.matching.columns.ranking import Ranking, rank, rank_by_model
from harmolog.primitives.matching.columns.verdicts import settle
from harmolog.primitives.matching.embedding import LEXICAL_NOTE
from harmolog.primitives.matching.methods import Lexical, Method, Mix, checked_scores, resolve_method
from harmolog.primitives.matching.results import Hint, Matches
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.profile import ColumnProfile

# A plain method's scores are not probabilities, so only a near-perfect one counts as sure.
_PLAIN_LIMITS = Limits(threshold=0.95, margin=0.03, floor=0.6)


def match_columns(
    columns: Sequence[ColumnProfile],
    standard: Standard,
    *,
    method: str | Method = "mix",
    settled: Mapping[str, Sequence[str]] = MappingProxyType({}),
    hints: Sequence[Hint] = (),
) -> Matches:
    """One match for each column, in order.

    `settled` gives the attributes that a person chose for some columns (none, to leave one out); no other column is
    accepted for those. `hints` lift candidates under `mix` and `lexical`, and never get a column accepted.
    """
    resolved = resolve_method(method)
    rankings: Sequence[Ranking]
    if not standard.attributes:
        rankings, limits = [() for _ in columns], _PLAIN_LIMITS
    elif type(resolved) in (Mix, Lexical):
        model = fitted_model(resolved.name)
        targets = Targets(standard.attributes, resolved.embedder if isinstance(resolved, Mix) else None, hints)
        rankings = [rank_by_model(column, targets.evidence(column), targets, model) for column in columns]
        limits = model.limits
    else:
        rankings, limits = _plain_rankings(columns, standard, resolved), _PLAIN_LIMITS
    return Matches(
        matches=settle(columns, rankings, limits, settled),
        method=resolved.name,
        version=resolved.version,
        notes=(LEXICAL_NOTE,) if method == "mix" and resolved.name != "mix" else (),
    )


def _plain_rankings(columns: Sequence[ColumnProfile], standard: Standard, method: Method) -> list[Ranking]:
    """The method alone orders the attributes. The other evidence gives reasons and objections."""
    targets = Targets(standard.attributes, None)
    names = [attribute.name for attribute in standard.attributes]
    scores = np.asarray(checked_scores(method, [column.name for column in columns], names), dtype=float)
    return [
        rank(column, targets.evidence(column), targets, row, row) for column, row in zip(columns, scores, strict=True)
    ]
