"""Numbers such as -9 and 999, which many studies write for a missing value."""

import re
from collections.abc import Mapping

from harmolog.primitives.quantities.numbers import parse_number

_NINES = re.compile(r"(?:99+[78]?|888+|777+)(?:\.0+|\.9+)?")
_SHORT = re.compile(r"(?:77|88|97|98)(?:\.0+)?")
_NEGATIVE = re.compile(r"-(?:[1-9]|9+[78]|99+|88+|77+|66+)(?:\.0+|\.9+)?")
_SPIKE = 3


def numbers_in(counts: Mapping[str, int]) -> dict[str, float]:
    return {text: float(number) for text in counts if (number := parse_number(text)) is not None}


def looks_like_sentinel(text: str) -> bool:
    return any(pattern.fullmatch(text.strip()) for pattern in (_NINES, _NEGATIVE))


def sentinels(numbers: Mapping[str, float], counts: Mapping[str, int], *, percent: bool = False) -> set[str]:
    """Those that look like a code and stand apart from the rest, by their size or by how often they occur."""
    suspects = {text for text in numbers if looks_like_sentinel(text) or _SHORT.fullmatch(text.strip())}
    rest = {text: number for text, number in numbers.items() if text not in suspects}
    if not rest:
        return {text for text in suspects if not 0 <= numbers[text] < 100}
    low, high = min(rest.values()), max(rest.values())
    usual = max((counts[text] for text, number in rest.items() if number), default=1)

    def stands_apart(text: str) -> bool:
        number = numbers[text]
        if abs(number) >= 99 and not percent and counts[text] > _SPIKE * usual:
            return True
        if number < 0:
            return low >= 0 or (number < 2 * low and number <= -99)
        return number > high * (1.1 if looks_like_sentinel(text) and not percent else 3)

    return set(filter(stands_apart, suspects))
