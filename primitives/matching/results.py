"""What matching takes from memory, and what it gives back."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

MAX_CANDIDATES = 10


class Candidate(BaseModel):
    """A possible target, with a score from 0 to 1 and a line that says why."""

    model_config = ConfigDict(frozen=True)

    target: str
    score: float
    reason: str = ""


class Sum(BaseModel):
    """Two columns that are parts of one quantity, and the expression that adds them up in `unit`."""

    model_config = ConfigDict(frozen=True)

    columns: tuple[str, str]
    expression: str
    unit: str

    @property
    def reason(self) -> str:
        return (
            f"columns {self.columns[0]!r} and {self.columns[1]!r} seem to be parts of one quantity, so neither gives "
            f"it alone; their sum in {self.unit} is {self.expression}"
        )


class Match(BaseModel):
    """The verdict on one column, value or unit. Only an accepted match has a target."""

    model_config = ConfigDict(frozen=True)

    source: str
    status: Literal["accepted", "open", "unmatched"]
    target: str | None = None
    reason: str = ""
    candidates: tuple[Candidate, ...] = ()
    rows: int = 0
    suggestion: str | None = None
    """An open match's first candidate, if it is plausible: something speaks for it, and nothing against."""
    sum: Sum | None = None


class Matches(BaseModel):
    """The matches of one call, with the method that really ran and anything the caller should be told."""

    model_config = ConfigDict(frozen=True)

    matches: tuple[Match, ...]
    method: str
    version: str
    notes: tuple[str, ...] = ()


class Hint(BaseModel):
    """A person once mapped `source` to `target`. It lifts that target for similar sources, and settles nothing."""

    model_config = ConfigDict(frozen=True)

    source: str
    target: str
