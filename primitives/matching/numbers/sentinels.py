"""Numbers such as -9 and 999, which many studies write for a missing value."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate

from harmolog.primitives.matching.numbers.commas import decimal_commas
from harmolog.primitives.units.numbers import parse_number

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


def numbers_in(counts: Mapping[str, int]) -> dict[str, float]:
    pointed = decimal_commas(counts)
    return {text: float(number) for text in counts if (number := parse_number(pointed.get(text, text))) is not None}


def quantiles(numbers: Mapping[str, float], counts: Mapping[str, int], *shares: float) -> list[float]:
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
    (top,) = quantiles(numbers, counts, 0.9)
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
    small = top < limit and quantiles(bulk, counts, 0.5)[0] < limit / 4
    return pile if small and pile & suspects and sum(counts[text] for text in pile) >= max(_PILE, tail) else set()
