"""All that stands between a spec and its tables, gathered so that it can be told at once."""

from dataclasses import dataclass, field

from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted

_LISTED_VALUES = 100


@dataclass
class BadValues:
    """The values of one column, or of one expression, that have no result."""

    heading: str
    advice: str
    fatal: bool
    """Whether even a partial output is impossible."""
    cells: int = 0
    listed: dict[str, tuple[int, str]] = field(default_factory=dict)
    """For each reason, which names the value, its count of cells and its first place."""

    def add(self, reason: str, cells: int, place: str) -> None:
        self.cells += cells
        if reason in self.listed or len(self.listed) < _LISTED_VALUES:
            before, first = self.listed.get(reason, (0, place))
            self.listed[reason] = before + cells, first

    def text(self) -> str:
        lines = [f"{reason} ({counted(n, 'cell')}, first in {place})" for reason, (n, place) in self.listed.items()]
        rest = self.cells - sum(cells for cells, _ in self.listed.values())
        lines += [f"and other values in {counted(rest, 'cell')}"] if rest else []
        return "\n    ".join([f"{self.heading}:", *lines, self.advice])


@dataclass
class Faults:
    partial: bool = False
    """Whether cells may be left empty, with a note, in place of a refusal."""
    missing: list[str] = field(default_factory=list)
    fatal: dict[int, str] = field(default_factory=dict)
    """By the index of the step that cannot be done, as are `values`."""
    values: dict[int, BadValues] = field(default_factory=dict)

    @property
    def refused(self) -> bool:
        return self._beyond_partial or (not self.partial and bool(self.missing or self.values))

    @property
    def _beyond_partial(self) -> bool:
        return bool(self.fatal) or any(values.fatal for values in self.values.values())

    def texts(self) -> list[str]:
        return [*self.missing, *self.fatal.values(), *(values.text() for values in self.values.values())]

    def refuse(self) -> None:
        if self.refused:
            lines = ["The spec does not fit the data, so nothing was written.", *(f"  {t}" for t in self.texts())]
            advice = [] if self._beyond_partial else ["To leave these cells empty instead, apply it with --partial."]
            raise InputError("\n".join(lines + advice))

    def notes(self) -> list[str]:
        """What a partial output leaves empty. Unlike a refusal, it names no cell's value."""
        return [f"{text} What depends on it is left empty." for text in self.missing] + [
            f"{values.heading}: {counted(values.cells, 'cell')} left empty." for values in self.values.values()
        ]
