"""What an audit report holds. The JSON form is these models, and the page shows nothing else."""

from datetime import datetime
from typing import Literal

from harmolog.lineage.decisions.decision import By, Candidate, Standing, Status
from harmolog.lineage.graph.projects import ProjectHead
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.runs import Output
from harmolog.lineage.queries.standards import StandardVersion
from harmolog.primitives.engine.local.checking import Finding
from harmolog.server.audit.checks import Completeness
from harmolog.server.door.operation import Result

ReportStatus = Literal["done", "draft", "stale", "erased"]


class Precedent(Result):
    id: str
    author: str | None
    dataset: str | None
    time: datetime | None


class Entry(Result):
    """A decision or a question, without any text that could identify a patient."""

    id: str
    kind: str
    dataset: str | None
    column: str | None
    value: str | None
    attribute: str | None
    target: str | None
    status: Status
    by: By | None
    author: str | None
    author_known: str
    """How the person on whose authority it was recorded was known: self-asserted, login or token."""
    time: datetime | None
    reason: str
    rejected: list[Candidate]
    """The candidates that were not taken. For a question, all of them."""
    overruled: str | None
    """What the rules were sure of, where something else was decided."""
    precedent: Precedent | None
    assumptions: list[str]
    """What it rests on, in words that quote no cell."""
    rows: int
    """The source rows that it affects."""
    cells: int
    """The cells of this output that it governs."""
    unreviewed: bool
    capped: bool
    standing: Standing


class Change(Result):
    """A decision of the run that was later replaced or withdrawn."""

    kind: Literal["correction", "retraction"]
    time: datetime | None
    author: str | None
    reason: str
    before: Entry
    after: list[Entry]


class Shaping(Result):
    """What a step such as a filter or a join did to the rows."""

    decision: str
    rows_before: int
    rows_after: int
    dropped: int


class Share(Result):
    by: By
    columns: int
    values: int
    others: int
    decisions: int
    share: float


class Software(Result):
    name: str
    version: str


class Unused(Result):
    """Columns of a dataset that the run was never asked to look at."""

    dataset: str
    columns: list[str]


class SignOff(Result):
    id: str
    output: str
    sha256: str
    by: str
    known: str
    """How the person was known: self-asserted, login or token."""
    time: datetime
    statement: str


class AppliedElsewhere(Result):
    """A receipt, without the names of its files, which may be a patient's."""

    id: str
    output: str
    """The one whose spec was applied."""
    sha256: str
    rows: int
    draft: bool
    by: str
    time: datetime


class Report(Result):
    format: Literal["harmolog-report"] = "harmolog-report"
    version: Literal[1] = 1
    signature: str | None = None
    """The head, the public key, and that key's signature of all the file's other bytes."""
    fingerprint: str | None = None
    """Of that key."""
    run: str
    status: ReportStatus
    """`stale`: the run's decisions have changed since this output. `draft`: it has open questions."""
    started_by: str
    started: datetime | None
    made_by: str
    made: datetime
    head: ProjectHead
    """The project, and the last record of its chain before this report."""
    sources: list[Dataset]
    earlier_outputs: dict[str, str]
    """By a source's id, the output of which it is an export."""
    output: Output
    spec_sha256: str | None
    standard: StandardVersion
    standard_credit: str
    software: list[Software]
    shares: list[Share]
    decisions: list[Entry]
    """All that the output applied, questions included. The next four list ids of these."""
    open: list[str]
    unreviewed: list[str]
    capped: list[str]
    left_out: list[str]
    unused: list[Unused]
    shaping: list[Shaping]
    checks: list[Finding]
    completeness: list[Completeness]
    changes: list[Change]
    sign_offs: list[SignOff]
    """Of this output and of the run's earlier ones, oldest first."""
    since_sign_off: list[Entry]
    """What was decided, or asked again, after the last of those."""
    receipts: list[AppliedElsewhere]
    """Of this output's spec and of the run's earlier ones, oldest first."""
    notes: list[str]
