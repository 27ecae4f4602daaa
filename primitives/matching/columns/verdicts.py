"""Settling a table as a whole: which columns are accepted, which are questions, and which fit nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

from harmolog.primitives.matching.columns.model import Limits
from harmolog.primitives.matching.columns.ranking import Option, Ranking
from harmolog.primitives.matching.results import Candidate, Match
from harmolog.primitives.tables.profile import ColumnProfile

Verdict = tuple[Literal["accepted", "open", "unmatched"], str]

_RIVALS_NAMED = 3


def settle(
    columns: Sequence[ColumnProfile], rankings: Sequence[Ranking], limits: Limits, settled: Mapping[str, Sequence[str]]
) -> tuple[Match, ...]:
    claims: dict[str, list[str]] = defaultdict(list)
    for name, attributes in settled.items():
        for attribute in attributes:
            claims[attribute].append(name)
    for column, ranking in zip(columns, rankings, strict=True):
        if column.name not in settled and ranking and _really_fits(ranking[0], limits):
            claims[ranking[0].target].append(column.name)
    return tuple(
        _settled_match(column, ranking, settled[column.name])
        if column.name in settled
        else _match(column, ranking, _verdict(column, ranking, limits, claims))
        for column, ranking in zip(columns, rankings, strict=True)
    )


def _really_fits(option: Option, limits: Limits) -> bool:
    """Whether a column has a claim to an attribute. One with a qualifier (`race_reported`) or odd codes still has."""
    pair = option.pair
    return (
        pair.column.kind != "empty" and option.is_clear(limits) and not (pair.evidence["clash"] and pair.difference())
    )


def _verdict(column: ColumnProfile, ranking: Ranking, limits: Limits, claims: Mapping[str, list[str]]) -> Verdict:
    if column.kind == "empty":
        return "unmatched", "The column is empty."
    if not ranking or not _worth_asking(ranking, limits):
        return "unmatched", "No attribute fits."
    best = ranking[0]
    doubt = _doubt(ranking, limits)
    if rivals := [name for name in claims.get(best.target, ()) if name != column.name]:
        rivalry = f"{_listed(rivals)} this attribute too: choose one column, or coalesce them in order"
        doubt = f"{doubt}; {rivalry}" if doubt else rivalry
    if doubt:
        return "open", f"It may be {best.target}, but {doubt}."
    return "accepted", f"It is {best.target}: {best.pair.reason()}."


def _worth_asking(ranking: Ranking, limits: Limits) -> bool:
    return ranking[0].score >= limits.floor or any(option.pair.difference() is None for option in ranking)


def _doubt(ranking: Ranking, limits: Limits) -> str | None:
    best = ranking[0]
    if objection := best.pair.objection() or best.pair.difference():
        return objection
    if best.is_clear(limits):
        return None
    if best.lead < limits.margin and len(ranking) > 1:
        return f"{ranking[1].target} fits about as well"
    return "the evidence is too weak"


def _listed(rivals: Sequence[str]) -> str:
    named = ", ".join(repr(name) for name in rivals[:_RIVALS_NAMED])
    more = f" and {len(rivals) - _RIVALS_NAMED} more" if len(rivals) > _RIVALS_NAMED else ""
    return f"column {named} fits" if len(rivals) == 1 else f"columns {named}{more} fit"


def _settled_match(column: ColumnProfile, ranking: Ranking, attributes: Sequence[str]) -> Match:
    if not attributes:
        return _match(column, ranking, ("unmatched", "A person left it out."))
    match = _match(column, ranking, ("accepted", f"A person chose {', '.join(attributes)}."))
    return match.model_copy(update={"target": attributes[0]})


def _match(column: ColumnProfile, ranking: Ranking, verdict: Verdict) -> Match:
    status, reason = verdict
    return Match(
        source=column.name,
        status=status,
        target=ranking[0].target if status == "accepted" and ranking else None,
        reason=reason,
        candidates=tuple(
            Candidate(target=option.target, score=round(option.score, 4), reason=option.pair.reason())
            for option in ranking
        ),
        rows=column.rows - column.empty,
    )
