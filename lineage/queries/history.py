"""How a decision or a run changed over time."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, exists, func, or_, select, union_all
from sqlmodel import col

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import find_decisions, get_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import StoredNode, among, find_nodes
from harmolog.lineage.graph.tables import Link, Node
from harmolog.lineage.queries.links import links_from
from harmolog.lineage.queries.runs import Run

_REVISIONS = load_query(__package__, "revisions.sql")
UNDOING = "record_undo"
"""The name of the operation that takes an answer back."""


def revisions(connection: Connection, id: str) -> list[str]:
    """The ids of every word on the decision's question in its run."""
    return list(connection.scalars(_REVISIONS, {"id": id}))


def successors(connection: Connection, ids: Iterable[str]) -> dict[str, list[Decision]]:
    """By a decision's or a question's id, what took its place."""
    replacing = or_(col(Link.relation) == "wasRevisionOf", col(Link.role) == "question")
    pairs = connection.execute(select(col(Link.subject), col(Link.object)).where(among(Link.object, ids), replacing))
    olds = defaultdict(list)
    for new, old in pairs:
        olds[new].append(old)
    found = defaultdict(list)
    for decision in get_decisions(connection, olds):
        for old in olds[decision.id]:
            found[old].append(decision)
    return dict(found)


def retractions(connection: Connection, ids: Iterable[str]) -> dict[str, StoredNode]:
    """By a decision's id, the retraction that withdrew it, with its payload."""
    pairs = links_from(connection, ids, "wasInvalidatedBy")
    wanted = among(Node.id, {ending for _, ending in pairs}), col(Node.type) == "retraction"
    nodes = {node.id: node for node in find_nodes(connection, *wanted, payloads=True)}
    return {id: nodes[ending] for id, ending in pairs if ending in nodes}


def put_back(connection: Connection, *conditions: ColumnElement[bool]) -> set[str]:
    """The ids of what undos put in the place of an answer. `conditions` are on the undo or its link to those."""
    made = select(col(Link.subject)).join(Node, col(Node.id) == Link.object).where(*conditions)
    undos = col(Node.type) == "operation", col(Node.attributes)["name"].astext == UNDOING
    in_run = exists().where(col(DecisionRow.id) == Link.subject, col(DecisionRow.run) == Node.run_id)
    return set(connection.scalars(made.where(col(Link.relation) == "wasGeneratedBy", *undos, in_run)))


def run_events(connection: Connection, run: Run, limit: int, offset: int) -> tuple[int, list[str]]:
    """The count and a page of the ids of a run's start, people's decisions, undos, endings, outputs and exports."""
    milestones = col(Node.run_id) == run.id, among(Node.type, ("run", "output", "signoff", "receipt", "export"))
    own = connection.scalars(select(col(Node.id)).where(*milestones)).all()
    decisions = select(col(DecisionRow.id)).where(of_run(run.id))
    ended = col(Link.subject).in_(decisions.where((col(DecisionRow.standing) == "retracted") | col(DecisionRow.erased)))
    endings = select(col(Link.object)).where(col(Link.relation) == "wasInvalidatedBy")
    ids = {*own, *connection.scalars(endings.where(ended)), *put_back(connection, col(Node.run_id) == run.id)}
    ids.update(connection.scalars(endings.where(among(Link.subject, run.dataset_ids))))
    answers = col(DecisionRow.by) == "user", ~among(DecisionRow.id, ids)
    events = union_all(
        select(col(Node.id), col(Node.time), col(Node.seq)).where(among(Node.id, ids)),
        decisions.add_columns(col(DecisionRow.time), col(DecisionRow.seq)).where(*answers),
    ).subquery()
    page = select(events.c.id).order_by(events.c.time, events.c.seq).limit(limit).offset(offset)
    return connection.execute(select(func.count()).select_from(events)).scalar_one(), list(connection.scalars(page))


def decisions_at(connection: Connection, run_id: str, time: datetime) -> list[Decision]:
    """The decisions and questions that stood at a time. Their `standing` says what has become of them since."""
    made = find_decisions(connection, of_run(run_id), col(DecisionRow.time) <= time)
    # `ended` holds only the last of a decision's endings, so one that ended twice needs the graph.
    later = [decision.id for decision in made if decision.ended and decision.ended > time]
    gone = {old for old, new in successors(connection, later).items() if any(d.time and d.time <= time for d in new)}
    operations = col(Node.type) == "operation", col(Node.run_id) == run_id, col(Node.time) <= time
    gone.update(id for node in find_nodes(connection, *operations) for id in node.attributes.get("set_aside", ()))
    return [d for d in made if d.id not in gone and (d.ended is None or d.ended > time)]
