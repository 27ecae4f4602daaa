"""Dates and times of day in the format that a standard asks for. No day, hour or zone is ever invented.

A format has the directives of `strftime`. `[.%f]` and `[%z]` stand for a fraction and a zone, where there are any.
"""

import re
from datetime import date, datetime, time
from itertools import product
from typing import Literal

from harmolog.primitives.errors import InputError
from harmolog.primitives.units.dates import Date, DateFault, parse_date

TimeFault = Literal["not_a_time", "no_day", "no_time", "no_zone", "has_zone"] | DateFault
FORMAT = r"^([^%]|%[YymdbBHIpMSfz%])+$"

_ANY_FRACTION, _ANY_ZONE = "[.%f]", "[%z]"
_NO_DATE = Date(1900, 1, 1)
_CLOCK = re.compile(
    r"(?:(?P<date>.*?[0-9])(?:t|,? |:))??(?P<hour>[0-9]{1,2})(?P<rest>:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?) ?"
    r"(?P<half>[ap]m)? ?(?P<zone>z|utc|[+-][0-9]{2}(?::?[0-9]{2})?)?"
)


def parse_time(text: str, order: str | None, form: str) -> datetime | TimeFault:
    """The moment that `text` is, if it tells all that the format shows. `order` is that of day and month."""
    clock = _CLOCK.fullmatch(" ".join(text.lower().split())) if len(text) < 80 else None
    dated, timed = re.search("%[Yymd]", form), re.search("%[HI]", form)
    day = parse_date(text, order) if dated else _NO_DATE
    if not isinstance(day, Date):
        return day
    if (not day.day and "%d" in form) or (not day.month and re.search("%[mbB]", form)):
        return "no_day"
    if timed and (not clock or (clock["date"] and parse_date(clock["date"]) == "not_a_date")):
        return "no_time" if dated else "not_a_time"
    hour = _time_of_day(clock) if timed and clock else time()
    if hour is None:
        return "not_a_time"
    if _ANY_ZONE not in form and (hour.tzinfo is None) == ("%z" in form):
        return "has_zone" if hour.tzinfo else "no_zone"
    return datetime.combine(date(day.year, day.month or 1, day.day or 1), hour)


def write_time(moment: datetime, form: str) -> str:
    """What is finer than the format is left off."""
    zone = f"{moment:%z}"
    written = "Z" if zone == "+0000" else zone and f"{zone[:3]}:{zone[3:]}"
    form = form.replace(_ANY_FRACTION, ".%f" if moment.microsecond else "")
    return moment.strftime(form.replace(_ANY_ZONE, "%z").replace("%z", written))


def read_time(text: str, form: str) -> datetime | None:
    """The moment that is written in this very format, or None."""
    for fraction, zone in product(("", ".%f"), ("", "%z")):
        each = form.replace(_ANY_FRACTION, fraction).replace(_ANY_ZONE, zone)
        try:
            return datetime.strptime(text, each)  # noqa: DTZ007 (a zone is never assumed)
        except (ValueError, re.error):
            continue
    return None


def time_bound(text: str, form: str) -> datetime | None:
    """A dictionary's bound, in the field's format or as a spreadsheet saved it again."""
    bound = (read_time(text, form) or parse_time(text, None, form)) if text else None
    if isinstance(bound, str):
        raise InputError(f"Its bound {text!r} is not written as {form}. Write it so, or give none.")
    return bound


def _time_of_day(clock: re.Match[str]) -> time | None:
    hour, zone = int(clock["hour"]), clock["zone"] or ""
    if clock["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    try:
        return time.fromisoformat(f"{hour:02}{clock['rest']}{'Z' if zone.isalpha() else zone}")
    except ValueError:
        return None
