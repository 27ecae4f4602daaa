"""The days that a question names, in UTC."""

import re
from contextlib import suppress
from datetime import date, timedelta

_MONTH = (
    "(?:jan|feb)(?:r?uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|oct(?:ober)?|(?:sept?|nov|dec)(?:ember)?"
)
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_IN_A_YEAR = rf"(?:{_DAY} (?:of )?)?(?:{_MONTH})|(?:{_MONTH}) {_DAY}|q[1-4]"
_PREPOSITIONS = ("in", "on", "during", "since", "before", "after", "until", "between", "and", "from", "to", "of")
_UNITS = {"day": ("D", 1), "week": ("W", 7), "month": ("M", 30), "year": ("Y", 365)}
_SIGNS = {"<": "before", ">": "after", ">=": "since", "<=": "until"}
Span = tuple[date, date]


def span_of(phrase: str, before: str, today: date) -> Span | None:
    """The first and the last day. Only the word `before` makes a month of "may", or a year of 2000."""
    with suppress(ValueError, OverflowError):
        if re.fullmatch(rf"{_YEAR}-\d\d(?:-\d\d)?|(?:{_IN_A_YEAR}) {_YEAR}", phrase):
            return _period(phrase)
        if before in _PREPOSITIONS and re.fullmatch(_YEAR, phrase):
            return _period(phrase)
        if before in _PREPOSITIONS and re.fullmatch(_IN_A_YEAR, phrase):
            this_year = _period(f"{phrase} {today.year}")
            return this_year if this_year[0] <= today else _period(f"{phrase} {today.year - 1}")
        return _relative(phrase, today)
    return None


def compared(comparison: str, first: date, last: date) -> tuple[str, str]:
    """A key of `times` in words.toml, as SQL and in plain words."""
    sign, _, rest = comparison.lower().partition(" ")
    said = f"{_SIGNS.get(sign, sign)} {rest}".format(first=first, last=last)
    return comparison.format(first=f"'{first}'", last=f"'{last} 23:59:59.999999'"), said


def _relative(phrase: str, today: date) -> Span | None:
    if phrase in ("today", "yesterday"):
        return (day := today - timedelta(phrase == "yesterday")), day
    if found := re.fullmatch(r"(this|last) (week|month|year)", phrase):
        this = _period(str(today), unit := _UNITS[found[2]][0])
        return this if found[1] == "this" else _period(str(this[0] - timedelta(1)), unit)
    if found := re.fullmatch(r"(?:the )?(?:last|past) (?:(\d+) )?(day|week|month|year)s?", phrase):
        return today - timedelta(int(found[1] or 1) * _UNITS[found[2]][1]), today
    return None


def _period(text: str, unit: str | None = None) -> Span:
    from pandas import Period  # Late, since few questions name a time.

    period = Period(re.sub(r"q(\d) (\d+)", r"\2Q\1", text), unit)
    return period.start_time.date(), period.end_time.date()
