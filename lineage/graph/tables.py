"""The graph's tables. A record is one node with the links that it declares, and one step of its project's chain."""

from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, BigInteger, DateTime, Index, LargeBinary, SmallInteger, Text, UniqueConstraint, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlmodel import Field, SQLModel


class Project(SQLModel, table=True):
    """The head of a project's chain. Appending locks this row."""

    id: str = Field(primary_key=True, sa_type=Text)
    name: str = Field(unique=True, sa_type=Text)
    seq: int = Field(sa_type=BigInteger)
    hash: str = Field(sa_type=Text)


class Node(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("project_id", "seq"),
        Index("node_by_type", "project_id", "type", "seq"),
        Index("node_by_run", "run_id", "type", "seq"),
        Index("node_by_sha256", text("(attributes ->> 'sha256')"), postgresql_where=text("type = 'export'")),
        Index(
            "node_by_idempotency",
            text("(attributes ->> 'idempotency')"),
            unique=True,
            postgresql_where=text("type = 'operation' AND attributes ->> 'idempotency' IS NOT NULL"),
        ),
        Index(
            "node_by_name",
            "project_id",
            "type",
            text("(attributes ->> 'name')"),
            postgresql_where=text("type IN ('dataset', 'standard')"),
        ),
    )

    id: str = Field(primary_key=True, sa_type=Text)
    project_id: str = Field(foreign_key="project.id", sa_type=Text)
    seq: int = Field(sa_type=BigInteger)
    kind: str = Field(sa_type=Text)
    type: str = Field(sa_type=Text)
    run_id: str | None = Field(sa_type=Text)
    time: datetime = Field(sa_type=DateTime(timezone=True))
    actor: str = Field(sa_type=Text)
    actor_known: str = Field(sa_type=Text)
    attributes: dict[str, Any] = Field(sa_type=JSONB)
    payload_digest: str | None = Field(sa_type=Text)
    canonical: int = Field(sa_type=SmallInteger)
    previous: str = Field(sa_type=Text)
    hash: str = Field(sa_type=Text)


class Link(SQLModel, table=True):
    """`subject relation object`, read as in PROV. The hash of the record that declares it covers it."""

    __table_args__ = (
        Index("link_by_subject", "subject", "relation"),
        Index("link_by_object", "object", "relation"),
        Index("link_generated_once", "subject", unique=True, postgresql_where=text("relation = 'wasGeneratedBy'")),
    )

    record_id: str = Field(primary_key=True, foreign_key="node.id", sa_type=Text)
    position: int = Field(primary_key=True)
    subject: str = Field(foreign_key="node.id", sa_type=Text)
    relation: str = Field(sa_type=Text)
    object: str = Field(foreign_key="node.id", sa_type=Text)
    role: str | None = Field(sa_type=Text)


class Payload(SQLModel, table=True):
    """Text that came from patient data. The chain covers only its salted digest, so that it can be erased."""

    node_id: str = Field(primary_key=True, foreign_key="node.id", sa_type=Text)
    salt: bytes = Field(sa_type=LargeBinary)
    body: dict[str, Any] = Field(sa_type=JSONB)
    about: list[str] = Field(sa_type=ARRAY(Text))
    """The dataset versions whose erasure takes this payload with it."""
