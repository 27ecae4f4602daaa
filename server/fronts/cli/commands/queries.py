"""Commands that ask the record what something touched, and what changed."""

from typing import Annotated

from typer import Argument, Option, Typer

from harmolog.server.fronts.cli import options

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
    from harmolog.server.fronts.cli import query_display
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import impact as forward

    if row is None and column is None:
        request = forward.ImpactRequest(
            decision=decision, dataset=dataset, person=person, model=model, project=project, limit=limit, offset=offset
        )
        found = perform(forward.impact, request)
        return print_json(found) if as_json else query_display.print_impact(found, offset)
    if dataset is None or row is None or column is None or decision or person or model:
        raise InputError("A source cell takes --dataset, --row and --column, and nothing else to follow.")
    cell = forward.CellImpactRequest(
        dataset=dataset, row=row, column=column, project=project, limit=limit, offset=offset
    )
    cells = perform(forward.cell_impact, cell)
    return print_json(cells) if as_json else query_display.print_cell_impact(cells, offset)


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
    from harmolog.server.fronts.cli.query_display import print_mappings
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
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
    return print_json(found) if as_json else print_mappings(found, offset)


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
    from harmolog.server.fronts.cli.query_display import print_as_of, print_history
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import history as past

    if as_of is not None:
        then = perform(past.run_as_of, past.AsOfRequest(run=id, time=as_of, limit=limit, offset=offset))
        return print_json(then) if as_json else print_as_of(then, offset)
    if id.startswith(("decision-", "question-")):
        found = perform(past.decision_history, past.DecisionHistoryRequest(decision=id, limit=limit, offset=offset))
    else:
        found = perform(past.run_history, past.RunHistoryRequest(run=id, limit=limit, offset=offset))
    return print_json(found) if as_json else print_history(found, offset)


@commands.command()
def diff(
    first: Annotated[str, Argument(metavar="RUN", help="A run's id, or an output's.")],
    second: Annotated[str | None, Argument(metavar="[LATER]", help="The run or output to compare it with.")] = None,
    limit: options.Limit = 20,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """Compare two runs, or one run's last two outputs."""
    from harmolog.server.fronts.cli.query_display import print_diff
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import diff as comparison

    before, after = (None, first) if second is None else (first, second)
    found = perform(comparison.diff, comparison.DiffRequest(before=before, after=after, limit=limit, offset=offset))
    return print_json(found) if as_json else print_diff(found, offset)
