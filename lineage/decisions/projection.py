"""Keeps the look-up table of decisions in step with the graph."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, text, update
from sqlalchemy.exc import DataError, IntegrityError
from sqlmodel import col

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.decisions.decision import Standing
from harmolog.lineage.decisions.records import decision_of
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.errors import LineageError
from harmolog.lineage.graph.reading import StoredNode, among, find_nodes
from harmolog.lineage.graph.tables import Node, Payload
from harmolog.lineage.memory.sameness import question_key

# A decision that was set aside can still be revised or retracted, and a revised one retracted, but never the reverse.
_ENDS: dict[Standing, tuple[Standing, ...]] = {
    "aside": ("current",),
    "revised": ("current", "aside"),
    "retracted": ("current", "aside", "revised"),
}
_ENDINGS = load_query(__package__, "endings.sql")
_PAGE = 1000

PROJECTED_TYPES = ("decision", "question")
Row = dict[str, Any]


def project_records(connection: Connection, nodes: Sequence[StoredNode]) -> None:
    """Applies records, read with their payloads and links, in the order of their chain."""
    rows = [_row(node) for node in nodes if node.type in PROJECTED_TYPES]
    if rows:
        connection.execute(insert(DecisionRow), rows)
    endings: dict[tuple[datetime, Standing, bool], list[str]] = defaultdict(list)
    for node in nodes:
        for id, standing in _endings(node):
            endings[node.time, standing, node.attributes.get("forgets", False)].append(id)
    for (time, standing, forgotten), ids in endings.items():
        ending = update(DecisionRow).where(among(DecisionRow.id, ids), col(DecisionRow.standing).in_(_ENDS[standing]))
        connection.execute(ending.values(_ended(standing, time, forgotten)))
    if erased := [id for node in nodes if node.type == "erasure" for id in node.attributes["erased"]]:
        _wipe(connection, erased)


def _ended(standing: Standing, time: datetime, forgotten: bool) -> Row:
    """Without its key, memory no longer finds a decision, not even as a rejection."""
    return {"standing": standing, "ended": time} | ({"key": None} if forgotten else {})


def _wipe(connection: Connection, ids: Sequence[str]) -> None:
    """Makes the rows again from their nodes alone, without the payloads."""
    nodes = find_nodes(connection, among(Node.id, ids), among(Node.type, PROJECTED_TYPES))
    kept = ("id", "standing", "ended")
    rows = [{"wiped": node.id} | {k: v for k, v in _row(node).items() if k not in kept} for node in nodes]
    if rows:
        connection.execute(update(DecisionRow).where(col(DecisionRow.id) == bindparam("wiped")), rows)


def rebuild(connection: Connection) -> None:
    """Makes the whole table again from the graph. Readers go on, and writers wait for the commit."""
    connection.execute(text("LOCK TABLE decision IN EXCLUSIVE MODE"))
    connection.execute(delete(DecisionRow))
    try:
        for rows in projected_rows(connection):
            connection.execute(insert(DecisionRow), rows)
    except (ValueError, TypeError, IntegrityError, DataError):
        raise LineageError("The graph holds a damaged decision, so nothing was rebuilt. Run: harmolog verify") from None


def count_projected(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(among(Node.type, PROJECTED_TYPES))).scalar_one()


def projected_rows(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[list[Row]]:
    """The rows that the graph calls for, a page at a time."""
    ends = {id: _ended(*ending) for id, *ending in connection.execute(_ENDINGS)}
    query = select(Node).add_columns(col(Payload.body).label("payload")).outerjoin(Payload)
    query = query.where(among(Node.type, PROJECTED_TYPES), *conditions).order_by(col(Node.project_id), col(Node.seq))
    with connection.execute(query, execution_options={"stream_results": True}) as found:
        for page in found.mappings().partitions(_PAGE):
            yield [_row(StoredNode(**node)) | ends.get(node["id"], {}) for node in page]


def _row(node: StoredNode) -> Row:
    decision = decision_of(node)
    key = None if decision.erased else question_key(decision)
    return {**decision.model_dump(), "project_id": node.project_id, "seq": node.seq, "key": key}


def _endings(node: StoredNode) -> Iterator[tuple[str, Standing]]:
    for id in node.attributes.get("set_aside", ()):
        yield id, "aside"
    for edge in node.links:
        if edge.role == "question" or (edge.relation == "wasRevisionOf" and node.type in PROJECTED_TYPES):
            yield edge.object, "revised"
        elif edge.relation == "wasInvalidatedBy" and node.type == "retraction":
            yield edge.subject, "retracted"
