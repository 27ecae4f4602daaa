"""A stored output's checks, and how complete each of its attributes is."""

from harmolog.lineage.graph.reading import read_payload
from harmolog.primitives.engine.local.checking import Finding
from harmolog.primitives.tables.counts import Counts, counts_of, total
from harmolog.server.door.operation import Result
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.view import is_stale


class Completeness(Result):
    attribute: str
    filled: int
    distinct: int
    """Among the filled cells."""


class CheckList(Result):
    run: str
    output: str
    rows: int
    ok: bool
    """Whether no check is open."""
    checks: list[Finding]
    columns: list[Completeness]
    notes: list[str]


def checks_of(stored: StoredOutput) -> CheckList:
    made, cells = read_payload(stored.connection, stored.node.id), stored.cells
    checks, notes = [Finding(**each) for each in made.get("checks", ())], []
    if "checks" not in made:
        notes.append("This output was made by a release that had no checks. To check it, run its files again.")
    if is_stale(stored.connection, stored.node):
        notes.append(f"The run's decisions have changed since this output. Go on with: harmolog resume {stored.run.id}")
    return CheckList(
        run=stored.run.id,
        output=stored.node.id,
        rows=stored.output.rows,
        ok=all(check.status != "open" for check in checks),
        checks=checks,
        columns=[_completeness(name, counts_of(cells, name)) for name in stored.spec.standard.by_name],
        notes=notes,
    )


def _completeness(attribute: str, counts: Counts) -> Completeness:
    return Completeness(attribute=attribute, filled=total(counts), distinct=counts.num_rows)
