"""Commands that ask the record, in SQL or in English."""

from typing import Annotated

from typer import Argument, Option, Typer

from harmolog.server.cli import options

commands = Typer()
_Run = Annotated[
    str | None, Option("--run", metavar="RUN", help="The run whose output is `output`. By default, your own newest.")
]


@commands.command()
def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="One SELECT statement.")],
    run: _Run = None,
    project: options.AnyProject = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a read-only query on the record's views, or on a run's output."""
    from harmolog.server.cli.asking_display import print_answer
    from harmolog.server.cli.session import perform
    from harmolog.server.operations import asking

    print_answer(perform(asking.sql, asking.SqlRequest(query=query, run=run, project=project)), as_json)
