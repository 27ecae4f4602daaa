"""Where the bulk of a column's numbers lies, and the codes such as -9 and 999 that stand apart from it."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

from harmolog.primitives.matching.numbers.quantities import quantity_of
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile
from harmolog.primitives.units.numbers import parse_number, plain_text

_WITH_COMMA = re.compile(r"[+-]?[0-9]{1,30},[0-9]{1,30}")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}[,.][0-9]{3}")
_VALUES_TO_SHOW_A_HABIT = 3
_NINES = re.compile(r"(?:99+[78]?|888+|777+)(?:[.,]0+|[.,]9+)?")
_SHORT = re.compile(r"(?:77|88|97|98)(?:[.,]0+)?")
_NEGATIVE = re.compile(r"-(?:[1-9]|9+[78]|99+|88+|77+|66+)(?:[.,]0+|[.,]9+)?")
_FIRST_YEARS = (1800, 1899, 1900)
"""What software and registries write for an unknown year."""
_SPIKE = 3
_FIELD_LIMITS = (10_000, 1000, 100)
_GAPS = (5, 2, 1.5)
"""How far above the bulk a cluster must stand, with no, one or more well-known codes in it."""
_PILE = 5
_FAR = 1.5


def decimal_commas(counts: Mapping[str, int]) -> dict[str, str]:
    """Each number with a comma, as it is with a point. None unless most rows have one: a few may be lists or slips."""
    commas = [text for text in counts if "," in text and _WITH_COMMA.fullmatch(plain_text(text))]
    clear = [text for text in commas if not may_be_thousands(text)]
    if len(clear) < _VALUES_TO_SHOW_A_HABIT:
        return {}
    plain = sum(rows for text, rows in counts.items() if parse_number(text) is not None)
    habit = sum(counts[text] for text in clear) > plain
    return {text: text.replace(",", ".") for text in clear} if habit else {}


def may_be_thousands(text: str) -> bool:
    return _GROUPED.fullmatch(plain_text(text)) is not None


def numbers_in(counts: Mapping[str, int]) -> dict[str, float]:
    pointed = decimal_commas(counts)
    return {text: float(number) for text in counts if (number := parse_number(pointed.get(text, text))) is not None}


def _quantiles(numbers: Mapping[str, float], counts: Mapping[str, int], *shares: float) -> list[float]:
    """By rows. Of three rows or more, the greatest is never taken: it may be a slip."""
    texts = sorted(numbers, key=numbers.__getitem__)
    reached = list(accumulate(counts[text] for text in texts))
    last = reached[-1] - (reached[-1] > 2)
    return [numbers[texts[bisect_left(reached, min(share * reached[-1], last))]] for share in shares]


def looks_like_sentinel(text: str) -> bool:
    return any(pattern.fullmatch(text.strip()) for pattern in (_NINES, _NEGATIVE))


def sentinels(numbers: Mapping[str, float], counts: Mapping[str, int], *, percent: bool = False) -> set[str]:
    """Those that look like a code and stand apart from the rest, by their size or by how often they occur."""
    suspects = {text for text in numbers if looks_like_sentinel(text) or _SHORT.fullmatch(text.strip())}
    clustered: set[str] = set()
    for limit in _FIELD_LIMITS[: -1 if percent else None]:
        clustered |= _cluster({t: n for t, n in numbers.items() if t not in clustered}, counts, suspects, limit)
    rest = {text: number for text, number in numbers.items() if text not in suspects and text not in clustered}
    if not rest:
        return {text for text in suspects if not 0 <= numbers[text] < 100}
    low, high = min(rest.values()), _top_of_bulk(rest, counts)
    usual = max((counts[text] for text, number in rest.items() if number), default=1)

    def stands_apart(text: str) -> bool:
        number = numbers[text]
        if abs(number) >= 99 and not percent and counts[text] > _SPIKE * usual:
            return True
        if number < 0:
            return low >= 0 or (number < 2 * low and number <= -99)
        return number > high * (1.1 if looks_like_sentinel(text) and not percent else 2)

    return clustered | set(filter(stands_apart, suspects)) | _unknown_years(rest)


def _unknown_years(numbers: Mapping[str, float]) -> set[str]:
    years = [number for number in numbers.values() if number not in _FIRST_YEARS]
    if not years or not all(1910 < year < 2100 for year in years):
        return set()
    return {text for text, number in numbers.items() if number in _FIRST_YEARS}


def _top_of_bulk(numbers: Mapping[str, float], counts: Mapping[str, int]) -> float:
    """The end of the tail, short of any number that lies far beyond the one before it."""
    (top,) = _quantiles(numbers, counts, 0.9)
    for number in sorted(number for number in numbers.values() if number > top):
        if top >= 0 and number > 4 * top + 10:
            break
        top = number
    return top


def _cluster(numbers: Mapping[str, float], counts: Mapping[str, int], suspects: set[str], limit: int) -> set[str]:
    """Registries count their codes down from the end of the field (988, 990, 998), so no list can hold them all."""
    cluster = {text for text, number in numbers.items() if 0.9 * limit <= number < limit and number.is_integer()}
    if not cluster:
        return set()
    bulk = {text: number for text, number in numbers.items() if text not in cluster and text not in suspects}
    if len(bulk) < 2 or sum(counts[text] for text in cluster) > 3 * sum(counts[text] for text in bulk):
        return set()
    top = _top_of_bulk(bulk, counts)
    if min(numbers[text] for text in cluster) > top * _GAPS[min(len(cluster & suspects), 2)]:
        return cluster
    # In a large registry the true tail reaches up to the codes, which then show as a pile at its end.
    pile = {text for text in cluster if numbers[text] >= 0.95 * limit}
    tail = sum(counts[text] for text, number in numbers.items() if 0.5 * limit <= number < 0.95 * limit)
    small = top < limit and _quantiles(bulk, counts, 0.5)[0] < limit / 4
    return pile if small and pile & suspects and sum(counts[text] for text in pile) >= max(_PILE, tail) else set()


@dataclass(frozen=True)
class Spread:
    """The numbers without their signs and sentinels. `low` and `high` leave out a tenth each, where slips gather."""

    low: float
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float
    fractional: bool
    distinct: int


def spread_of(counts: Mapping[str, int]) -> Spread | None:
    numbers = numbers_in(counts)
    codes = sentinels(numbers, counts)
    kept = {text: abs(number) for text, number in numbers.items() if text not in codes} or numbers
    if not kept:
        return None
    low, lower, median, upper, high = _quantiles(kept, counts, 0.1, 0.25, 0.5, 0.75, 0.9)
    fractional = high <= 1 and any(0 < number < 1 for number in kept.values())
    return Spread(low, lower, median, upper, high, fractional, len(kept))


def other_scale(column: ColumnProfile, attribute: Attribute) -> str | None:
    """Why the column seems to be on another scale than an attribute that has no unit to convert to."""
    quantity = quantity_of(attribute)
    if attribute.unit or not (attribute.usual or quantity.possible) or not (spread := spread_of(column.counts)):
        return None
    # The counts hold only the commonest values, and the profile's median is of all.
    whole = column.median is None or column.distinct == len(column.counts)
    median = spread.median if whole else abs(column.median or 0)
    if attribute.usual:
        low, high = attribute.usual
        above = spread.lower_quartile > high and median > _FAR * high
        below = spread.upper_quartile < low and median < low / _FAR
        far, expected = above or below, f"the target's are mostly {low:g} to {high:g}"
    else:
        far = not quantity.is_possible(median, None)
        expected = f"{attribute.name} runs from {quantity.possible[0]:g} to {quantity.possible[1]:g}"
    advice = "if the unit differs, convert the column with a transform"
    return f"its numbers are around {median:g}, and {expected}; {advice}" if far else None
