"""A person's approval of an output."""

from typing import Annotated

from pydantic import StringConstraints
from sqlalchemy import Connection

from harmolog.lineage.errors import Conflict
from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import OutputRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.view import is_stale


class SignOffRequest(OutputRequest):
    statement: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    """What the person vouches for. Reports and bundles show it, less what could identify a patient."""


class SignedOff(Result):
    id: str
    run: str
    output: str
    sha256: str
    by: str
    notes: list[str]


@operation(Effect.WRITES, "POST /runs/{run}/sign-off", role=Role.CURATOR)
def sign_off(work: Work, request: SignOffRequest) -> SignedOff:
    """Approve a finished output in your own name, with a statement. What changes later is shown as after it."""
    stored, actor = StoredOutput.find(work, request.run, request.output), work.caller.actor
    _require_finished(stored)
    facts = {"output": stored.node.id, "sha256": stored.output.sha256}
    record = work.add("signoff", facts, payload={"statement": request.statement})
    record.link("wasGeneratedBy", work.activity.id).link("wasDerivedFrom", stored.node.id)
    record.link("wasAttributedTo", work.batch.agent(work.project_id, work.caller.person))

    def still_current(connection: Connection) -> None:
        if is_stale(connection, stored.node):
            raise Conflict(f"Run {stored.run.id} changed meanwhile.")

    work.batch.checks.append(still_current)
    unreviewed = sum(decision.unreviewed for decision in stored.decisions)
    notes = [f"The output rests on {counted(unreviewed, 'suggestion')} that nobody reviewed."] if unreviewed else []
    notes += ["Your name is recorded as self-asserted: no login checked it."] * (actor.known == "self-asserted")
    return SignedOff(id=record.id, run=stored.run.id, by=actor.name, notes=notes, **facts)


def _require_finished(stored: StoredOutput) -> None:
    refusal, run = f"{stored.node.id} cannot be signed off", stored.run.id
    if stored.erased:
        raise InputError(f"{refusal}: its contents were erased.")
    if stored.stale:
        raise InputError(f"{refusal}: decisions have changed since. Sign the newest, after: harmolog resume {run}")
    if questions := sum(decision.status == "open" for decision in stored.decisions):
        raise InputError(f"{refusal}: it has {counted(questions, 'open question')}. See: harmolog questions {run}")
