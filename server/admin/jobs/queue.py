"""Putting jobs in the queue and taking them out, in the transaction that records it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Text, cast, func, select

from harmolog.server.admin.jobs.tables import QUEUE, QUEUE_SCHEMA, WORKERS

if TYPE_CHECKING:
    from procrastinate import App

TASK = "perform"
STALLED_AFTER = timedelta(seconds=10)
"""How long a worker may be silent before its jobs go to another."""


def enqueue(connection: Connection, job_id: str) -> int:
    with _queue(connection) as (app, raw):
        return app.configure_task(TASK, connection=raw).defer(job=job_id)


def cancel(connection: Connection, queue_id: int) -> None:
    with _queue(connection) as (app, raw):
        app.job_manager.cancel_job_by_id(queue_id, abort=True, connection=raw)


@contextmanager
def _queue(connection: Connection) -> Iterator[tuple["App", Any]]:
    # Imported here because most commands make no job.
    from procrastinate import App, SyncPsycopgConnector

    path = connection.scalar(select(func.current_setting("search_path")))
    connection.execute(select(func.set_config("search_path", QUEUE_SCHEMA, True)))
    yield App(connector=SyncPsycopgConnector()), connection.connection.driver_connection
    connection.execute(select(func.set_config("search_path", path, True)))


def count_jobs(connection: Connection) -> dict[str, int]:
    """By procrastinate's word for their state."""
    rows = connection.execute(select(cast(QUEUE.c.status, Text), func.count()).group_by(QUEUE.c.status))
    return {status: count for status, count in rows}  # noqa: C416 - a result is not a mapping


def count_workers(connection: Connection) -> int:
    alive = WORKERS.c.last_heartbeat > func.now() - STALLED_AFTER
    return connection.execute(select(func.count()).select_from(WORKERS).where(alive)).scalar_one()
