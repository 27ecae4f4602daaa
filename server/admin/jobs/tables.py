"""A job. Its state is procrastinate's; this is what it is about."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, DateTime, Index, Text, column, table
from sqlalchemy.dialects.postgresql import JSONB
from sqlmodel import Field, SQLModel

QUEUE_SCHEMA = "harmolog_jobs"
QUEUE = table(
    "procrastinate_jobs",
    column("id"),
    column("status"),
    column("attempts"),
    column("abort_requested"),
    schema=QUEUE_SCHEMA,
)
WORKERS = table("procrastinate_workers", column("last_heartbeat"), schema=QUEUE_SCHEMA)


class JobRow(SQLModel, table=True):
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
    """The record whose payload has the job's result or error."""
