"""Dates as people write them. No day, month, century or order is ever invented."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from harmolog.primitives.errors import UnknownName

Order = Literal["day-first", "month-first"]
DateFault = Literal["not_a_date", "ambiguous_date", "two_digit_year"]
ORDERS: tuple[Order, ...] = ("day-first", "month-first")

_ORDER_SPELLINGS: dict[str, Order] = {
    **dict.fromkeys(("dayfirst", "dmy", "ddmmyyyy"), "day-first"),
    **dict.fromkeys(("monthfirst", "mdy", "mmddyyyy"), "month-first"),
}
# Written out, because `calendar` follows the locale and a replay must not.
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 9)} | {"sept": 9}
_TIME = re.compile(
    r"(?<=[0-9])(?:t|,? |:)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-][0-9:]{2,5})?$"
)
_YEAR = r"(?P<year>(?:1[6-9]|2[01])[0-9]{2})"
_ANY_YEAR = rf"(?:{_YEAR}|(?P<short>[0-9]{{2}}))"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_NAME = r"(?P<month>[a-z]{3,9})"
_GAP = r"[-/., ]{1,2}"
_FORMS = (
    rf"{_YEAR}(?:[-/](?P<month>[0-9]{{1,2}}))?",
    rf"{_YEAR}(?P<gap>[-/.])(?P<month>[0-9]{{1,2}}|[a-z]{{3,9}})(?P=gap){_DAY}",
    rf"{_YEAR}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})",
    rf"(?P<first>[0-9]{{1,2}})(?P<gap>[-/.]) ?(?P<second>[0-9]{{1,2}})(?P=gap) ?{_ANY_YEAR}",
    rf"(?P<month>[0-9]{{1,2}})[-/]{_YEAR}",
    rf"{_DAY}(?:{_GAP})?{_NAME}(?:{_GAP})?{_ANY_YEAR}",
    rf"{_NAME}{_GAP}{_DAY}{_GAP}{_ANY_YEAR}",
    rf"{_NAME}(?:{_GAP})?{_YEAR}",
)
_PATTERNS = [re.compile(form) for form in _FORMS]


@dataclass(frozen=True)
class Date:
    """A date as precise as its source: a year, a month or a day."""

    year: int
    month: int | None = None
    day: int | None = None

    @property
    def iso(self) -> str:
        return "-".join(f"{part:02}" for part in (self.year, self.month, self.day) if part is not None)

    @property
    def whole(self) -> date | None:
        return date(self.year, self.month, self.day) if self.month and self.day else None


def canonical_order(text: str) -> Order:
    """`day-first` or `month-first`, also from spellings such as `DMY` and `mm/dd/yyyy`."""
    order = _ORDER_SPELLINGS.get(re.sub("[^a-z]", "", text.lower()))
    if order is None:
        raise UnknownName("date order", text, ORDERS)
    return order


def parse_date(text: str, order: str | None = None) -> Date | DateFault:
    """The date that `text` is, or why it is none. A time of day after it is not part of the date."""
    text = _TIME.sub("", " ".join(text.lower().split())) if len(text) < 80 else ""
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _PATTERNS)), None)
    if match is None:
        return "not_a_date"
    parts = match.groupdict()
    year = parts["year"] or "2000"
    dates = {_date(year, month, day) for month, day in _readings(parts, order)}
    found = [reading for reading in dates if reading]
    if not found:
        return "not_a_date"
    if parts.get("short"):
        return "two_digit_year"
    return found[0] if len(found) == 1 else "ambiguous_date"


def possible_orders(values: Iterable[str]) -> list[Order]:
    """The orders that none of the values rules out: both where nothing tells, neither where they disagree."""
    dates = [value for value in values if parse_date(value) != "not_a_date"]
    return [order for order in ORDERS if all(parse_date(value, order) != "not_a_date" for value in dates)]


def _readings(parts: dict[str, str | None], order: str | None) -> list[tuple[str | None, str | None]]:
    """Each month and day that the parts may mean."""
    if "first" not in parts:
        return [(parts["month"], parts.get("day"))]
    readings = {"month-first": (parts["first"], parts["second"]), "day-first": (parts["second"], parts["first"])}
    return [readings[canonical_order(order)]] if order else list(readings.values())


def _date(year: str, month: str | None, day: str | None) -> Date | None:
    if month is None:
        return Date(int(year))
    number = int(month) if month.isdigit() else _MONTHS.get(month, 0)
    try:
        date(int(year), number, int(day or 1))
    except ValueError:
        return None
    return Date(int(year), number, int(day) if day else None)
