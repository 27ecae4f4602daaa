"""Checking, explaining and comparing signed files. These need no database, and are not recorded."""

from typing import TYPE_CHECKING

from pydantic import Field

from harmolog.primitives.errors import InputError
from harmolog.server.audit.bundle.archive import Damaged
from harmolog.server.audit.bundle.bundle import Bundle, open_bundle
from harmolog.server.audit.bundle.output import InferredOutput, output_in
from harmolog.server.audit.bundle.proof import Proof, key_faults, proved, signer_finding
from harmolog.server.audit.bundle.trail import BundleTrail
from harmolog.server.audit.differences import CellChange, changed_decisions
from harmolog.server.audit.report.signature import signature_in
from harmolog.server.audit.signing import signing_key
from harmolog.server.door.files import File
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import PageRequest
from harmolog.server.operations.diff import Diff, diff_of
from harmolog.server.operations.explain import ExplainRequest, Explanation, explanation_of
from harmolog.server.operations.verification import Hash, Head
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.tables import tables_of

if TYPE_CHECKING:
    from harmolog.server.door.work import Work

_MOST_FAULTS, _LARGEST_REPORT = 100, 256 << 20


class SignedFileRequest(Request):
    file: File
    key: Hash | None = None
    """The fingerprint of the key that must have signed it."""


class BundleRequest(SignedFileRequest):
    sources: list[File] = []
    """The output's source files, under any names and in any order."""


class FileVerification(Result):
    ok: bool
    faults: list[str] = []
    """Each names its place. At most 100 are listed."""
    first_bad_record: str | None = None
    fingerprint: str | None = None
    """Of the key that signed it. Unless `signer_known`, that could be anybody's."""
    signer_known: bool = False
    replayed: bool = False
    run: str | None = None
    output: str | None = None
    heads: list[Head] = []
    proved: list[str] = []
    not_proved: list[str] = []
    notes: list[str] = []


@operation(Effect.READS, "POST /bundles/verify", role=Role.VIEWER)
def verify_bundle(work: "Work", request: BundleRequest) -> FileVerification:
    """Check a bundle's signatures, files and records. With the source files, make its output again."""
    work.caller.progress("Checking the bundle")
    try:
        with open_bundle(request.file) as bundle:
            proof = Proof(bundle, request.key)
            proof.check(request.sources)
            if proof.faults:
                faults = proof.faults[:_MOST_FAULTS]
                return FileVerification(ok=False, faults=faults, first_bad_record=proof.first_bad_record)
            findings, manifest = list(proof.findings()), bundle.manifest
            return FileVerification(
                ok=True,
                fingerprint=manifest.public_key.fingerprint,
                signer_known=bool(request.key),
                replayed=bool(proof.replayed),
                run=manifest.run,
                output=manifest.output,
                heads=[Head(project=manifest.head.name, records=manifest.head.seq, hash=manifest.head.hash)],
                proved=[claim for holds, claim in findings if holds],
                not_proved=[claim for holds, claim in findings if not holds],
                notes=_standing(bundle),
            )
    except Damaged as damage:
        return FileVerification(ok=False, faults=[str(damage)])


def _standing(bundle: Bundle) -> list[str]:
    """A sound bundle may hold an output that is not finished, or not approved."""
    notes = ["The run's decisions had changed since this output."] * bundle.manifest.stale
    if any(bundle.decisions[id].effect == "open" for id in bundle.nodes[bundle.output.id].attributes["cells"]):
        notes.append("The output is a draft: it has open questions.")
    signed = [n for n in bundle.records if n.type == "signoff" and n.attributes.get("output") == bundle.output.id]
    approvals = [f"{node.actor} ({node.actor_known}) signed it off on {node.time:%Y-%m-%d}." for node in signed]
    return notes + (approvals or ["Nobody had signed off this output."])


class ExplainBundleRequest(BundleRequest, PageRequest):
    column: str
    value: str | None = None
    row: int | None = None
    table: str | None = None
    """These four are as for `explain`."""
    limit: int = Field(default=500, ge=1, le=100_000)


@operation(Effect.READS, "POST /bundles/explain", role=Role.VIEWER)
def explain_bundle(work: "Work", request: ExplainBundleRequest) -> Explanation:
    """Explain a cell, a value or a column of a bundle. Without the sources, it gives all that the decisions allow."""
    with proved(request.file, request.key, request.sources) as proof:
        output = output_in(proof)
        asked = ExplainRequest(run=output.run.id, **request.model_dump(exclude=set(BundleRequest.model_fields)))
        found = explanation_of(output, BundleTrail(work, proof.bundle), asked)
    if not isinstance(output, InferredOutput) or not found.sources:
        return found
    note = "With no --source, these are all the decisions and source values that can have led to this."
    status = "undetermined" if output.undetermined and not found.result else found.status
    return found.model_copy(update={"status": status, "notes": [*found.notes, note]})


class DiffBundlesRequest(PageRequest):
    files: list[File]
    """The earlier bundle, and the later."""
    key: Hash | None = None
    """The fingerprint of the key that must have signed both."""


class DecidedChange(CellChange):
    decisions: list[str]
    """The ids of the changed decisions that can have made the cell, before or after. None: its source changed."""


class BundleDiff(Diff):
    cells: list[DecidedChange]  # type: ignore[assignment]


@operation(Effect.READS, "POST /bundles/diff", role=Role.VIEWER)
def diff_bundles(work: "Work", request: DiffBundlesRequest) -> BundleDiff:
    """Compare two bundles: which cells changed, and by which decisions."""
    if len(request.files) != 2:
        raise InputError("Give two bundles: the earlier, and the later.")
    with proved(request.files[0], request.key) as earlier, proved(request.files[1], request.key) as later:
        before, after = output_in(earlier), output_in(later)
        found = diff_of(before, after, request)
        changed = [d.id for change in changed_decisions(before, after) for d in (change.before, change.after) if d]
        cells = []
        for cell in found.cells:
            behind = {*_behind(before, cell, cell.row_before), *_behind(after, cell, cell.row)}
            cells.append(DecidedChange(**dict(cell), decisions=[id for id in changed if id in behind]))
    return BundleDiff(**dict(found) | {"cells": cells})


def _behind(output: StoredOutput, cell: CellChange, row: int) -> list[str]:
    table = tables_of(output, cell.table)[0] if cell.table else output
    return output.decisions_behind([table.trace(row - 1, cell.column)])


@operation(Effect.READS, "POST /reports/verify", role=Role.VIEWER)
def verify_report(work: "Work", request: SignedFileRequest) -> FileVerification:
    """Check that a report is as it was signed."""
    name = request.file.name
    try:
        with request.file.on_disk() as path, path.open("rb") as file:
            signed = signature_in(file.read(_LARGEST_REPORT))
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    if not signed or not signed.holds:
        fault = "was changed since it was signed, or saved again by a browser" if signed else "has no signature"
        return FileVerification(ok=False, faults=[f"{name} {fault}."])
    if faults := key_faults("report", signed.key, request.key):
        return FileVerification(ok=False, faults=faults)
    known, signer = signer_finding(request.key)
    record = f"That it is true to the record. With the database, check its head: harmolog verify --head {signed.head}"
    return FileVerification(
        ok=True,
        fingerprint=signed.key.fingerprint,
        signer_known=known,
        proved=["Every byte is as it was signed.", *[signer] * known],
        not_proved=[*[signer] * (not known), record],
    )


class KeyView(Result):
    fingerprint: str
    public_key: str
    """In DER form, as base64."""
    path: str
    notes: list[str]


@operation(Effect.READS, role=Role.VIEWER)
def show_key(work: "Work", request: Request) -> KeyView:
    """Show the fingerprint of the key that signs this installation's bundles and reports."""
    key = signing_key(work.door.settings)
    return KeyView(fingerprint=key.public.fingerprint, public_key=key.public.text, path=str(key.path), notes=key.notes)
