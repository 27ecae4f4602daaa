"""Value mappings across runs."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, func, select
from sqlmodel import col

from harmolog.lineage.decisions.decision import ANY_COLUMN
from harmolog.lineage.decisions.lookup import IS_CURRENT
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import among

Conditions = list[ColumnElement[bool]]

BY_VALUE = tuple(
    col(column)
    for column in (DecisionRow.attribute, DecisionRow.key, DecisionRow.target, DecisionRow.time, DecisionRow.id)
)
_NEAR = 5000


def standing_mappings(project_ids: Sequence[str]) -> Conditions:
    """The decisions on values that stand in some run."""
    return [
        among(DecisionRow.project_id, project_ids),
        col(DecisionRow.kind) == "value",
        col(DecisionRow.status) != "open",
        col(DecisionRow.run).is_not(None),
        col(DecisionRow.column) != ANY_COLUMN,
        ~col(DecisionRow.erased),
        IS_CURRENT,
    ]


def spelled(field: str, text: str) -> ColumnElement[bool]:
    """Letter case and surrounding space aside."""
    return func.lower(func.btrim(getattr(DecisionRow, field))) == func.lower(func.btrim(text))


def disputed(mappings: Conditions) -> ColumnElement[bool]:
    """The same question has another answer among `mappings`. Leaving a value out is an answer too."""
    answers = func.count(func.coalesce(DecisionRow.target, "").distinct())
    keys = select(col(DecisionRow.key)).where(*mappings).group_by(col(DecisionRow.key)).having(answers > 1)
    return col(DecisionRow.key).in_(keys.correlate(None))


def spellings(connection: Connection, field: str, mappings: Conditions) -> list[str]:
    """Some of the texts that a field has, to offer near matches from."""
    column = getattr(DecisionRow, field)
    return list(connection.scalars(select(column).where(*mappings, column.is_not(None)).distinct().limit(_NEAR)))
