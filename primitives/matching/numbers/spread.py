"""Where the bulk of a column's numbers lies."""

from collections.abc import Mapping
from dataclasses import dataclass

from harmolog.primitives.matching.numbers.quantities import quantity_of
from harmolog.primitives.matching.numbers.sentinels import numbers_in, quantiles, sentinels
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

_FAR = 1.5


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
    low, lower, median, upper, high = quantiles(kept, counts, 0.1, 0.25, 0.5, 0.75, 0.9)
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
