"""The worker. It needs only the database, so it can run on any machine that reaches it."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from procrastinate import App, JobContext, PsycopgConnector, RetryStrategy
from procrastinate.exceptions import ConnectorException, JobAborted
from procrastinate.jobs import Job, Status
from psycopg import AsyncConnection
from sqlalchemy import select, update
from sqlmodel import col

from harmolog.lineage.errors import DatabaseUnavailable
from harmolog.lineage.graph.batch import Actor
from harmolog.primitives.progress import watching
from harmolog.server.admin.jobs import QUEUE, QUEUE_SCHEMA, STALLED_AFTER, TASK, JobRow
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.errors import REFUSALS, Forbidden, NotFound, NotLoggedIn
from harmolog.server.operations.catalog import all_operations
from harmolog.server.operations.jobs import EndJobRequest, end_job

_SHARE_SECONDS = 2
_log = logging.getLogger("harmolog.worker")
_MAX_ATTEMPTS = 10
_BEAT_SECONDS = 2.0


class Interrupted(Exception):
    """The job may well work if it is tried again."""


class Refused(Exception):
    """The job would fail in the same way again."""


def work_until(door: Door, stop: threading.Event) -> None:
    """Outlasts a database that goes away. On `stop`, a running job ends after its current step, and is queued again."""
    while not stop.is_set():
        try:
            asyncio.run(_work(door, stop))
        except Exception:
            _log.exception("worker lost the database")
            stop.wait(1)


async def _work(door: Door, stop: threading.Event) -> None:
    app, ended = App(connector=_connector(door)), set[tuple[int | None, int]]()
    retry = RetryStrategy(max_attempts=_MAX_ATTEMPTS, linear_wait=1, retry_exceptions=[Interrupted, JobAborted])

    @app.task(name=TASK, pass_context=True, retry=retry)
    def perform(context: JobContext, job: str) -> None:
        try:
            _execute(door, job, context.should_abort)
        finally:
            ended.add((context.job.id, context.job.attempts))

    async with app.open_async():
        worker = app.run_worker_async(
            install_signal_handlers=False,
            update_heartbeat_interval=_BEAT_SECONDS,
            fetch_job_polling_interval=_BEAT_SECONDS,
            abort_job_polling_interval=_BEAT_SECONDS,
            shutdown_graceful_timeout=1,
        )
        await _until_one_ends(worker, _sweep(app, ended), _waiting_for(stop.is_set))


def _connector(door: Door) -> PsycopgConnector:
    """Connects as the door does now: the embedded server may have moved to another socket since it started."""
    with door.engine.connect() as connection:
        info = connection.connection.driver_connection.info  # type: ignore[union-attr]
        parameters = info.get_parameters() | ({"password": info.password} if info.password else {})
    return PsycopgConnector(kwargs=parameters, configure=_enter_schema, min_size=1, max_size=3, timeout=5)


async def _enter_schema(connection: AsyncConnection[Any]) -> None:
    """By a statement, because a pooler refuses `options` in the connection's parameters."""
    await connection.execute(f"SET search_path = {QUEUE_SCHEMA}")
    await connection.commit()


async def _until_one_ends(*routines: Awaitable[Any]) -> None:
    tasks = [asyncio.ensure_future(routine) for routine in routines]
    done, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)
    for task in done:
        task.result()


async def _waiting_for(condition: Callable[[], bool]) -> None:
    while not condition():
        await asyncio.sleep(0.1)


async def _sweep(app: App, ended: set[tuple[int | None, int]]) -> None:
    """Queues again the jobs of dead workers, and those of this one whose end the database never heard of."""
    while True:
        overdue = set(ended)
        await asyncio.sleep(_BEAT_SECONDS)
        stalled = await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_AFTER.total_seconds())
        doing = await app.job_manager.list_jobs_async(status="doing") if overdue else []
        for job in [*stalled, *(job for job in doing if (job.id, job.attempts) in overdue)]:
            # Another worker's sweep may be quicker.
            with suppress(ConnectorException):
                await _recover(app, job)
        ended -= overdue


async def _recover(app: App, job: Job) -> None:
    """A job that kills its worker every time, say by its memory, must not go round for ever."""
    _log.warning("job stalled", extra={"job": job.task_kwargs.get("job")})
    if job.attempts < _MAX_ATTEMPTS:
        await app.job_manager.retry_job(job)
    else:
        await app.job_manager.finish_job(job, Status.FAILED, delete_job=False)


def _execute(door: Door, job_id: str, should_stop: Callable[[], bool]) -> None:
    """A job starts again from the top after a fault. That is safe, since a run goes on from what the graph has."""
    try:
        _perform(door, job_id, should_stop)
    except (JobAborted, Refused):
        raise
    except Exception:
        _log.exception("job interrupted", extra={"job": job_id})
        raise Interrupted from None


def _perform(door: Door, job_id: str, should_stop: Callable[[], bool]) -> None:
    """Performs the job's operation, through the door, as the person who asked for it."""

    this_job = update(JobRow).where(col(JobRow.id) == job_id)
    last, shown = "Working", time.monotonic()

    def advanced(share: float) -> None:
        nonlocal shown
        if time.monotonic() - shown > _SHARE_SECONDS:
            with door.engine.begin() as connection:
                connection.execute(this_job.values(progress=f"{last}: {share:.0%}"))
            shown = time.monotonic()

    def progress(doing: str) -> None:
        nonlocal last
        with door.engine.begin() as connection:
            connection.execute(this_job.values(progress=(last := doing)))
            cancelled = connection.scalar(select(QUEUE.c.abort_requested).where(QUEUE.c.id == job.queue_id))
        if cancelled or should_stop():
            raise JobAborted

    with door.engine.connect() as connection:
        job = connection.execute(select(JobRow).where(col(JobRow.id) == job_id)).one()
    caller = Caller(Actor(job.actor, job.actor_known), "job", progress=progress)
    operation = all_operations()[job.operation]
    try:
        with watching(advanced):
            result = door.perform(operation, operation.request(**job.request), caller)
    except DatabaseUnavailable:
        raise
    except REFUSALS as error:
        with suppress(NotLoggedIn, NotFound, Forbidden):
            door.perform(end_job, EndJobRequest(job=job_id, error=str(error)), caller)
        raise Refused from None
    if job.run is None:
        door.perform(end_job, EndJobRequest(job=job_id, result=result.model_dump(mode="json")), caller)
