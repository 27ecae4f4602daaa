"""Finding decisions and questions."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, literal, select
from sqlalchemy.dialects.postgresql import aggregate_order_by
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import IDS

IS_CURRENT = col(DecisionRow.standing) == "current"
STANDS = col(DecisionRow.standing).in_(("current", "aside"))
IS_OPEN = (col(DecisionRow.status) == "open") & IS_CURRENT
MOST_ROWS_FIRST = (col(DecisionRow.rows).desc(), col(DecisionRow.seq))
_OLDEST_FIRST = (col(DecisionRow.time), col(DecisionRow.seq))

_ID, _OF_RUN = col(DecisionRow.id), col(DecisionRow.run) == bindparam("run")
_BY_ID = select(DecisionRow).where(_ID == IDS).order_by(*_OLDEST_FIRST)
_REVISION = select(func.max(DecisionRow.seq)).where(_OF_RUN)
# As one text each, since a row for each id would be most of what an answer costs in a long queue.
_CURRENT_IDS = select(
    func.string_agg(_ID, aggregate_order_by(literal(" "), col(DecisionRow.seq))),
    func.string_agg(_ID, " ").filter(col(DecisionRow.erased)),
).where(_OF_RUN, IS_CURRENT)


def find_decisions(
    connection: Connection,
    *conditions: ColumnElement[bool],
    order: Sequence[Any] = _OLDEST_FIRST,
    limit: int | None = None,
    offset: int = 0,
) -> list[Decision]:
    query = select(DecisionRow).where(*conditions).order_by(*order).limit(limit).offset(offset or None)
    return [Decision.model_validate(row) for row in connection.execute(query).mappings()]


def count_decisions(connection: Connection, *conditions: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(DecisionRow).where(*conditions)).scalar_one()


def get_decisions(connection: Connection, ids: Iterable[str]) -> list[Decision]:
    wanted = list(ids)
    return list(map(Decision.model_validate, connection.execute(_BY_ID, {"ids": wanted}).mappings())) if wanted else []


def of_run(run_id: str) -> ColumnElement[bool]:
    return col(DecisionRow.run) == run_id


def current_ids(connection: Connection, run_id: str) -> tuple[list[str], list[str]]:
    """The ids of a run's current decisions and questions, oldest first; and those of them that are erased."""
    current, erased = connection.execute(_CURRENT_IDS, {"run": run_id}).one()
    return (current or "").split(), (erased or "").split()


def run_revision(connection: Connection, run_id: str) -> int:
    """A number that grows whenever the run gets a decision or a question."""
    return connection.scalar(_REVISION, {"run": run_id}) or 0
