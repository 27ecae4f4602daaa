"""The dates of Stata, SPSS and SAS, which each holds as a count from its own epoch."""

import datetime as dt
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from harmolog.primitives.tables.value_text import value_text

_FACTS = tomllib.loads(Path(__file__).with_name("date_formats.toml").read_text("utf-8"))
_PACKAGES = {"dta": "stata", "sav": "spss", "por": "spss", "xpt": "sas", "sas7bdat": "sas"}
_MONTHS = {"month": 1, "quarter": 3, "half-year": 6, "year": 12}
_STATA_WEEKS = 52


@dataclass(frozen=True)
class DateFormat:
    """An entry of date_formats.toml."""

    epoch: dt.datetime
    pattern: str
    counts: str
    shows: str = ""

    def text(self, count: float) -> str:
        moment = self._moment(count)
        if self.shows == "day":
            return moment.date().isoformat()
        if self.shows == "time" or (self.shows == "duration" and moment.date() == self.epoch.date()):
            return moment.time().isoformat()
        if self.shows == "duration":
            minutes, seconds = divmod(round(abs(count)), 60)
            return f"{'-' * (count < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        months = _MONTHS.get(self.shows)
        if not months or (moment.month - 1) % months or moment.day > 1 or moment.time() != dt.time():
            return value_text(moment)
        part = (moment.month - 1) // months + 1
        return f"{moment.year:04}" + {1: f"-{part:02}", 3: f"-Q{part}", 6: f"-H{part}", 12: ""}[months]

    def _moment(self, count: float) -> dt.datetime:
        if months := _MONTHS.get(self.counts.removesuffix("s")):
            years, month = divmod(int(count // 1) * months, 12)
            return self.epoch.replace(self.epoch.year + years, month + 1)
        if self.counts == "weeks":
            years, week = divmod(int(count // 1), _STATA_WEEKS)
            return self.epoch.replace(self.epoch.year + years) + dt.timedelta(weeks=week)
        if self.counts == "milliseconds with leap seconds":
            moment = self.epoch + dt.timedelta(milliseconds=count)
            for day in _FACTS["leap_days"]:
                moment -= dt.timedelta(seconds=moment.date() > day)
            return moment
        return self.epoch + dt.timedelta(**{self.counts: count // 1 if self.counts == "days" else count})


def date_format(file_format: str, shown_as: str | None) -> DateFormat | None:
    package = _FACTS[_PACKAGES[file_format]]
    found = (entry for entry in package["formats"] if re.fullmatch(entry["pattern"], shown_as or ""))
    return next((DateFormat(package["epoch"], **entry) for entry in found), None)
