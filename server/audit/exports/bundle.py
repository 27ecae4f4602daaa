"""An output with the proof of it, as one signed zip."""

from harmolog.lineage.errors import Erased
from harmolog.server.audit.exports.format import ExportRequest, Format, Rendered
from harmolog.server.door.operation import Role
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput


def _bundle(work: Work, request: ExportRequest) -> Rendered:
    from harmolog.server.audit.bundle.packing import pack
    from harmolog.server.audit.signing import signing_key

    # A source file may hold sheets and rows that no viewer has seen.
    work.needs = Role.CURATOR if request.with_sources else work.needs
    stored = StoredOutput.find(work, request.run, request.output)
    if stored.erased:
        raise Erased(f"The contents of {stored.node.id} were erased. What remains is in: harmolog report")
    key = signing_key(work.door.settings)
    work.outcome["key"] = key.public.fingerprint
    work.caller.progress("Packing the bundle")
    content = pack(stored, work.caller.actor.name, key, with_sources=request.with_sources)
    notes = key.notes or [f"Signed by the key {key.public.fingerprint}."]
    notes.append("Give the fingerprint to the recipient by another way than the bundle.")
    if stored.stale:
        notes.append("The run's decisions have changed since this output, and the bundle says so.")
    elif any(decision.status == "open" for decision in stored.decisions):
        notes.append("The output is a draft with questions open, and the bundle says so.")
    return Rendered(content, [stored.node.id, *(stored.run.dataset_ids if request.with_sources else ())], notes)


FORMATS = {"bundle": Format(".bundle.zip", "application/zip", _bundle)}
