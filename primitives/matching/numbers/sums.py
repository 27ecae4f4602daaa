"""Columns that are parts of one quantity, as the years and months of an age are."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.language.headers import vocabulary
from harmolog.primitives.matching.language.words import header_words
from harmolog.primitives.matching.numbers.spread import spread_of
from harmolog.primitives.matching.results import Sum
from harmolog.primitives.units.units import convert_unit, listed_unit

_LARGEST_WHOLE = 130
"""Beyond this, the years beside a column of months are those of a date."""


def sum_with(header: str, headers: Sequence[str], counts_of: Callable[[str], Mapping[str, int]]) -> Sum | None:
    """The sum of this column and another of the table, if one holds the wholes and the other what is left over."""
    pairs = (pair for other in headers if other != header for pair in ((header, other), (other, header)))
    return next(filter(None, (_sum(whole, rest, counts_of) for whole, rest in pairs)), None)


def _sum(whole: str, rest: str, counts_of: Callable[[str], Mapping[str, int]]) -> Sum | None:
    (quantity, stated), (same, small) = _quantity_and_unit(whole), _quantity_and_unit(rest)
    large = data_file("sums")["wholes"].get(small)
    # `age` beside `age_months` may leave its years unsaid.
    if not large or same not in (quantity, ()) or not (stated == large or (not stated and same)):
        return None
    size = convert_unit(Fraction(1), large, small)
    wholes, left_over = spread_of(counts_of(whole)), spread_of(counts_of(rest))
    # Months that make up whole years are the same age in another unit.
    if not wholes or not left_over or left_over.high > size or counts_of(whole) == counts_of(rest):
        return None
    if wholes.high > _LARGEST_WHOLE or not wholes.median.is_integer():
        return None
    return Sum(columns=(whole, rest), expression=f"[{whole}] * {size} + coalesce([{rest}], 0)", unit=small)


@lru_cache(1 << 14)
def _quantity_and_unit(header: str) -> tuple[tuple[str, ...], str]:
    said = header_words(header)
    units = {word: unit for word in said if (len(word) > 1 or word == said[-1]) and (unit := listed_unit(word))}
    idle = {*units, *vocabulary().ignored, *data_file("sums")["idle"]}
    return tuple(word for word in said if word not in idle), next(reversed(units.values()), "")
