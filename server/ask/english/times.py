"""The times that a question names, each as the span from its first moment up to the one after its last. All in UTC."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from harmolog.server.ask.english.words import Phrase

_MONTHS = ["january", "february", "march", "april", "may", "june", "july"]
_MONTHS += ["august", "september", "october", "november", "december"]
_NUMBERS = {name: number for number, month in enumerate(_MONTHS, 1) for name in (month, month[:3])}
_MONTH, _DAY, _YEAR = f"(?P<month>{'|'.join(_NUMBERS)})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|2\d)\d\d)"
_CALENDAR = [
    rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
    rf"(?:{_DAY} (?:of )?)?{_MONTH} {_YEAR}",
    rf"{_MONTH} {_DAY} {_YEAR}",
    _YEAR,
]
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_PREPOSITIONS = ("in", "on", "during", "since", "before", "after", "until")
LONGEST_TIME = 4
Span = tuple[date, date]


def span_of(phrase: Phrase, today: date, before: Phrase = (), after: Phrase = ()) -> Span | None:
    """`before` and `after` are the question's other words."""
    text = " ".join(phrase)
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"[\d-]{10}[t ]\d\d:\S+", text):
            return (moment := datetime.fromisoformat(text.upper())), moment
        span = _on_calendar(text) or _quarter(text) or _relative(text, today)
        return span or (_most_recent(text, today) if _needs_no_year(before, after) else None)
    return None


def _needs_no_year(before: Phrase, after: Phrase) -> bool:
    """Only a preposition makes a month of "may". In "since March and before May 2025", March is of 2025."""
    dated = any(word in _NUMBERS or re.match(_YEAR, word) for word in before + after)
    return bool(before) and before[-1] in _PREPOSITIONS and not dated


def _most_recent(text: str, today: date) -> Span | None:
    spans = (_on_calendar(f"{text} {year}") or _quarter(f"{text} {year}") for year in (today.year, today.year - 1))
    return next((span for span in spans if span and span[0] <= today), None)


def _quarter(text: str) -> Span | None:
    if found := re.fullmatch(rf"q([1-4]) (?:of )?{_YEAR}", text):
        last_month = date(int(found["year"]), 3 * int(found[1]), 1)
        return last_month.replace(month=last_month.month - 2), _period(last_month, "month")[1]
    return None


def _on_calendar(text: str) -> Span | None:
    found = next(filter(None, (re.fullmatch(pattern, text) for pattern in _CALENDAR)), None)
    if found is None:
        return None
    year, month, day = (found.groupdict().get(part) for part in ("year", "month", "day"))
    start = date(int(year or 0), _NUMBERS.get(month or "") or int(month or 1), int(day or 1))
    return _period(start, "day" if day else "month" if month else "year")


def _relative(text: str, today: date) -> Span | None:
    if text in ("today", "yesterday"):
        return _period(today - timedelta(text == "yesterday"), "day")
    if found := re.fullmatch(r"(this|last) (week|month|year)", text):
        this = _period(today, found[2])
        return this if found[1] == "this" else _period(this[0] - timedelta(1), found[2])
    if found := re.fullmatch(r"(?:the )?(?:last|past) (?:(\d+) )?(day|week|month|year)s?", text):
        return today - timedelta(int(found[1] or 1) * _DAYS[found[2]]), today + timedelta(1)
    return None


def _period(day: date, unit: str) -> Span:
    if unit == "year":
        return date(day.year, 1, 1), date(day.year + 1, 1, 1)
    if unit == "month":
        return day.replace(day=1), (day.replace(day=28) + timedelta(4)).replace(day=1)
    start = day - timedelta(day.weekday() if unit == "week" else 0)
    return start, start + timedelta(_DAYS[unit])
