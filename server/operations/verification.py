"""Proving the record, and making again what is projected from it."""

from typing import Annotated

from pydantic import StringConstraints
from sqlalchemy.exc import ProgrammingError

from harmolog.lineage.decisions import projection
from harmolog.lineage.graph.projects import SYSTEM, ProjectHead, find_project
from harmolog.lineage.queries.links import get_nodes
from harmolog.lineage.verification.chain import Chain
from harmolog.lineage.verification.faults import MOST_LISTED, Faults
from harmolog.lineage.verification.record import check_record, unguarded_tables
from harmolog.server.audit.replays import replay_outputs, reread_datasets
from harmolog.server.door.access import visible_projects
from harmolog.server.door.files import File
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import ProjectFilter
from harmolog.server.door.work import Work

Hash = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern="^[0-9a-fA-F]{64}$")]


class VerifyRequest(ProjectFilter):
    heads: list[Hash] = []
    """Heads from earlier reports or verifications. Each must still be the hash of a record."""


class Head(Result):
    project: str
    records: int
    hash: str


class Verification(Result):
    ok: bool
    faults: list[str]
    """The chains' faults first, each chain's in its order. At most 100 are listed."""
    first_bad_record: str | None
    heads: list[Head]
    """Keep these outside the database, to give to a later verification."""
    datasets: int
    """How many files were read again."""
    outputs: int
    """How many specs were replayed."""
    notes: list[str]


@operation(Effect.READS, "GET /verification", role=Role.VIEWER)
def verify(work: Work, request: VerifyRequest) -> Verification:
    """Recompute the chains, check the stored files, replay the specs, and name the first bad record."""
    faults, projects = Faults(work.connection), []
    work.caller.progress("Checking the chains and what is stored")
    try:
        projects = _with_system(work, request.project)
    except ProgrammingError:
        work.connection.rollback()
        faults.add("The heads of the chains cannot be read.")
    whole = request.project is None and work.rights.everywhere is Role.SERVER_ADMIN
    chains = check_record(faults, projects, request.heads, whole=whole)
    ids = [project.id for project in projects]
    datasets = reread_datasets(faults, ids, work.caller.progress)
    outputs = replay_outputs(faults, ids, work.caller.progress)
    unlisted = [f"And {faults.count - MOST_LISTED:,} more."] if faults.count > MOST_LISTED else []
    return Verification(
        ok=not faults.count,
        faults=faults.listed + unlisted,
        first_bad_record=faults.first_record,
        heads=[Head(project=chain.project.name, records=chain.records, hash=chain.hash) for chain in chains],
        datasets=datasets,
        outputs=outputs,
        notes=_notes(work, chains),
    )


class AgainstRequest(VerifyRequest):
    file: File
    """A bundle that was exported from this database earlier."""
    key: Hash | None = None
    """The fingerprint of the key that must have signed it."""


@operation(Effect.READS, "POST /verification/against", role=Role.VIEWER)
def verify_against(work: Work, request: AgainstRequest) -> Verification:
    """Verify the record, and that it is still the one which an earlier bundle was made from."""
    from harmolog.server.audit.bundle.proof import proved

    visible = {project.id for project in _with_system(work, request.project)}
    with proved(request.file, request.key) as proof:
        records, head, signer = proof.bundle.records, proof.bundle.manifest.head, proof.bundle.manifest.public_key
    stored = {n.id: n.hash for n in get_nodes(work.connection, (r.id for r in records)) if n.project_id in visible}
    found = verify.function(work, VerifyRequest(project=request.project, heads=[*request.heads, head.hash]))
    note = f"{request.file.name} was signed by the key {signer.fingerprint}."
    if not (lost := [record for record in records if stored.get(record.id) != record.hash]):
        return found.model_copy(update={"notes": [*found.notes, note]})
    first = lost[0]
    how = "it, or a record before it, was rewritten" if first.id in stored else "it is gone, or was never here"
    fault = f"Record {first.seq}, {first.id}, is not as {request.file.name} has it: {how}."
    more = {"first_bad_record": found.first_bad_record or first.id, "notes": [*found.notes, note]}
    return found.model_copy(update={"ok": False, "faults": [fault, *found.faults], **more})


def _with_system(work: Work, name: str | None) -> list[ProjectHead]:
    """Every project rests on the system's, which holds the shared standards."""
    system = find_project(work.connection, SYSTEM)
    return visible_projects(work, name) + ([system] if system else [])


def _notes(work: Work, chains: list[Chain]) -> list[str]:
    notes = [
        f"The head {hash[:12]}… is record {seq:,} of {chain.records:,} in project {chain.project.name!r}."
        for chain in chains
        for hash, seq in chain.places.items()
    ]
    if tables := unguarded_tables(work.connection):
        notes.append(f"The triggers that refuse changes are missing or turned off on: {', '.join(tables)}.")
    return notes


class Rebuilt(Result):
    decisions: int
    """The rows of the look-up table, questions included."""


@operation(Effect.WRITES, "POST /rebuild", role=Role.SERVER_ADMIN)
def rebuild(work: Work, request: Request) -> Rebuilt:
    """Make every look-up table again from the graph."""
    work.batch.effects.append(projection.rebuild)
    return Rebuilt(decisions=projection.count_projected(work.connection))
