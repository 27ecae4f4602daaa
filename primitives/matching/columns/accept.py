"""Step 3: which of a table's columns are accepted, which are questions and which fit nothing, and why."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import partial

from harmolog.primitives.matching.columns.model import Limits
from harmolog.primitives.matching.columns.objections import (
    against_in_file,
    difference,
    faults,
    is_plausible,
    objections,
)
from harmolog.primitives.matching.columns.pair import Pair, quoted
from harmolog.primitives.matching.columns.score import Option, Ranking
from harmolog.primitives.matching.context import organs_of, subject_of
from harmolog.primitives.matching.language.headers import Wording, vocabulary, wording
from harmolog.primitives.matching.language.names import first_sentence
from harmolog.primitives.matching.numbers.stated_units import gives_unit_of
from harmolog.primitives.matching.numbers.sums import sum_with
from harmolog.primitives.matching.results import Candidate, Match
from harmolog.primitives.matching.values.fit import value_fit
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

_COMPETITORS_NAMED = 3
_ABBREVIATION = 3
_RARE_FIT = 0.15
_AS_WELL = 0.8
_TELLING_FIT = 0.5
_TELLING_VALUES = 3
_ENOUGH_TO_NAME = 0.1
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_NEAR_MEANING = 0.6
_NEAR_SPELLING = 0.4
_FIT = re.compile(r"(?:^|; )(\d+) of (\d+) values fit(?:, (\d+) only roughly)?(?:;|$)")


class Claim(IntEnum):
    """How well a column fits its first candidate. Only an equal or a stronger claim keeps a column out."""

    DOUBTFUL = 0
    SOUND = 1
    NAMED = 2
    PATH = 3


def settle(
    columns: Sequence[ColumnProfile],
    attributes: Sequence[Attribute],
    rankings: Sequence[Ranking],
    limits: Limits,
    settled: Mapping[str, Sequence[str]],
) -> tuple[Match, ...]:
    judge = _Judge(columns, attributes, rankings, limits, settled)
    return tuple(judge.match(column, ranking) for column, ranking in zip(columns, rankings, strict=True))


class _Judge:
    """Settles the columns of one table together, since they compete for attributes and speak of one another."""

    def __init__(
        self,
        columns: Sequence[ColumnProfile],
        attributes: Sequence[Attribute],
        rankings: Sequence[Ranking],
        limits: Limits,
        settled: Mapping[str, Sequence[str]],
    ) -> None:
        self._counts = {column.name: column.counts for column in columns}
        self._attributes, self._limits, self._settled = attributes, limits, settled
        self._claims: dict[str, dict[str, Claim]] = defaultdict(dict)
        for column, ranking in zip(columns, rankings, strict=True):
            if column.name in settled:
                for attribute in settled[column.name]:
                    self._claims[attribute][column.name] = Claim.NAMED
            elif column.kind != "empty" and ranking and ranking[0].is_clear(limits):
                self._claims[ranking[0].target][column.name] = _claim(ranking, limits)

    def match(self, column: ColumnProfile, ranking: Ranking) -> Match:
        candidates = tuple(Candidate(target=o.target, score=round(o.score, 4), reason=_reason(o.pair)) for o in ranking)
        match = partial(Match, source=column.name, candidates=candidates, rows=column.rows - column.empty)
        if chosen := self._settled.get(column.name):
            return match(status="accepted", target=chosen[0], reason=f"a person chose {', '.join(chosen)}")
        if chosen is not None or column.kind == "empty":
            return match(status="unmatched", reason="the column is empty" if chosen is None else "a person left it out")
        if not self._worth_asking(ranking):
            return match(status="unmatched", reason=self._why_unmatched(ranking))
        best = ranking[0]
        if parts := sum_with(column.name, list(self._counts), self._counts.__getitem__):
            return match(status="open", reason=f"it may be {best.target}, but {parts.reason}", sum=parts)
        unit = self._unit_beside(best.pair)
        doubt = _doubt(ranking, self._limits) or self._other_system(best.pair) or unit
        claims = self._claims[best.target]
        least = claims.get(column.name, Claim.DOUBTFUL)
        others = [name for name, claim in claims.items() if claim >= least and name != column.name]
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
        kept = {name for claims in self._claims.values() for name, claim in claims.items() if claim}
        units = (name for name in self._counts if gives_unit_of(name, pair.column.name) and name not in kept)
        return next((f"column {name!r} gives its unit, and the attribute's may be another" for name in units), None)

    def _other_system(self, pair: Pair) -> str | None:
        """A `stage` that names no system may be in the one that is made for the table's organ."""
        for rival in self._attributes if pair.context.organs and not pair.own_name.gist <= pair.header.gist else ():
            made_for = set(organs_of(rival)) & set(pair.context.organs) and not self._claims[rival.name]
            if made_for and wording(rival.name).gist & pair.header.gist and value_fit(pair.column, [rival])[0].sure > 1:
                return f"{rival.name} is made for this table's organ, and fits too"
        return None

    def _holder(self, pair: Pair) -> str | None:
        """The column that has a sound claim to the attribute, if that is stronger than this column's."""
        claims = self._claims[pair.attribute.name]
        own = Claim.NAMED if _is_named(pair) and not _holds_uuids(pair) else Claim.DOUBTFUL
        return next((name for name, claim in claims.items() if claim > claims.get(pair.column.name, own)), None)

    def _worth_asking(self, ranking: Ranking) -> bool:
        free = [each for each in ranking if not each.pair.attribute.system and not self._holder(each.pair)]
        if not free or (ranking[0].pair.attribute.system and ranking[0].pair.evidence["path"]):
            return False
        limits, scores = self._limits, [option.score for option in free]
        floor = limits.unchecked_floor if free[0].pair.evidence["unchecked"] else limits.floor
        return (sum if limits.additive else max)(scores) >= floor or any(map(_speaks_for_itself, free))

    def _why_unmatched(self, ranking: Ranking) -> str:
        for option in (option for option in ranking if option.score >= _ENOUGH_TO_NAME or option.pair.same_name):
            if holder := self._holder(option.pair):
                return f"it is like {option.target}, which column {holder!r} fits better"
            if option.pair.attribute.system:
                return f"it is like {option.target}, which the standard's own system fills"
        return "no attribute fits"


def _claim(ranking: Ranking, limits: Limits) -> Claim:
    pair = ranking[0].pair
    if _is_named(pair) and not _holds_uuids(pair):
        return Claim.PATH if pair.evidence["path"] else Claim.NAMED
    return Claim.DOUBTFUL if _doubt(ranking, limits) else Claim.SOUND


def _is_named(pair: Pair) -> bool:
    """Whether the header is the attribute's name, or that name with a harmless qualifier, as in `race_updated`."""
    if pair.same_name:
        return not any(against_in_file(pair))
    harmless = not pair.evidence["computed"] and vocabulary().shifting.isdisjoint(pair.extra_words)
    return pair.said_name is not None and harmless and not any(objections(pair))


def _holds_uuids(pair: Pair) -> bool:
    """An export's `case_id` is its database's key, and gives way to the identifier that people use."""
    return pair.column.kind == "identifier" and all(map(_UUID.fullmatch, pair.column.counts))


def _speaks_for_itself(option: Option) -> bool:
    """What is not left out in silence, whatever its score."""
    pair = option.pair
    if pair.evidence["computed"] or pair.evidence["outbid"] > _TELLING_FIT:
        return bool(pair.same_name)
    # A measure named in full, as in `albumin at entry`, is not dropped for its other words.
    measure = pair.attribute.unit and pair.said_name and pair.column.kind == "number"
    # Nor is `sex_cd`, whose codes can say nothing for it.
    coded = pair.said_name and pair.attribute.values and pair.column.kind == "number" and pair.column.categorical
    coded = coded and len(pair.extra_words) == 1 and len(min(pair.extra_words)) <= _ABBREVIATION
    return bool(pair.same_name or pair.evidence["known"] or measure or coded or _has_telling_values(pair))


def _has_telling_values(pair: Pair) -> bool:
    """Several words that fit this attribute and hardly any other are worth a question under any header."""
    worded = pair.column.kind == "category" and all(len(value) > 1 for value in pair.column.counts)
    return worded and pair.evidence["rare_fit"] >= _TELLING_FIT and pair.evidence["values_sure"] >= _TELLING_VALUES


def _doubt(ranking: Ranking, limits: Limits) -> str | None:
    best, *others = ranking
    if doubt := next(objections(best.pair), None):
        return doubt
    if (differs := difference(best.pair)) and not (best.unhinted >= limits.sure and _is_borne_out(ranking)):
        return differs
    namesakes = [other for other in others if other.pair.evidence["known"] and not any(objections(other.pair))]
    if namesakes and not best.pair.evidence["identical"]:
        return f"{namesakes[0].target} goes by this name too"
    if best.pair.evidence["unchecked"] and len(best.pair.header.gist) == 1:
        # With no type to test the cells against, one word is too little to choose between `Stroke` and `Stroke in kin`.
        longer = (other for other in others if best.pair.header.gist < other.pair.own_name.gist)
        if rival := next((other for other in longer if other.pair.evidence["outbid"] < _TELLING_FIT), None):
            return f"{rival.target} has this word too"
    if best.is_clear(limits):
        return None
    return f"{others[0].target} fits about as well" if others and best.lead < limits.margin else "the evidence is weak"


def _is_borne_out(ranking: Ranking) -> bool:
    """Whether the rest of the column makes up for a header that is not quite a name of its attribute."""
    best, *others = (option.pair for option in ranking)
    if subject_of(best.column, best.context) or best.attribute.identifier or best.evidence["unchecked"]:
        return False
    rivals = [other for other in others if _names_part(best.header, other) and not other.attribute.deprecated]
    return _cells_decide(best, rivals) or _description_decides(best) or _differs_harmlessly(best, rivals)


def _names_part(header: Wording, pair: Pair) -> bool:
    return any(header.gist <= set(name.wording.words) for name in pair.names if name.origin != "description")


def _cells_decide(pair: Pair, rivals: Sequence[Pair]) -> bool:
    """`Histology` holding diagnoses is settled by them. `Country` holding countries is not, nor any yes and no."""
    telling = pair.evidence["rare_fit"] >= (_RARE_FIT if pair.loose_name else _TELLING_FIT)
    tied = any(rival.evidence["fit"] >= _AS_WELL * pair.evidence["fit"] for rival in rivals)
    return _names_part(pair.header, pair) and telling and not tied


def _description_decides(pair: Pair) -> bool:
    label = first_sentence(pair.column.description).gist
    return _names_part(pair.header, pair) and any(name.exact and name.wording.gist == label for name in pair.names)


def _differs_harmlessly(pair: Pair, rivals: Sequence[Pair]) -> bool:
    """Whether a header of several words only adds `tumor` to a name, or only lacks a word such as `code`."""
    if pair.said_name:
        return pair.extra_words == {"tumor"} and len(pair.said_name.wording.gist) > 1
    known, said, own = vocabulary(), pair.header.gist, pair.own_name.gist
    return len(said) > 1 and said < own and own - said <= known.harmless | known.tumors and not rivals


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
    if pair.evidence.get("header_meaning", 0) >= _NEAR_MEANING:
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
