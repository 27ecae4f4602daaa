"""Looking up past decisions, and making sure that they still stand."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, select, text
from sqlmodel import col

from harmolog.lineage.database.sql_files import read_sql
from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import STANDS, find_decisions, get_decisions, of_run
from harmolog.lineage.decisions.tables import DATASET_SHELF, MOMENT, REMEMBERED, SHELF, VARIANT, DecisionRow
from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.reading import among
from harmolog.lineage.memory.approvals import unapproved
from harmolog.lineage.memory.sameness import question_key
from harmolog.lineage.memory.shelves import on_shelves, shelves_of

Past = dict[str, list[Decision]]
"""By a question's id, what memory holds on the same question, oldest first."""


def _witnesses(shelf: str, among_shelves: str) -> str:
    template = read_sql(__package__, "precedents.sql")
    return template.format(shelf=shelf, shelves=among_shelves, remembered=REMEMBERED, variant=VARIANT, moment=MOMENT)


# A dataset's own decisions are looked up apart, since codes and units carry over from no others.
_WITNESSES = text(f"({_witnesses(SHELF, ':shelves')}) UNION ({_witnesses(DATASET_SHELF, ':datasets')})")
_CURRENT = "FROM decision WHERE run = :run AND standing = 'current'"
_WITH_A_PAST = text(
    f"SELECT id {_CURRENT} AND key = ANY(ARRAY(SELECT key FROM decision WHERE {REMEMBERED} "
    f"AND {SHELF} = ANY(:shelves) AND key = ANY(ARRAY(SELECT key {_CURRENT}))))"
)


def past_decisions(connection: Connection, project_id: str, questions: Sequence[Decision]) -> Past:
    """From the project and its libraries. Of many decisions that say the same, just the first and the last.

    One that waits for a second reviewer comes marked `unreviewed`.
    """
    keys = _keys(questions)
    if not keys:
        return {}
    shelves = shelves_of(connection, project_id)
    datasets = {f"{project_id}/{question.dataset}" for question in questions}
    wanted = {"keys": list(set(keys.values())), "shelves": shelves, "datasets": list(datasets)}
    ids = connection.scalars(_WITNESSES, wanted).all()
    if not ids:
        return {}
    by_key = _by_key(get_decisions(connection, ids))
    # Only all of a column's decisions tell two answers that disagree from one answer that gave it two attributes.
    # And between a first and a last that wait for approval, there may be one that has it.
    waiting = unapproved(connection, project_id, ids)
    if whole := [k for k, past in by_key.items() if _has_several_attributes(past) or waiting & {d.id for d in past}]:
        every = find_decisions(connection, on_shelves(shelves), among(DecisionRow.key, whole))
        waiting = unapproved(connection, project_id, [decision.id for decision in every])
        by_key |= _by_key(d.model_copy(update={"unreviewed": True}) if d.id in waiting else d for d in every)
    return {id: by_key[key] for id, key in keys.items() if key in by_key}


def with_a_past(connection: Connection, project_id: str, run_id: str) -> set[str]:
    """The ids of the run's current decisions and questions on which memory holds anything."""
    wanted = {"run": run_id, "shelves": shelves_of(connection, project_id)}
    return set(connection.scalars(_WITH_A_PAST, wanted))


def answers_set_aside(connection: Connection, run_id: str, questions: Sequence[Decision]) -> Past:
    """What people said in this very run before their answers ceased to apply. It counts with memory turned off."""
    aside = (col(DecisionRow.standing) == "aside") & (col(DecisionRow.by) == "user") & ~col(DecisionRow.erased)
    by_key = _by_key(find_decisions(connection, of_run(run_id), aside))
    return {id: by_key[key] for id, key in _keys(questions).items() if key in by_key} if by_key else {}


def _keys(questions: Iterable[Decision]) -> dict[str, str]:
    return {question.id: key for question in questions if (key := question_key(question))}


def _by_key(decisions: Iterable[Decision]) -> dict[str, list[Decision]]:
    by_key = defaultdict(list)
    for decision in decisions:
        if key := question_key(decision):
            by_key[key].append(decision)
    return dict(by_key)


def _has_several_attributes(decisions: Sequence[Decision]) -> bool:
    return len({d.target for d in decisions if d.kind == "column" and d.target and d.standing != "retracted"}) > 1


def require_standing(connection: Connection, ids: Collection[str]) -> None:
    """Raises Conflict unless all of these still stand, and keeps them so until the transaction ends."""
    query = select(col(DecisionRow.id)).where(among(DecisionRow.id, ids), STANDS, ~col(DecisionRow.erased))
    if len(connection.execute(query.order_by(col(DecisionRow.id)).with_for_update(read=True)).all()) < len(ids):
        raise Conflict("A precedent was withdrawn meanwhile.")
