"""The command that lists an output's checks."""

from typer import Exit, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import open_session
from harmolog.server.fronts.cli.terminal import print_json, print_notes, print_table, say

commands = Typer()


@commands.command()
def check(run: options.RunId, output_id: options.OutputId = None, as_json: options.AsJson = False) -> None:
    """List an output's checks, and how complete each attribute is."""
    from harmolog.server.door.requests import OutputRequest
    from harmolog.server.operations import checks

    with open_session() as session:
        found = session.perform(checks.check, OutputRequest(run=run, output=output_id))
    if as_json:
        print_json(found)
    else:
        print_table(("Check", "Status", "Rows"), ((c.name, c.status, f"{c.rows:,}") for c in found.checks))
        say()
        print_table(
            ("Attribute", "Filled", "Share", "Distinct"),
            (
                (c.attribute, f"{c.filled:,}", f"{100 * c.filled // max(found.rows, 1)}%", f"{c.distinct:,}")
                for c in found.columns
            ),
        )
        failed = [f"{c.name}: {c.says}" for c in found.checks if c.status == "open"]
        say()
        print_notes([*failed, *found.notes])
        say("No check is open." if found.ok else f"{counted(len(failed), 'check')} open: harmolog answer {found.run}")
    raise Exit(0 if found.ok else 3)
