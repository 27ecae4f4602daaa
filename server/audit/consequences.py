"""One step backward and one step forward from any node."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select
from sqlmodel import col

from harmolog.lineage.graph.reading import StoredNode, among
from harmolog.lineage.graph.tables import Link, Node
from harmolog.lineage.queries.links import get_nodes, links_from, subjects_of
from harmolog.server.runs.story import Step, steps_of, story


def node_story(connection: Connection, node: StoredNode, project_ids: Sequence[str]) -> list[Step]:
    """The node, which must have its links, and what it came from. A whole output is not taken apart."""
    sources = [id for relation in ("used", "wasDerivedFrom", "wasRevisionOf") for id in node.objects(relation)]
    ended = [edge.subject for edge in node.links if edge.relation == "wasInvalidatedBy"]
    visible = [source.id for source in get_nodes(connection, [*sources, *ended]) if source.project_id in project_ids]
    return story(connection, [node.id, *visible, *_results(connection, node)])


def consequences(
    connection: Connection, node: StoredNode, project_ids: Sequence[str], *, limit: int, offset: int
) -> tuple[int, list[Step]]:
    """The count and a page of what came directly of a node. What came of a decision includes outputs."""
    specs = subjects_of(connection, [node.id], "hadMember", "spec")
    origins = [node.id, *_results(connection, node), *specs]
    # What a retraction ended is its cause, although the link points to the retraction.
    following = select(col(Link.subject)).where(
        among(Link.object, origins), col(Link.relation).not_in(("actedOnBehalfOf", "wasInvalidatedBy"))
    )
    endings = [ending for _, ending in links_from(connection, [node.id], "wasInvalidatedBy")]
    ids = following.union(select(col(Node.id)).where(among(Node.id, endings)))
    wanted = col(Node.id).in_(ids), among(Node.project_id, project_ids), col(Node.type).not_in(_hidden(node))
    total = connection.execute(select(func.count()).select_from(Node).where(*wanted)).scalar_one()
    page = select(col(Node.id)).where(*wanted).order_by(col(Node.time), col(Node.seq)).limit(limit).offset(offset)
    return total, steps_of(connection, connection.scalars(page).all())


def _hidden(node: StoredNode) -> tuple[str, ...]:
    """A result is shown as its call, and a decision leads straight to the outputs of the specs that hold it."""
    return ("result", "call", "spec") if node.type in ("decision", "question") else ("result",)


def _results(connection: Connection, node: StoredNode) -> list[str]:
    return subjects_of(connection, [node.id], "wasGeneratedBy", "result") if node.type == "call" else []
