"""The command that explains a cell or a value."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from harmolog.server.fronts.cli import options

commands = Typer()


@commands.command()
def explain(
    run: options.RunId,
    column: Annotated[str, Option(metavar="NAME", help="A column of the source or of the output.")],
    value: Annotated[str | None, Option(metavar="TEXT", help="A value of the source or of the output.")] = None,
    row: Annotated[int | None, Option(help="A data row of the output, from 1.")] = None,
    svg: Annotated[Path | None, Option(metavar="FILE", help="Also draw the steps, as SVG.")] = None,
    output_id: options.OutputId = None,
    limit: options.Limit = 500,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """Say why a cell, a value or a column is what it is."""
    from harmolog.server.fronts.cli.explanation_display import print_explanation
    from harmolog.server.fronts.cli.outputs import check_run_destination, save
    from harmolog.server.fronts.cli.session import open_session
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import explain as why

    request = why.ExplainRequest(
        run=run, column=column, value=value, row=row, output=output_id, limit=limit, offset=offset
    )
    with open_session() as session:
        explanation = session.perform(why.explain, request)
        if svg:
            check_run_destination(session, run, svg)
            save(session.perform(why.draw_explanation, request), svg)
    (print_json if as_json else print_explanation)(explanation)
