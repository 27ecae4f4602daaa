"""The second review: where a project asks for it, a decision is no precedent until another person approves it."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, exists, false, select
from sqlalchemy.orm import aliased
from sqlmodel import col

from harmolog.lineage.decisions.lookup import STANDS
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import among, find_nodes
from harmolog.lineage.graph.tables import Link, Node
from harmolog.lineage.memory.identity import SAME

APPROVED = "approved"
"""The role of the link from an approval to its decision."""


def review_required_since(connection: Connection, project_id: str) -> int | None:
    """The place in the project's chain from which decisions need approval, or None if they need none."""
    own = (col(Node.project_id) == project_id, col(Node.type) == "policy")
    latest = find_nodes(connection, *own, newest_first=True, limit=1)
    return latest[0].seq if latest and latest[0].attributes["second_review"] else None


def awaits_approval(project_id: str, since: int | None) -> ColumnElement[bool]:
    if since is None:
        return false()
    approved = exists().where(col(Link.object) == col(DecisionRow.id), col(Link.role) == APPROVED)
    same, earlier = aliased(Link), aliased(Node)
    released = (col(earlier.seq) <= since) | exists().where(col(Link.object) == earlier.id, col(Link.role) == APPROVED)
    of_this = col(same.subject) == col(DecisionRow.id), col(same.role) == SAME, col(earlier.id) == same.object
    approved_before = exists().where(*of_this, released)
    made_since = (col(DecisionRow.project_id) == project_id) & (col(DecisionRow.seq) > since)
    stands = STANDS & ~col(DecisionRow.erased)
    return made_since & stands & (col(DecisionRow.by) == "user") & ~approved & ~approved_before


def unapproved(connection: Connection, project_id: str, ids: Iterable[str]) -> set[str]:
    since = review_required_since(connection, project_id)
    if since is None:
        return set()
    query = select(col(DecisionRow.id)).where(among(DecisionRow.id, ids), awaits_approval(project_id, since))
    return set(connection.scalars(query))
