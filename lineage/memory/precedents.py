"""Looking up past decisions, and making sure that they still stand."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, select, text
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision, DecisionKind
from harmolog.lineage.decisions.lookup import find_decisions, of_run
from harmolog.lineage.decisions.tables import REMEMBERED, DecisionRow
from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.reading import among
from harmolog.lineage.memory.sameness import question_key

STANDS = col(DecisionRow.standing).in_(("current", "aside"))
_HINTS = 500


def in_memory_of(project_id: str) -> list[ColumnElement[bool]]:
    # The literal condition is what lets Postgres use the partial indexes.
    remembered: ColumnElement[bool] = text(REMEMBERED)  # type: ignore[assignment]
    return [col(DecisionRow.project_id) == project_id, remembered]


def past_decisions(
    connection: Connection, project_id: str, questions: Sequence[Decision], *, only_run: str | None = None
) -> dict[str, list[Decision]]:
    """For each question's id, what memory holds on the same question, oldest first. One query for them all.

    With `only_run`, just the answers that were given in that run and then set aside.
    """
    keys = {question.id: key for question in questions if (key := question_key(question))}
    if not keys:
        return {}
    conditions = [*in_memory_of(project_id), among(DecisionRow.key, set(keys.values()))]
    conditions.append(col(DecisionRow.standing) != "revised")
    if only_run:
        conditions += [of_run(only_run), col(DecisionRow.standing) == "aside"]
    by_key = defaultdict(list)
    for decision in find_decisions(connection, *conditions):
        by_key[question_key(decision)].append(decision)
    return {id: by_key[key] for id, key in keys.items() if key in by_key}


def recent_mappings(
    connection: Connection, project_id: str, kind: DecisionKind, attribute: str | None = None
) -> list[tuple[str, str]]:
    """People's latest mappings as (source, target), to lift the candidates of similar questions."""
    source = col(DecisionRow.column if kind == "column" else DecisionRow.value)
    query = select(source, col(DecisionRow.target)).where(
        *in_memory_of(project_id),
        STANDS,
        col(DecisionRow.kind) == kind,
        col(DecisionRow.by) == "user",
        col(DecisionRow.target).is_not(None),
        ~col(DecisionRow.context).contains({"rejection": True}),
        *([col(DecisionRow.attribute) == attribute] if attribute else []),
    )
    rows = connection.execute(query.order_by(col(DecisionRow.seq).desc()).limit(_HINTS))
    return list(dict.fromkeys((source, target) for source, target in rows if source and target))


def require_standing(connection: Connection, ids: Collection[str]) -> None:
    """Raises Conflict unless all of these still stand, and keeps them so until the transaction ends."""
    query = select(col(DecisionRow.id)).where(among(DecisionRow.id, ids), STANDS, ~col(DecisionRow.erased))
    if len(connection.execute(query.order_by(col(DecisionRow.id)).with_for_update(read=True)).all()) < len(ids):
        raise Conflict("A precedent was withdrawn meanwhile.")
