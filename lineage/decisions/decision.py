"""A decision as it is stored, whatever its kind. A question is one that is still open."""

from datetime import datetime
from operator import not_
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Status = Literal["accepted", "open", "unmatched"]
By = Literal["user", "precedent", "rule", "llm"]
Standing = Literal["current", "revised", "retracted", "aside"]

ANY_COLUMN = "*"


class Candidate(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)

    target: str
    score: float
    reason: str = ""
    plausible: bool = Field(default=False, exclude_if=lambda plausible: not plausible)
    """Whether something speaks for it and nothing against, so that it may be taken without a look."""


class Context(BaseModel):
    """The circumstances of a decision, which say where else it holds."""

    model_config = ConfigDict(frozen=True)

    standard: str | None = None
    standard_version: str | None = None
    dataset_id: str | None = None
    dataset_version: int | None = None
    description: str = ""
    """The source column's description."""
    column_kind: str | None = None
    """What the source column held, such as numbers or categories."""
    unit: str | None = None
    """The source's unit, for a value that became a number."""
    source: str | None = None
    """Where an answer was given, such as a file and its row."""
    position: int | None = None
    """The place of a step that shapes a table, among the run's others."""
    rule_target: str | None = None
    """What the rules alone were sure of, whoever decided in the end."""
    rule_asked: bool = False
    """Whether the rules alone would have asked."""
    rejection: bool = False
    """Whether it says that the target is wrong."""
    # Rows that release 0.1 stored lack the following, and must still equal their records.
    assumptions: tuple[dict[str, Any], ...] | None = Field(default=None, exclude_if=lambda found: found is None)
    """What it rests on, for each column that it reads. None where that was not recorded, or was erased."""
    computed: bool = Field(default=False, exclude_if=not_)
    """Whether its column is made by a step, and is not the file's own."""
    changed: bool = Field(default=False, exclude_if=not_)
    """Whether it is, or answers, a question about a change since the last delivery."""
    gathered: bool = Field(default=False, exclude_if=not_)
    """Whether its value is, or was, asked about once for all columns of the dataset."""


class Decision(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    run: str | None = None
    kind: str
    dataset: str | None = None
    column: str | None = None
    value: str | None = None
    """The cell's text exactly as read. For a step that shapes a table, its expression, condition or other side."""
    attribute: str | None = None
    target: str | None = None
    status: Status
    """`open` awaits an answer; `unmatched` is left out."""
    by: By | None = None
    candidates: tuple[Candidate, ...] = ()
    reason: str = ""
    rows: int = 0
    """The source rows that it affects."""
    author: str | None = None
    time: datetime | None = None
    unreviewed: bool = False
    """Whether it is a suggestion that was taken without a look."""
    reused: str | None = None
    """The person's decision that it repeats."""
    standing: Standing = "current"
    """`aside` no longer applies to its run, because what it depended on changed, but nobody called it wrong."""
    ended: datetime | None = None
    """When it was revised, retracted or set aside."""
    erased: bool = False
    step: dict[str, Any] | None = None
    """The spec's step, for a decision that is one."""
    context: Context = Context()

    @property
    def waits(self) -> bool:
        """Whether its cells are empty until the question on its value in any column is answered."""
        return self.context.gathered and (self.status, self.by) == ("unmatched", "rule")

    @property
    def effect(self) -> Status:
        return "open" if self.waits else self.status

    def __eq__(self, other: object) -> bool:
        """The server's kinds add behaviour and no data, so one equals the record that it was made from."""
        return isinstance(other, Decision) and vars(self) == vars(other)
