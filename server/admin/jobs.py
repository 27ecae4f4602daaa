"""Long operations as procrastinate jobs, queued in the transaction that records them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from sqlalchemy import BigInteger, Connection, DateTime, Index, Text, cast, column, func, select, table
from sqlalchemy.dialects.postgresql import JSONB
from sqlmodel import Field, SQLModel

if TYPE_CHECKING:
    from procrastinate import App

TASK = "perform"
STALLED_AFTER = timedelta(seconds=10)
"""How long a worker may be silent before its jobs go to another."""
QUEUE_SCHEMA = "harmolog_jobs"
QUEUE = table("procrastinate_jobs", column("id"), column("status"), column("abort_requested"), schema=QUEUE_SCHEMA)
WORKERS = table("procrastinate_workers", column("last_heartbeat"), schema=QUEUE_SCHEMA)


class JobRow(SQLModel, table=True):
    """What a job is about. Its state is procrastinate's."""

    __tablename__ = "job"
    __table_args__ = (Index("job_by_project", "project_id", "time"),)

    id: str = Field(primary_key=True, sa_type=Text)
    queue_id: int = Field(sa_type=BigInteger)
    project_id: str = Field(sa_type=Text)
    run: str | None = Field(sa_type=Text)
    operation: str = Field(sa_type=Text)
    request: dict[str, Any] = Field(sa_type=JSONB)
    """Only ids and options. Files and answers are stored, where they can be erased, before a job is made."""
    actor: str = Field(sa_type=Text)
    actor_known: str = Field(sa_type=Text)
    time: datetime = Field(sa_type=DateTime(timezone=True))
    progress: str = Field(sa_type=Text)
    ending: str | None = Field(sa_type=Text)
    """The record whose payload has the job's error."""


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
