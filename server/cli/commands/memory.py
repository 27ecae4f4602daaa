"""Commands on past decisions."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from harmolog.server.cli import options

commands = Typer()


@commands.command()
def retract(
    decision: Annotated[str, Argument(metavar="DECISION", help="A decision's id, as `show --decisions` lists it.")],
    why: Annotated[str, Option(metavar="TEXT", help="The reason, for the record.")] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would be withdrawn.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Withdraw a decision, and all that reused it."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.cli.memory_display import print_retraction
    from harmolog.server.cli.session import perform
    from harmolog.server.cli.terminal import print_json
    from harmolog.server.operations import retraction

    if dry_run:
        result = perform(retraction.preview_retraction, retraction.DecisionRequest(decision=decision))
    elif why.strip():
        result = perform(retraction.retract, retraction.RetractRequest(decision=decision, why=why))
    else:
        raise InputError("A retraction needs its reason: --why TEXT")
    (print_json if as_json else print_retraction)(result)


@commands.command()
def refresh(project: options.AnyProject = None, as_json: options.AsJson = False) -> None:
    """Give every stale run a new output."""
    from harmolog.server.cli.run_display import print_runs
    from harmolog.server.cli.session import perform
    from harmolog.server.cli.terminal import print_json, say, warn
    from harmolog.server.operations import retraction
    from harmolog.server.operations.requests import ProjectFilter

    result = perform(retraction.refresh, ProjectFilter(project=project))
    if as_json:
        print_json(result)
    elif result.runs:
        print_runs(result.runs)
    elif not result.faults:
        say("No run is stale.")
    for fault in result.faults:
        warn(f"Error: {fault}")
    raise Exit(2 if result.faults else 3 if any(run.questions for run in result.runs) else 0)
