"""Commands on the record as a whole."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from harmolog.server.fronts.cli import options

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
    from harmolog.server.door.requests import ProjectFilter
    from harmolog.server.fronts.cli.outputs import check_destination, check_run_destination, save
    from harmolog.server.fronts.cli.session import open_session
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations.prov import ProvRequest, export_prov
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


@commands.command()
def verify(
    project: options.AnyProject = None,
    head: Annotated[
        list[str] | None, Option(metavar="HASH", help="A head from an earlier report, which must still be there.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Check that nothing in the record was changed, removed or added."""
    from harmolog.server.fronts.cli.record_display import print_verification
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import verification

    result = perform(verification.verify, verification.VerifyRequest(project=project, heads=head or []))
    (print_json if as_json else print_verification)(result)
    raise Exit(0 if result.ok else 1)


@commands.command()
def rebuild(as_json: options.AsJson = False) -> None:
    """Make every look-up table again from the graph."""
    from harmolog.primitives.wording import counted
    from harmolog.server.door.operation import Request
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json, say
    from harmolog.server.operations import verification

    result = perform(verification.rebuild, Request())
    if as_json:
        print_json(result)
    else:
        say(f"Rebuilt the look-up table of decisions and questions: {counted(result.decisions, 'row')}.")


@commands.command()
def erase(
    dataset: Annotated[str, Argument(metavar="DATASET", help="A dataset's name.")],
    project: options.Project = "default",
    version: Annotated[int | None, Option(min=1, help="Only this version, instead of all.")] = None,
    why: Annotated[str, Option(metavar="TEXT", help="The reason. It is kept, so name no patient.")] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would be erased.")] = False,
    confirm: Annotated[str | None, Option(metavar="DATASET", help="The name again, instead of being asked.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Remove a dataset's contents for good, and record that."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.fronts.cli.record_display import ask_to_confirm, print_erasure
    from harmolog.server.fronts.cli.session import open_session
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import erasure

    if not dry_run and not why.strip():
        raise InputError("An erasure needs its reason: --why TEXT")
    asked = erasure.ErasureRequest(dataset=dataset, project=project, version=version)
    with open_session() as session:
        if dry_run or confirm is None:
            result = session.perform(erasure.preview_erasure, asked)
        if not dry_run:
            confirm = ask_to_confirm(result, as_json) if confirm is None else confirm
            result = session.perform(erasure.erase, erasure.EraseRequest(**dict(asked), why=why, confirm=confirm))
    (print_json if as_json else print_erasure)(result)
