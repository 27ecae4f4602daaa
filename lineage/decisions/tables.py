"""The look-up table of decisions and questions. It is a projection: the graph alone can rebuild it."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, DateTime, Index, Text, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlmodel import Field, SQLModel

# Postgres uses a partial or expression index only for a query that repeats its text, so queries take it from here.

REMEMBERED = """standing <> 'revised' AND ("by" = 'user' OR standing = 'retracted' OR run IS NULL)"""
"""What memory looks at: people's decisions, whatever was retracted, and mappings from outside any run."""

HINTING = (
    """standing IN ('current', 'aside') AND "by" = 'user' AND kind IN ('column', 'value') AND target IS NOT NULL"""
    " AND context ->> 'rejection' = 'false'"
)
"""The mappings that lift the candidates of similar questions."""

SHELF = "(CASE WHEN run IS NULL AND reused IS NOT NULL THEN context ->> 'source' ELSE project_id END)"
"""Whose memory a decision is in: its library's if it is a published copy, and otherwise its project's."""

DATASET_SHELF = "(project_id || '/' || dataset)"

_CIRCUMSTANCES = ("rejection", "unit", "description", "standard", "standard_version")
_TELLING = ("target", '"column"', '"by"', "standing", *(f"context ->> '{name}'" for name in _CIRCUMSTANCES))
VARIANT = "md5(" + " || '|' || ".join(f"COALESCE({part}, '')" for part in _TELLING) + ")"
"""Equal for decisions that say the same in the same circumstances, of which memory needs only the first and last."""

MOMENT = "(CASE WHEN standing = 'retracted' THEN ended ELSE time END)"
TOPIC = "(CASE WHEN kind = 'column' THEN '' ELSE attribute END)"
_SPELLING = """translate(lower({}), ' _-.', '')"""
BEGINNING = '"left"(' + _SPELLING + ", 40)"
ENDING = '"left"(reverse(' + _SPELLING + "), 40)"
SOURCE = 'COALESCE(value, "column")'


def _index(name: str, *parts: str, where: str) -> Index:
    return Index(name, *map(text, parts), postgresql_where=text(where))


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
        _index("decision_by_key", SHELF, "key", VARIANT, MOMENT, "seq", where=REMEMBERED),
        _index("decision_by_dataset", DATASET_SHELF, "key", VARIANT, MOMENT, "seq", where=REMEMBERED),
        _index("decision_by_topic", SHELF, TOPIC, "seq", where=HINTING),
        _index("decision_by_beginning", SHELF, TOPIC, BEGINNING.format(SOURCE), where=HINTING),
        _index("decision_by_ending", SHELF, TOPIC, ENDING.format(SOURCE), where=HINTING),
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
