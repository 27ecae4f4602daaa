"""Step 3: which of a table's columns are accepted, which are questions and which fit nothing, and why."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from harmolog.primitives.matching.columns.objections import (
    against_in_file,
    difference,
    faults,
    is_plausible,
    objections,
)
from harmolog.primitives.matching.columns.pair import Pair, quoted
from harmolog.primitives.matching.columns.score import Limits, Option, Ranking
from harmolog.primitives.matching.language.headers import Wording, vocabulary
from harmolog.primitives.matching.language.names import first_sentence
from harmolog.primitives.matching.numbers.stated_units import gives_unit_of
from harmolog.primitives.matching.numbers.sums import sum_with
from harmolog.primitives.matching.results import Candidate, Match
from harmolog.primitives.tables.profile import ColumnProfile

_COMPETITORS_NAMED = 3
_TELLING_FIT = 0.5
_TELLING_VALUES = 3
_LONG_HEADER_SHARE = 0.25
_NEAR_MEANING = 0.6
_NEAR_SPELLING = 0.4
_FIT = re.compile(r"(?:^|; )(\d+) of (\d+) values fit(?:, (\d+) only roughly)?(?:;|$)")


def settle(
    columns: Sequence[ColumnProfile], rankings: Sequence[Ranking], limits: Limits, settled: Mapping[str, Sequence[str]]
) -> tuple[Match, ...]:
    judge = _Judge(columns, rankings, limits, settled)
    return tuple(judge.match(column, ranking) for column, ranking in zip(columns, rankings, strict=True))


class _Judge:
    """Settles the columns of one table together, since they compete for attributes and speak of one another."""

    def __init__(
        self,
        columns: Sequence[ColumnProfile],
        rankings: Sequence[Ranking],
        limits: Limits,
        settled: Mapping[str, Sequence[str]],
    ) -> None:
        self._counts = {column.name: column.counts for column in columns}
        self._limits, self._settled = limits, settled
        # For each attribute, the columns that fit it, and whether firmly. Only a firm claim keeps another column out.
        self._claims: dict[str, dict[str, bool]] = defaultdict(dict)
        for name, attributes in settled.items():
            for attribute in attributes:
                self._claims[attribute][name] = True
        for column, ranking in zip(columns, rankings, strict=True):
            if column.name not in settled and column.kind != "empty" and ranking and ranking[0].is_clear(limits):
                self._claims[ranking[0].target][column.name] = _is_firm(ranking[0].pair)

    def match(self, column: ColumnProfile, ranking: Ranking) -> Match:
        candidates = tuple(Candidate(target=o.target, score=round(o.score, 4), reason=_reason(o.pair)) for o in ranking)
        match = partial(Match, source=column.name, candidates=candidates, rows=column.rows - column.empty)
        if chosen := self._settled.get(column.name):
            return match(status="accepted", target=chosen[0], reason=f"a person chose {', '.join(chosen)}")
        if chosen is not None or column.kind == "empty":
            return match(status="unmatched", reason="the column is empty" if chosen is None else "a person left it out")
        if not any(map(self._worth_asking, ranking)):
            return match(status="unmatched", reason=self._why_unmatched(ranking))
        best = ranking[0]
        if parts := sum_with(column.name, list(self._counts), self._counts.__getitem__):
            return match(status="open", reason=f"it may be {best.target}, but {parts.reason}", sum=parts)
        unit = self._unit_beside(best.pair)
        doubt = _doubt(ranking, self._limits) or unit
        others = [name for name, firm in self._claims[best.target].items() if (firm or doubt) and name != column.name]
        if doubts := [text for text in (doubt, _competition(others)) if text]:
            suggestion = (
                best.target if best.score >= self._limits.threshold and not unit and is_plausible(best.pair) else None
            )
            return match(
                status="open", reason=f"it may be {best.target}, but {'; '.join(doubts)}", suggestion=suggestion
            )
        return match(status="accepted", target=best.target, reason=candidates[0].reason)

    def _unit_beside(self, pair: Pair) -> str | None:
        """A column of units that would be lost: the attribute has no unit to convert to, and none takes that column."""
        if pair.attribute.unit or pair.attribute.type not in ("integer", "number"):
            return None
        kept = {name for claim in self._claims.values() for name, firm in claim.items() if firm}
        units = (name for name in self._counts if gives_unit_of(name, pair.column.name) and name not in kept)
        return next((f"column {name!r} gives its unit, and the attribute's may be another" for name in units), None)

    def _worth_asking(self, option: Option) -> bool:
        pair = option.pair
        if pair.same_name or option.score >= self._limits.threshold:
            return True
        if pair.evidence["computed"] or any(self._claims[option.target].values()):
            return False
        if pair.column.kind == "number" and pair.evidence["misfit"] and not pair.evidence["known"]:
            return False
        # A measure named in full, as in `albumin at entry`, is not dropped for its other words.
        if _has_telling_values(pair) or (pair.attribute.unit and pair.said_name and pair.column.kind == "number"):
            return True
        # A long header scores low, even where it holds the attribute's whole name.
        untidy_numbers = pair.column.kind == "text" and any(value[0].isdigit() for value in pair.column.counts)
        holds_name = pair.evidence["whole"] and (untidy_numbers or not any(faults(pair)))
        return option.score >= self._limits.floor * (_LONG_HEADER_SHARE if holds_name else 1)

    def _why_unmatched(self, ranking: Ranking) -> str:
        for option in ranking:
            holders = [name for name, firm in self._claims[option.target].items() if firm]
            if holders and option.score >= self._limits.floor:
                return f"it is a little like {option.target}, which column {holders[0]!r} fits better"
        return "no attribute fits"


def _is_firm(pair: Pair) -> bool:
    """Whether the header is the attribute's name, or that name with a harmless qualifier, as in `race_updated`."""
    if pair.same_name:
        return not any(against_in_file(pair))
    harmless = not pair.evidence["computed"] and vocabulary().shifting.isdisjoint(pair.extra_words)
    return pair.said_name is not None and harmless and not any(objections(pair))


def _has_telling_values(pair: Pair) -> bool:
    """Several words that fit this attribute and hardly any other are worth a question under any header."""
    worded = pair.column.kind == "category" and all(len(value) > 1 for value in pair.column.counts)
    return worded and pair.evidence["rare_fit"] >= _TELLING_FIT and pair.evidence["values_sure"] >= _TELLING_VALUES


def _doubt(ranking: Ranking, limits: Limits) -> str | None:
    best, *others = ranking
    if doubt := next(objections(best.pair), None) or difference(best.pair):
        return doubt
    namesakes = [other for other in others if other.pair.evidence["known"] and not any(objections(other.pair))]
    if namesakes and not best.pair.evidence["identical"]:
        return f"{namesakes[0].target} goes by this name too"
    if best.is_clear(limits):
        return None
    return f"{others[0].target} fits about as well" if others and best.lead < limits.margin else "the evidence is weak"


def _competition(columns: Sequence[str]) -> str | None:
    if not columns:
        return None
    named = ", ".join(repr(name) for name in columns[:_COMPETITORS_NAMED])
    more = f" and {len(columns) - _COMPETITORS_NAMED} more" if len(columns) > _COMPETITORS_NAMED else ""
    subject = f"column {named} fits" if len(columns) == 1 else f"columns {named}{more} fit"
    return f"{subject} this attribute too: choose one column, or coalesce them in order"


def _reason(pair: Pair) -> str:
    hint = f"a person chose it for {pair.hinted_by!r}" if pair.hinted_by else ""
    parts = [_naming(pair), _fit(pair), hint, *faults(pair)]
    return "; ".join(part for part in parts if part) or "only a faint likeness"


def stated_fit(line: str) -> float:
    """The share of the values that surely fit, by a candidate's reason: all that memory keeps of a column's cells."""
    found = _FIT.search(line)
    return (int(found[1]) - int(found[3] or 0)) / int(found[2]) if found else 0.0


def _naming(pair: Pair) -> str:
    if name := pair.same_name:
        return "the same name" if name.origin == "own" else f"it is also called {name.wording.text!r}"
    if name := pair.loose_name:
        return f"{name.wording.text!r} often means this"
    if shared := _shared(pair, pair.header):
        return f"the header shares {shared}"
    if shared := _shared(pair, first_sentence(pair.column.description)):
        return f"the description shares {shared}"
    if pair.evidence.get("meaning", 0) >= _NEAR_MEANING:
        return "the header is near in meaning"
    return "the header is spelled alike" if pair.evidence["letters"] >= _NEAR_SPELLING else ""


def _shared(pair: Pair, text: Wording) -> str:
    nearest = max(pair.names, key=lambda name: len(name.wording.gist.intersection(text.words)))
    shared = quoted(nearest.wording.gist.intersection(text.words))
    if not shared or nearest.origin == "own":
        return shared
    return f"{shared} with " + ("its description" if nearest.origin == "description" else repr(nearest.wording.text))


def _fit(pair: Pair) -> str:
    sure, rough, total = (int(pair.evidence[kind]) for kind in ("values_sure", "values_rough", "values"))
    if pair.attribute.type != "category" or not total or pair.evidence["clash"]:
        return ""
    return f"{sure + rough} of {total} values fit" + (f", {rough} only roughly" if rough else "")
