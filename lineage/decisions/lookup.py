"""Finding decisions and questions."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, literal, select
from sqlalchemy.dialects.postgresql import aggregate_order_by
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import among

IS_CURRENT = col(DecisionRow.standing) == "current"
STANDS = col(DecisionRow.standing).in_(("current", "aside"))
IS_OPEN = (col(DecisionRow.status) == "open") & IS_CURRENT
MOST_ROWS_FIRST = (col(DecisionRow.rows).desc(), col(DecisionRow.seq))


def find_decisions(
    connection: Connection,
    *conditions: ColumnElement[bool],
    order: Sequence[Any] = (col(DecisionRow.time), col(DecisionRow.seq)),
    limit: int | None = None,
    offset: int = 0,
) -> list[Decision]:
    query = select(DecisionRow).where(*conditions).order_by(*order).limit(limit).offset(offset or None)
    return [Decision.model_validate(row) for row in connection.execute(query).mappings()]


def count_decisions(connection: Connection, *conditions: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(DecisionRow).where(*conditions)).scalar_one()


def get_decisions(connection: Connection, ids: Iterable[str]) -> list[Decision]:
    wanted = list(ids)
    return find_decisions(connection, among(DecisionRow.id, wanted)) if wanted else []


def of_run(run_id: str) -> ColumnElement[bool]:
    return col(DecisionRow.run) == run_id


def current_ids(connection: Connection, run_id: str) -> tuple[list[str], list[str]]:
    """The ids of a run's current decisions and questions, oldest first; and those of them that are erased."""
    id = col(DecisionRow.id)
    # As one text each, since a row for each id would be most of what an answer costs in a long queue.
    every = func.string_agg(id, aggregate_order_by(literal(" "), col(DecisionRow.seq)))
    query = select(every, func.string_agg(id, " ").filter(col(DecisionRow.erased))).where(of_run(run_id), IS_CURRENT)
    current, erased = connection.execute(query).one()
    return (current or "").split(), (erased or "").split()


def run_revision(connection: Connection, run_id: str) -> int:
    """A number that grows whenever the run gets a decision or a question."""
    return connection.scalar(select(func.max(DecisionRow.seq)).where(of_run(run_id))) or 0
