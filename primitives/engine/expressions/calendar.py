"""Functions of dates."""

from datetime import date, timedelta
from fractions import Fraction

from harmolog.primitives.engine.expressions.values import Uncomputable, Value, as_text, as_whole
from harmolog.primitives.units.dates import Date, parse_date

_FAULTS = {
    "not_a_date": "is not a date",
    "ambiguous_date": 'may be day-first or month-first (give "day-first" or "month-first" as the last argument)',
    "two_digit_year": "has a year with no century",
}


def read_date(value: Value, order: Value = "") -> Date:
    parsed = parse_date(as_text(value), as_text(order) or None)
    if not isinstance(parsed, Date):
        raise Uncomputable(f"{as_text(value)[:80]!r} {_FAULTS[parsed]}")
    return parsed


def year(value: Value, order: Value = "") -> Value:
    """The order of day and month has no bearing on it."""
    is_ambiguous = parse_date(as_text(value), as_text(order) or None) == "ambiguous_date"
    return Fraction(read_date(value, "day-first" if is_ambiguous else order).year)


def is_date(value: Value) -> bool:
    return parse_date(as_text(value)) != "not_a_date"


def month(value: Value, order: Value = "") -> Value:
    number = read_date(value, order).month
    if number is None:
        raise Uncomputable(f"{as_text(value)!r} has no month")
    return Fraction(number)


def whole_date(value: Value, order: Value = "") -> date:
    whole = read_date(value, order).whole
    if whole is None:
        raise Uncomputable(f"{as_text(value)!r} has no day")
    return whole


def make_date(year: Value, month: Value, day: Value) -> Value:
    parts = as_whole(year, 1600, 2199), as_whole(month, 1, 12), as_whole(day, 1, 31)
    return read_date("-".join(map(str, parts))).iso


def days_between(start: Value, end: Value, order: Value = "") -> Value:
    return Fraction((whole_date(end, order) - whole_date(start, order)).days)


def months_between(start: Value, end: Value, order: Value = "") -> Fraction:
    """Completed calendar months."""
    first, last = whole_date(start, order), whole_date(end, order)
    if last < first:
        return -months_between(end, start, order)
    return Fraction(12 * (last.year - first.year) + last.month - first.month - (last.day < first.day))


def years_between(start: Value, end: Value, order: Value = "") -> Value:
    """Completed years, counted as birthdays are."""
    return Fraction(int(months_between(start, end, order) / 12))


def add_days(start: Value, days: Value, order: Value = "") -> Value:
    return (whole_date(start, order) + timedelta(as_whole(days, -100_000, 100_000))).isoformat()
