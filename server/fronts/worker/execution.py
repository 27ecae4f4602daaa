"""Running one job: its operation, through the door, as the person who asked for it."""

import logging
from collections.abc import Callable
from contextlib import suppress

from procrastinate.exceptions import JobAborted
from sqlalchemy import select, update
from sqlmodel import col

from harmolog.lineage.errors import DatabaseUnavailable
from harmolog.lineage.graph.batch import Actor
from harmolog.server.admin.jobs.tables import QUEUE, JobRow
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.errors import REFUSALS, Forbidden, NotFound, NotLoggedIn
from harmolog.server.operations.catalog import all_operations
from harmolog.server.operations.jobs import EndJobRequest, end_job

_log = logging.getLogger("harmolog.worker")


class Interrupted(Exception):
    """The job may well work if it is tried again."""


class Refused(Exception):
    """The job would fail in the same way again."""


def execute(door: Door, job_id: str, should_stop: Callable[[], bool]) -> None:
    """A job starts again from the top after a fault. That is safe, since a run goes on from what the graph has."""
    try:
        _perform(door, job_id, should_stop)
    except (JobAborted, Refused):
        raise
    except Exception:
        _log.exception("job interrupted", extra={"job": job_id})
        raise Interrupted from None


def _perform(door: Door, job_id: str, should_stop: Callable[[], bool]) -> None:
    def progress(doing: str) -> None:
        with door.engine.begin() as connection:
            connection.execute(update(JobRow).where(col(JobRow.id) == job_id).values(progress=doing))
            cancelled = connection.scalar(select(QUEUE.c.abort_requested).where(QUEUE.c.id == job.queue_id))
        if cancelled or should_stop():
            raise JobAborted

    with door.engine.connect() as connection:
        job = connection.execute(select(JobRow).where(col(JobRow.id) == job_id)).one()
    operation, caller = (
        all_operations()[job.operation],
        Caller(Actor(job.actor, job.actor_known), "job", None, progress),
    )
    try:
        result = door.perform(operation, operation.request(**job.request), caller)
    except DatabaseUnavailable:
        raise
    except REFUSALS as error:
        with suppress(NotLoggedIn, NotFound, Forbidden):
            door.perform(end_job, EndJobRequest(job=job_id, error=str(error)), caller)
        raise Refused from None
    if job.run is None:
        door.perform(end_job, EndJobRequest(job=job_id, result=result.model_dump(mode="json")), caller)
