"""Comparisons and choices. A condition is `yes`, `no`, or empty where it rests on an empty cell."""

from collections.abc import Callable, Sequence
from datetime import date
from fractions import Fraction
from typing import Any

from harmolog.primitives.engine.expressions.calendar import is_date, whole_date
from harmolog.primitives.engine.expressions.values import (
    Result,
    Uncomputable,
    Value,
    as_number,
    as_text,
    as_truth,
    yes_no,
)
from harmolog.primitives.units.numbers import parse_number


def equal(a: Value, b: Value) -> bool:
    """Two texts are compared as text, so `0012` is not `12`. Beside a number, text is read as a number."""
    if isinstance(a, str) and isinstance(b, str):
        return a == b
    return _is_number(a) and _is_number(b) and as_number(a) == as_number(b)


def ordered(holds: Callable[[Any, Any], bool]) -> Callable[[Value, Value], Value]:
    return lambda a, b: yes_no(holds(*_comparable([a, b])))


def extreme(pick: Callable[[list[Any]], Any]) -> Callable[..., Value]:
    """The least or the greatest of some numbers, or of some dates."""

    def find(*values: Value) -> Value:
        found: Fraction | date = pick(_comparable(values))
        return found.isoformat() if isinstance(found, date) else found

    return find


def _comparable(values: Sequence[Value]) -> list[Any]:
    """Dates if one of them is a date and no number, as `2020` would be; or else numbers."""
    if any(not _is_number(value) and is_date(value) for value in values):
        return [whole_date(value) for value in values]
    return [as_number(value) for value in values]


def one_of(value: Value, *choices: Value) -> Value:
    found = any(equal(value, choice) for choice in choices)
    return yes_no(found if found or value != "" else None)


def blank(value: Value, *codes: Value) -> Value:
    return "" if any(equal(value, code) for code in codes) else value


def settled_by(decisive: bool) -> Callable[..., Result]:
    """`or` is settled by one yes, and `and` by one no, whatever else is unknown or cannot be computed."""

    def combine(*results: Result) -> Result:
        truths = [as_truth(result) for result in results if not isinstance(result, Uncomputable)]
        if decisive in truths:
            return yes_no(decisive)
        failures = (result for result in results if isinstance(result, Uncomputable))
        return next(failures, yes_no(None if None in truths else not decisive))

    return combine


def choose(condition: Result, then: Result, otherwise: Result) -> Result:
    if isinstance(condition, Uncomputable):
        return condition
    truth = as_truth(condition)
    return "" if truth is None else then if truth else otherwise


def if_error(result: Result, fallback: Result) -> Result:
    return fallback if isinstance(result, Uncomputable) else result


def coalesce(*results: Result) -> Result:
    return next((result for result in results if result != ""), "")


def _is_number(value: Value) -> bool:
    return not isinstance(value, str) or parse_number(as_text(value)) is not None
