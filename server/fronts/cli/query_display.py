"""Impact, mappings, history and diffs, for people."""

from collections.abc import Sequence

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.sentences import outcome_of
from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli.terminal import print_notes, print_remainder, print_table, say, when
from harmolog.server.operations.diff import Diff
from harmolog.server.operations.history import History, RunAsOf
from harmolog.server.operations.impact import CellImpact, Impact
from harmolog.server.operations.mappings import ValueMappings


def print_impact(impact: Impact, offset: int) -> None:
    say(
        f"{counted(impact.total_decisions, 'decision')}, and {counted(impact.total_outputs, 'output')} of "
        f"{counted(impact.runs, 'run')}; {counted(impact.cells, 'cell')} in their newest outputs.",
        "bold",
    )
    decisions = [(d.id, d.dataset, _author(d), outcome_of(d), d.standing) for d in impact.decisions]
    _print_page(("Id", "Dataset", "By", "Decision", "Now"), decisions, impact.total_decisions, offset, "decision")
    outputs = [
        (o.run, _output(o.output, o.latest), f"through {o.through}" if o.cells is None else f"{o.cells:,}")
        for o in impact.outputs
    ]
    _print_page(("Run", "Output", "Cells"), outputs, impact.total_outputs, offset, "output")


def print_cell_impact(impact: CellImpact, offset: int) -> None:
    place = f"{impact.dataset.name} v{impact.dataset.version}, column {impact.column}, row {impact.row}"
    say(f"{impact.value!r} in {place} went into {counted(impact.total, 'cell')}.", "bold")
    rows = [(c.run, _output(c.output, c.latest), c.row, c.column, c.value) for c in impact.cells]
    _print_page(("Run", "Output", "Row", "Column", "Value"), rows, impact.total, offset, "cell")
    print_notes(impact.notes, style="")


def print_mappings(found: ValueMappings, offset: int) -> None:
    headers = ("Attribute", "Value", "Became", "Rows", "Dataset", "Column", "By", "Id")
    rows = [
        (d.attribute, d.value, d.target or "(left out)", f"{d.rows:,}", d.dataset, d.column, _author(d), d.id)
        for d in found.mappings
    ]
    if rows:
        print_table(headers, rows)
    print_remainder(found.total, offset, len(rows), "such mapping")
    print_notes(found.notes, style="")


def print_history(history: History, offset: int) -> None:
    print_table(("Time", "Id", "What happened"), ((when(step.time), step.id, step.summary) for step in history.steps))
    print_remainder(history.total, offset, len(history.steps), "step")


def print_as_of(then: RunAsOf, offset: int) -> None:
    counts = f"{counted(then.total - then.questions, 'decision')}, {counted(then.questions, 'open question')}"
    say(f"{then.run} as of {when(then.time)}: {counts}, {then.output.id if then.output else 'no output'}.", "bold")
    rows = [(d.id, d.dataset, _author(d), outcome_of(d), d.standing) for d in then.decisions]
    _print_page(("Id", "Dataset", "By", "Decision", "Now"), rows, then.total, offset, "decision")


def print_diff(diff: Diff, offset: int) -> None:
    changed = f"{counted(diff.total_decisions, 'decision')} and {counted(diff.total_cells, 'cell')} changed"
    say(f"From {diff.before.id} to {diff.after.id}: {changed}.", "bold")
    say(f"Rows were paired by {diff.aligned_by}: {diff.rows_added:,} added, {diff.rows_removed:,} removed.")
    by_column = [f"{name} ({count:,})" for name, count in diff.cells_by_column.items()]
    for what, names in (("added", diff.columns_added), ("removed", diff.columns_removed), ("changed", by_column)):
        if names:
            say(f"Columns {what}: {', '.join(names)}.")
    decisions = [(_outcome(change.before), _outcome(change.after)) for change in diff.decisions]
    _print_page(("Before", "After"), decisions, diff.total_decisions, offset, "decision")
    cells = [(cell.row, cell.column, repr(cell.before), repr(cell.after)) for cell in diff.cells]
    _print_page(("Row", "Column", "Before", "After"), cells, diff.total_cells, offset, "cell")


def _print_page(headers: Sequence[str], rows: Sequence[Sequence[object]], total: int, offset: int, noun: str) -> None:
    if rows:
        say()
        print_table(headers, rows)
        print_remainder(total, offset, len(rows), noun)


def _author(decision: Decision) -> str | None:
    return decision.author if decision.by in ("user", "llm") else decision.by


def _outcome(decision: Decision | None) -> str:
    if decision is None:
        return "(none)"
    return outcome_of(decision) + (f" ({_author(decision)})" if decision.by else "")


def _output(id: str, latest: bool) -> str:
    return id if latest else f"{id} (older)"
