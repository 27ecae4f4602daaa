"""A model call in the graph: the prompt before it leaves, and then the call with its reply or its fault.

Each is a transaction of its own, so both stand whatever becomes of the operation that asked.
"""

from typing import Any

from pydantic import Field, InstanceOf
from sqlalchemy import Connection

from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.batch import Record
from harmolog.lineage.graph.projects import find_project
from harmolog.lineage.queries.datasets import get_datasets
from harmolog.server.door.call import Call
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.work import Work


class _OnBehalf(Request):
    asker: InstanceOf[Work] = Field(exclude=True)
    """The operation that calls the model. It has already entered its project and run."""


class PromptRecord(_OnBehalf):
    prompt: dict[str, Any] = Field(exclude=True)


class CallRecord(_OnBehalf):
    call: InstanceOf[Call] = Field(exclude=True)
    used: tuple[str, ...] = Field(exclude=True)
    details: dict[str, Any] = Field(exclude=True)


class Recorded(Result):
    id: str


@operation(Effect.WRITES, role=Role.CURATOR)
def send_prompt(work: Work, request: PromptRecord) -> Recorded:
    """Record what a model is about to be sent."""
    _stand_in(work, request.asker)
    prompt = _add(work, "message", {"role": "prompt"}, request.prompt).link("wasGeneratedBy", work.activity.id)
    return Recorded(id=prompt.id)


@operation(Effect.WRITES, role=Role.CURATOR)
def receive_reply(work: Work, request: CallRecord) -> Recorded:
    """Record a model call, with its reply or its fault."""
    _stand_in(work, request.asker)
    call = request.call
    record = _add(work, "call", call.attributes(), request.details, call.id)
    work.associate(record.link("wasInformedBy", work.activity.id).link("used", *request.used), work.caller.software)
    if call.result is not None:
        _add(work, "result", {"name": call.name}, call.result, call.result_id).link("wasGeneratedBy", call.id)
    return Recorded(id=call.id)


def _stand_in(work: Work, asker: Work) -> None:
    unstored = {record.id for record in asker.batch.records}
    work.project = asker.project and find_project(work.connection, asker.project.name)
    work.run_id = None if asker.run_id in unstored else asker.run_id
    work.about = asker.about - unstored


def _add(work: Work, type: str, attributes: dict[str, Any], payload: dict[str, Any], id: str | None = None) -> Record:
    """A dataset may be erased while the model thinks, and its text must not come back with the reply."""

    def erased(connection: Connection) -> bool:
        return any(dataset.erased for dataset in get_datasets(connection, sorted(work.about)))

    def require_kept(connection: Connection) -> None:
        if erased(connection):
            raise Conflict("A dataset was erased meanwhile.")

    if erased(work.connection):
        return work.add(type, attributes, id=id)
    work.batch.checks.append(require_kept)
    return work.add(type, attributes, id=id, payload=payload)
