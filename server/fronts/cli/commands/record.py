"""Commands on the record as a whole."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer, prompt

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import open_session, perform
from harmolog.server.fronts.cli.terminal import print_json, print_notes, say, text, warn

if TYPE_CHECKING:
    from harmolog.server.operations.bundles import FileVerification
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
    against: Annotated[Path | None, Option(metavar="FILE", help="An earlier bundle, which must still hold.")] = None,
    bundle: options.Bundle = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Check this report's signature instead.")] = None,
    key: options.Key = None,
    source: options.Sources = None,
    as_json: options.AsJson = False,
) -> None:
    """Check that nothing in the record, or in a bundle, was changed, removed or added."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.door.files import File
    from harmolog.server.operations import bundles, verification

    if sum(map(bool, (bundle, report, project or head or against))) > 1:
        raise InputError("Check one thing: a --bundle, a --report, or the database. For that by a bundle: --against.")
    if (source and not bundle) or (key is not None and not (bundle or report or against)):
        raise InputError("--source goes with --bundle, and --key with --bundle, --report or --against.")
    if signed := bundle or report:
        with open_session(use_token=False) as session:
            asked = bundles.BundleRequest(file=File.at(signed), key=key, sources=list(map(File.at, source or ())))
            if bundle:
                checked = session.perform(bundles.verify_bundle, asked)
            else:
                checked = session.perform(bundles.verify_report, asked)
        print_json(checked) if as_json else _print_checked(checked, "bundle" if bundle else "report")
        raise Exit(0 if checked.ok else 1)
    request = verification.VerifyRequest(project=project, heads=head or [])
    if against:
        earlier = verification.AgainstRequest(**dict(request), file=File.at(against), key=key)
        result = perform(verification.verify_against, earlier)
    else:
        result = perform(verification.verify, request)
    (print_json if as_json else print_verification)(result)
    raise Exit(0 if result.ok else 1)


def _print_checked(result: "FileVerification", what: str) -> None:
    for fault in result.faults:
        say(fault)
    if not result.ok:
        return say(f"The {what} is NOT sound.", "bold red")
    for heading, claims in (("Proved:", result.proved), ("Not proved:", result.not_proved)):
        say(heading, "bold")
        for claim in claims:
            say(f"  - {claim}")
    print_notes(result.notes, style="")
    print(f"Signed by the key {result.fingerprint}")
    if result.signer_known:
        return say(f"The {what} is sound.", "green")
    return say(f"The {what} agrees with itself. Who signed it was not checked.", "yellow")


@commands.command()
def key(as_json: options.AsJson = False) -> None:
    """Show the fingerprint of the key that signs your bundles and reports."""
    from harmolog.server.door.operation import Request
    from harmolog.server.operations.bundles import show_key

    with open_session(use_token=False) as session:
        shown = session.perform(show_key, Request())
    if as_json:
        return print_json(shown)
    warn(shown.notes[0] if shown.notes else f"The key is in {shown.path}. Its fingerprint:")
    return print(shown.fingerprint)


@commands.command("sign-off")
def sign_off(
    run: options.RunId,
    statement: Annotated[str, Option(metavar="TEXT", help="What you vouch for.")],
    output_id: options.OutputId = None,
    as_json: options.AsJson = False,
) -> None:
    """Approve a finished output in your own name, on the record."""
    from harmolog.server.operations import sign_off as approval

    signed = perform(approval.sign_off, approval.SignOffRequest(run=run, output=output_id, statement=statement))
    if as_json:
        return print_json(signed)
    say(f"{signed.by} signed off {signed.output}, SHA-256 {signed.sha256[:12]}…, as {signed.id}.")
    return print_notes(signed.notes)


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
