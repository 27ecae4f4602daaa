"""What a pass over the data finds: what each step did, and all that does not fit, to be told at once."""

from collections import Counter
from dataclasses import dataclass, field, replace

from pydantic import BaseModel, ConfigDict

from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted

EXAMPLES = 5
_LISTED_VALUES = 100


class StepReport(BaseModel):
    """Counts only, so that a report holds no cell of a source."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    step: int
    """The step's index among those given."""
    rows_before: int = 0
    rows_after: int = 0
    dropped: int = 0
    """Rows that are gone, from any dataset, and rows that a step which makes several of one passed over."""
    unmatched_left: int = 0
    unmatched_right: int = 0
    empty: int = 0
    """Rows where the expression is empty, as it is when it rests on an empty cell."""
    uncomputed: int = 0
    """Rows where the expression cannot be computed, and `if_error` gave its fallback."""
    summary: str = ""


@dataclass(frozen=True)
class Doubt:
    """What a step can hide. Where the spec has a check of this name, the step marks the rows in which it does."""

    name: str
    says: str
    attributes: tuple[str, ...]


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
class Tally:
    """What one step has met, summed over the batches."""

    counts: Counter[str] = field(default_factory=Counter)
    """Named as the fields of a report, or for a check as the fates of its rows."""
    usage: Counter[str] = field(default_factory=Counter)
    """The output cells that each value which the step lists governs; under "", all the others."""
    unseen: list[str] | None = None
    """The values that the step lists and no row has had."""
    bad: BadValues | None = None
    formulas: int = 0
    """The cells left empty because a spreadsheet would run them."""
    refusal: str | None = None
    """Why the step cannot be done at all."""
    met: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By a doubt's name and a condition, the rows that meet it. Where no step finds any, the table fails that check."""
    unanswered: list[str] = field(default_factory=list)
    """The fingerprints of the rows that fail a check and await an answer."""
    examples: list[str] = field(default_factory=list)
    """Where the first of those are."""
    alike: Counter[str] = field(default_factory=Counter)
    """How many failing rows had the same cells."""

    def add(self, **counts: int) -> None:
        self.counts.update({name: int(count) for name, count in counts.items()})

    def absorb(self, later: "Tally") -> None:
        """Adds what the step met in rows that come after these, in a pass of their own."""
        self.counts.update(later.counts)
        self.usage.update(later.usage)
        self.met.update(later.met)
        self.formulas += later.formulas
        self.refusal = self.refusal or later.refusal
        self.unanswered += later.unanswered
        self.examples = [*self.examples, *later.examples][:EXAMPLES]
        if later.unseen is not None:
            self.unseen = [text for text in later.unseen if self.unseen is None or text in self.unseen]
        if later.bad:
            self.bad = self.bad or replace(later.bad, cells=0, listed={})
            for reason, (cells, place) in later.bad.listed.items():
                self.bad.add(reason, cells, place)
            self.bad.cells += later.bad.cells - sum(cells for cells, _ in later.bad.listed.values())


@dataclass
class Findings:
    tallies: list[Tally]
    """One for each step."""
    partial: bool = False
    """Whether cells may be left empty, with a note, in place of a refusal."""
    missing: list[str] = field(default_factory=list)

    @property
    def refused(self) -> bool:
        return self._beyond_partial or (not self.partial and bool(self.missing or self._bad))

    @property
    def _bad(self) -> list[BadValues]:
        return [tally.bad for tally in self.tallies if tally.bad]

    @property
    def _beyond_partial(self) -> bool:
        return any(tally.refusal for tally in self.tallies) or any(values.fatal for values in self._bad)

    def faults(self) -> list[str]:
        refusals = [tally.refusal for tally in self.tallies if tally.refusal]
        return [*self.missing, *refusals, *(values.text() for values in self._bad)]

    def refuse(self) -> None:
        if self.refused:
            lines = ["The spec does not fit the data, so nothing was written.", *(f"  {t}" for t in self.faults())]
            advice = [] if self._beyond_partial else ["To leave these cells empty instead, apply it with --partial."]
            raise InputError("\n".join(lines + advice))

    def notes(self) -> list[str]:
        """What a partial output leaves empty. Unlike a refusal, it names no cell's value."""
        return [f"{text} What depends on it is left empty." for text in self.missing] + [
            f"{values.heading}: {counted(values.cells, 'cell')} left empty." for values in self._bad
        ]
