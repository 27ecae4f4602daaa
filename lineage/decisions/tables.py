"""The look-up table of decisions and questions. It is a projection: the graph alone can rebuild it."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, DateTime, Index, Text, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlmodel import Field, SQLModel

# What memory looks at: people's decisions, whatever was retracted, and mappings imported from outside any run.
REMEMBERED = "(\"by\" = 'user' OR standing = 'retracted' OR run IS NULL)"


class DecisionRow(SQLModel, table=True):
    __tablename__ = "decision"
    __table_args__ = (
        Index("decision_by_run", "run", "seq"),
        Index(
            "decision_queue",
            "run",
            text("rows DESC"),
            "seq",
            postgresql_where=text("status = 'open' AND standing = 'current'"),
        ),
        Index("decision_by_reuse", "reused", postgresql_where=text("reused IS NOT NULL")),
        Index("decision_by_key", "project_id", "key", postgresql_where=text(REMEMBERED)),
        Index("decision_by_attribute", "project_id", "kind", "attribute", "seq", postgresql_where=text(REMEMBERED)),
    )

    id: str = Field(primary_key=True, foreign_key="node.id", sa_type=Text)
    project_id: str = Field(sa_type=Text)
    seq: int = Field(sa_type=BigInteger)
    key: str | None = Field(sa_type=Text)
    """Equal for two records of the same question."""
    run: str | None = Field(sa_type=Text)
    kind: str = Field(sa_type=Text)
    dataset: str | None = Field(sa_type=Text)
    column: str | None = Field(sa_type=Text)
    value: str | None = Field(sa_type=Text)
    attribute: str | None = Field(sa_type=Text)
    target: str | None = Field(sa_type=Text)
    status: str = Field(sa_type=Text)
    by: str | None = Field(sa_type=Text)
    candidates: list[dict[str, Any]] = Field(sa_type=JSONB)
    reason: str = Field(sa_type=Text)
    rows: int = Field(sa_type=BigInteger)
    author: str | None = Field(sa_type=Text)
    time: datetime = Field(sa_type=DateTime(timezone=True))
    unreviewed: bool
    reused: str | None = Field(sa_type=Text)
    standing: str = Field(sa_type=Text)
    ended: datetime | None = Field(sa_type=DateTime(timezone=True))
    erased: bool
    step: dict[str, Any] | None = Field(sa_type=JSONB(none_as_null=True))
    context: dict[str, Any] = Field(sa_type=JSONB)
