"""Commands on the record as a whole."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer, prompt

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import open_session, perform
from harmolog.server.fronts.cli.terminal import print_json, print_notes, say, text

if TYPE_CHECKING:
    from harmolog.server.operations.erasure import Erasure
    from harmolog.server.operations.verification import Verification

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
    from harmolog.server.fronts.cli.outputs import download
    from harmolog.server.operations.prov import ProvRequest, export_prov

    request = ProvRequest(
        format=format, project=project, run=run, column=column, value=value, row=row, output=output_id
    )
    with open_session() as session:
        made = download(session, export_prov, request, out, run)
    if as_json:
        print_json(made)


@commands.command()
def verify(
    project: options.AnyProject = None,
    head: Annotated[
        list[str] | None, Option(metavar="HASH", help="A head from an earlier report, which must still be there.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Check that nothing in the record was changed, removed or added."""
    from harmolog.server.operations import verification

    result = perform(verification.verify, verification.VerifyRequest(project=project, heads=head or []))
    (print_json if as_json else print_verification)(result)
    raise Exit(0 if result.ok else 1)


def print_verification(result: "Verification") -> None:
    for fault in result.faults:
        say(fault)
    print_notes(result.notes)
    if not result.ok:
        first = f" The first bad record is {result.first_bad_record}." if result.first_bad_record else ""
        return say(f"The record is NOT sound.{first}", "bold red")
    for head in result.heads:
        # Not through the console, which would fold the line and with it the hash.
        print(f"{head.hash}  {text(head.project)}, {counted(head.records, 'record')}")
    checked = f"{counted(result.datasets, 'file')} read again, {counted(result.outputs, 'output')} replayed"
    return say(f"The record is sound: {checked}. Keep the heads elsewhere, for --head.", "green")


@commands.command()
def rebuild(as_json: options.AsJson = False) -> None:
    """Make every look-up table again from the graph."""
    from harmolog.server.door.operation import Request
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
    from harmolog.server.fronts.cli.interview import can_ask
    from harmolog.server.operations import erasure

    if not dry_run and not why.strip():
        raise InputError("An erasure needs its reason: --why TEXT")
    asked = erasure.ErasureRequest(dataset=dataset, project=project, version=version)
    with open_session() as session:
        if dry_run or confirm is None:
            result = session.perform(erasure.preview_erasure, asked)
        if not dry_run and confirm is None:
            if as_json or not can_ask():
                raise InputError(
                    "An erasure cannot be undone. See it with --dry-run, then give the name again: --confirm DATASET"
                )
            _print_erasure(result)
            confirm = prompt("This cannot be undone. To go on, type the dataset's name")
        if not dry_run:
            result = session.perform(erasure.erase, erasure.EraseRequest(**dict(asked), why=why, confirm=confirm or ""))
    (print_json if as_json else _print_erasure)(result)


def _print_erasure(erasure: "Erasure") -> None:
    versions = f", version {', '.join(map(str, erasure.versions))}" if erasure.versions else ""
    records = ", ".join(counted(count, type) for type, count in erasure.records.items()) or "nothing"
    verb = "Would erase" if erasure.dry_run else "Erased"
    say(f"{verb} dataset {erasure.dataset}{versions}, in project {erasure.project}: the contents of {records}.")
    if erasure.runs:
        say(f"These runs lose their outputs: {', '.join(erasure.runs)}")
    if erasure.stranded_runs:
        say(f"These runs keep their outputs, and lose their standard: {', '.join(erasure.stranded_runs)}")
    if erasure.reuses:
        say(f"Kept: {counted(erasure.reuses, 'decision')} on other datasets that reused its answers.")
    for kin in erasure.kin:
        how = "is the same file" if kin.same_file else "was made from its output"
        say(f"Kept: dataset {kin.name}, version {kin.version}, in project {kin.project}, {how}. Erase it too.", "bold")
    if erasure.exports:
        say(f"Out of reach: {counted(erasure.exports, 'file')} exported from these runs.")
