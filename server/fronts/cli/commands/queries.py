"""Commands that ask the record what something touched, and what changed."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import open_session, perform
from harmolog.server.fronts.cli.terminal import outcome, print_json, print_notes, print_page, say, when

if TYPE_CHECKING:
    from harmolog.lineage.decisions.decision import Decision
    from harmolog.server.operations.diff import Diff
    from harmolog.server.operations.history import RunAsOf
    from harmolog.server.operations.impact import CellImpact, Impact

commands = Typer()


@commands.command()
def impact(
    decision: Annotated[str | None, Argument(metavar="[DECISION]", help="A decision's id.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME[@VERSION]", help="A dataset version instead.")] = None,
    row: Annotated[int | None, Option(help="With --dataset and --column, one source cell; from 1.")] = None,
    column: Annotated[str | None, Option(metavar="NAME", help="That cell's column.")] = None,
    person: Annotated[str | None, Option(metavar="NAME", help="All that a person decided instead.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="All that a model decided instead.")] = None,
    project: options.AnyProject = None,
    limit: options.Limit = 50,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """List all that a decision, a dataset, a cell, a person or a model touched."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.operations import impact as forward

    if row is None and column is None:
        request = forward.ImpactRequest(
            decision=decision, dataset=dataset, person=person, model=model, project=project, limit=limit, offset=offset
        )
        found = perform(forward.impact, request)
        return print_json(found) if as_json else _print_impact(found, offset)
    if dataset is None or row is None or column is None or decision or person or model:
        raise InputError("A source cell takes --dataset, --row and --column, and nothing else to follow.")
    cell = forward.CellImpactRequest(
        dataset=dataset, row=row, column=column, project=project, limit=limit, offset=offset
    )
    cells = perform(forward.cell_impact, cell)
    return print_json(cells) if as_json else _print_cell_impact(cells, offset)


def _print_impact(impact: "Impact", offset: int) -> None:
    say(
        f"{counted(impact.total_decisions, 'decision')}, and {counted(impact.total_outputs, 'output')} of "
        f"{counted(impact.runs, 'run')}; {counted(impact.cells, 'cell')} in their newest outputs.",
        "bold",
    )
    decisions = [(d.id, d.dataset, _author(d), outcome(d), d.standing) for d in impact.decisions]
    _print_part(("Id", "Dataset", "By", "Decision", "Now"), decisions, impact.total_decisions, offset, "decision")
    outputs = [
        (o.run, _output(o.output, o.latest), f"through {o.through}" if o.cells is None else f"{o.cells:,}")
        for o in impact.outputs
    ]
    _print_part(("Run", "Output", "Cells"), outputs, impact.total_outputs, offset, "output")


def _print_cell_impact(impact: "CellImpact", offset: int) -> None:
    place = f"{impact.dataset.name} v{impact.dataset.version}, column {impact.column}, row {impact.row}"
    say(f"{impact.value!r} in {place} went into {counted(impact.total, 'cell')}.", "bold")
    rows = [(c.run, _output(c.output, c.latest), c.row, _in_table(c.table, c.column), c.value) for c in impact.cells]
    _print_part(("Run", "Output", "Row", "Column", "Value"), rows, impact.total, offset, "cell")
    print_notes(impact.notes, style="")


@commands.command()
def mappings(
    value: Annotated[str | None, Option(metavar="TEXT", help="Only this source value.")] = None,
    target: Annotated[str | None, Option(metavar="TEXT", help="Only values that became this.")] = None,
    attribute: Annotated[str | None, Option(metavar="NAME", help="Only this attribute.")] = None,
    conflicts: Annotated[bool, Option("--conflicts", help="Only values that became different things.")] = False,
    project: options.AnyProject = None,
    limit: options.Limit = 100,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """List where values became what, across runs."""
    from harmolog.server.operations.mappings import MappingsRequest, list_mappings

    request = MappingsRequest(
        value=value,
        target=target,
        attribute=attribute,
        conflicts=conflicts,
        project=project,
        limit=limit,
        offset=offset,
    )
    found = perform(list_mappings, request)
    if as_json:
        return print_json(found)
    headers = ("Attribute", "Value", "Became", "Rows", "Dataset", "Column", "By", "Id")
    rows = [
        (d.attribute, d.value, d.target or "(left out)", f"{d.rows:,}", d.dataset, d.column, _author(d), d.id)
        for d in found.mappings
    ]
    print_page(headers, rows, found.total, offset, "such mapping")
    return print_notes(found.notes, style="")


@commands.command()
def history(
    id: Annotated[
        str, Argument(metavar="RUN|DECISION", help="A run's id, `latest`, or a decision's or question's id.")
    ],
    as_of: Annotated[str | None, Option(metavar="TIME", help="Show the run as it was then, in ISO 8601.")] = None,
    limit: options.Limit = 200,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """Show how a run or a decision changed, or a run as of a time."""
    from harmolog.server.operations import history as past

    if as_of is not None:
        then = perform(past.run_as_of, past.AsOfRequest(run=id, time=as_of, limit=limit, offset=offset))
        return print_json(then) if as_json else _print_as_of(then, offset)
    if id.startswith(("decision-", "question-")):
        found = perform(past.decision_history, past.DecisionHistoryRequest(decision=id, limit=limit, offset=offset))
    else:
        found = perform(past.run_history, past.RunHistoryRequest(run=id, limit=limit, offset=offset))
    if as_json:
        return print_json(found)
    rows = [(when(step.time), step.id, step.summary) for step in found.steps]
    return print_page(("Time", "Id", "What happened"), rows, found.total, offset, "step")


def _print_as_of(then: "RunAsOf", offset: int) -> None:
    counts = f"{counted(then.total - then.questions, 'decision')}, {counted(then.questions, 'open question')}"
    say(f"{then.run} as of {when(then.time)}: {counts}, {then.output.id if then.output else 'no output'}.", "bold")
    rows = [(d.id, d.dataset, _author(d), outcome(d), d.standing) for d in then.decisions]
    _print_part(("Id", "Dataset", "By", "Decision", "Now"), rows, then.total, offset, "decision")


@commands.command()
def diff(
    first: Annotated[str, Argument(metavar="RUN", help="A run's id, or an output's.")],
    second: Annotated[str | None, Argument(metavar="[LATER]", help="The run or output to compare it with.")] = None,
    bundles: Annotated[bool, Option("--bundles", help="The two are bundles. It needs no database.")] = False,
    key: options.Key = None,
    limit: options.Limit = 20,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """Compare two runs, two bundles, or one run's last two outputs."""
    from harmolog.server.operations import diff as comparison

    before, after = (None, first) if second is None else (first, second)
    found: comparison.Diff
    if bundles or key is not None:
        found = _bundles_compared([name for name in (before, after) if name], key, limit, offset)
    else:
        found = perform(comparison.diff, comparison.DiffRequest(before=before, after=after, limit=limit, offset=offset))
    if as_json:
        return print_json(found)
    changed = f"{counted(found.total_decisions, 'decision')} and {counted(found.total_cells, 'cell')} changed"
    say(f"From {found.before.id} to {found.after.id}: {changed}.", "bold")
    say(f"Rows were paired by {found.aligned_by}: {found.rows_added:,} added, {found.rows_removed:,} removed.")
    by_column = [f"{name} ({count:,})" for name, count in found.cells_by_column.items()]
    for what, names in (("added", found.columns_added), ("removed", found.columns_removed), ("changed", by_column)):
        if names:
            say(f"Columns {what}: {', '.join(names)}.")
    numbers = {d.id: n for n, c in enumerate(found.decisions, offset + 1) for d in (c.before, c.after) if d}
    decisions = [(n, _side(c.before), _side(c.after)) for n, c in enumerate(found.decisions, offset + 1)]
    _print_part(("No.", "Before", "After"), decisions, found.total_decisions, offset, "decision")
    headers = ["Row", "Column", "Before", "After"]
    cells = [[c.row, _in_table(c.table, c.column), repr(c.before), repr(c.after)] for c in found.cells]
    for cell, change in zip(cells, found.cells, strict=True):
        if (ids := getattr(change, "decisions", None)) is not None:
            headers[4:] = ["By decision"]
            cell.append(", ".join(dict.fromkeys(str(numbers.get(id, id)) for id in ids)) or "(the source changed)")
    return _print_part(headers, cells, found.total_cells, offset, "cell")


def _bundles_compared(paths: Sequence[str], key: str | None, limit: int, offset: int) -> "Diff":
    from harmolog.server.door.files import File
    from harmolog.server.operations.bundles import DiffBundlesRequest, diff_bundles

    request = DiffBundlesRequest(files=[File.at(Path(path)) for path in paths], key=key, limit=limit, offset=offset)
    with open_session(use_token=False) as session:
        return session.perform(diff_bundles, request)


def _print_part(headers: Sequence[str], rows: Sequence[Sequence[object]], total: int, offset: int, noun: str) -> None:
    if rows:
        say()
        print_page(headers, rows, total, offset, noun)


def _in_table(table: str | None, column: str) -> str:
    return f"{table}.{column}" if table else column


def _author(decision: "Decision") -> str | None:
    return decision.author if decision.by in ("user", "llm") else decision.by


def _side(decision: "Decision | None") -> str:
    if decision is None:
        return "(none)"
    return outcome(decision) + (f" ({_author(decision)})" if decision.by else "")


def _output(id: str, latest: bool) -> str:
    return id if latest else f"{id} (older)"
