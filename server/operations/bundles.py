"""Checking what Harmolog has signed. These need no database, and are not recorded."""

from typing import TYPE_CHECKING

from harmolog.primitives.errors import InputError
from harmolog.server.audit.bundle.archive import Damaged
from harmolog.server.audit.bundle.bundle import Bundle, open_bundle
from harmolog.server.audit.bundle.proof import Proof, key_faults, signer_finding
from harmolog.server.audit.report.signature import signature_in
from harmolog.server.audit.signing import signing_key
from harmolog.server.door.files import File
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.operations.verification import Hash, Head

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
