"""Commands on the record as a whole."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from harmolog.server.cli import options

commands = Typer()


@commands.command()
def prov(
    out: options.Out,
    run: Annotated[str | None, Argument(metavar="[RUN]", help="With --column: a run's id, or `latest`.")] = None,
    project: Annotated[str | None, Option(metavar="NAME", help="Export this project's whole record.")] = None,
    column: Annotated[str | None, Option(metavar="NAME", help="A column of the source or of the output.")] = None,
    value: Annotated[str | None, Option(metavar="TEXT", help="Only this value of the column.")] = None,
    row: Annotated[int | None, Option(help="Only this data row of the output, from 1.")] = None,
    output_id: options.OutputId = None,
    format: Annotated[
        str, Option(metavar="NAME", help="prov-json, prov-jsonld, prov-n, prov-xml, prov-o.")
    ] = "prov-json",
    as_json: options.AsJson = False,
) -> None:
    """Write W3C PROV of a project, or of one cell's or value's lineage."""
    from harmolog.server.cli.outputs import check_destination, check_run_destination, save
    from harmolog.server.cli.session import open_session
    from harmolog.server.cli.terminal import print_json
    from harmolog.server.operations.prov import ProvRequest, export_prov
    from harmolog.server.operations.requests import ProjectFilter
    from harmolog.server.operations.sources import list_datasets

    request = ProvRequest(
        format=format, project=project, run=run, column=column, value=value, row=row, output=output_id
    )
    with open_session() as session:
        if run:
            check_run_destination(session, run, out)
        else:
            check_destination(out, datasets=session.perform(list_datasets, ProjectFilter(project=project)).datasets)
        download = session.perform(export_prov, request)
    save(download, out)
    if as_json:
        print_json(download)
