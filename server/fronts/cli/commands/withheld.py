"""Commands for the values that stay in their project."""

from typing import Annotated

from typer import Argument, Option, Typer

from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import perform
from harmolog.server.fronts.cli.terminal import print_json, print_page, say

commands = Typer()
group = Typer(help="See and clear the values that no model, library or report gets.", no_args_is_help=True)
commands.add_typer(group, name="withheld")


@group.command("list")
def list_withheld(
    run: Annotated[str, Argument(metavar="RUN")],
    limit: options.Limit = 100,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """List a run's values that are held back, and why."""
    from harmolog.server.operations import withheld

    found = perform(withheld.list_withheld, withheld.WithheldRequest(run=run, limit=limit, offset=offset))
    if as_json:
        return print_json(found)
    rows = [(each.dataset, each.column, each.value, each.rows, each.why) for each in found.values]
    return print_page(("Dataset", "Column", "Value", "Rows", "Why"), rows, found.total, offset, "withheld value")


@group.command()
def clear(
    run: Annotated[str, Argument(metavar="RUN")],
    column: Annotated[str, Argument(metavar="COLUMN")],
    value: Annotated[str, Argument(metavar="VALUE")],
    dataset: Annotated[str, Option(metavar="NAME", help="By default, every dataset that has the column.")] = "",
    as_json: options.AsJson = False,
) -> None:
    """Let a value leave the project."""
    from harmolog.server.operations import withheld

    view = perform(withheld.clear_value, withheld.ClearRequest(run=run, column=column, value=value, dataset=dataset))
    return print_json(view) if as_json else say(f"{value!r} in {column} may now leave the project.")
