"""A stored output's checks, and how complete each of its attributes is."""

from harmolog.lineage.graph.reading import read_payload
from harmolog.primitives.engine.local.checking import Finding
from harmolog.server.door.operation import Result
from harmolog.server.runs.distributions import distributions_of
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
    made = read_payload(stored.connection, stored.node.id)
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
        columns=_completeness(stored),
        notes=notes,
    )


def _completeness(stored: StoredOutput) -> list[Completeness]:
    counted = {each.output.column: each.output for each in distributions_of(stored)}
    return [
        Completeness(attribute=name, filled=counted[name].filled, distinct=counted[name].distinct)
        for name in stored.spec.standard.by_name
    ]
