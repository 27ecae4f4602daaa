"""Following links from either end."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select
from sqlmodel import col

from harmolog.lineage.graph.reading import StoredNode, among, find_nodes
from harmolog.lineage.graph.tables import Link, Node
from harmolog.lineage.graph.vocabulary import Relation


def links_from(connection: Connection, subjects: Iterable[str], relation: Relation) -> list[tuple[str, str]]:
    """Pairs of subject and object, whichever record declared them."""
    query = select(col(Link.subject), col(Link.object)).where(among(Link.subject, subjects))
    return [(subject, object) for subject, object in connection.execute(query.where(col(Link.relation) == relation))]


def subjects_of(connection: Connection, objects: Iterable[str], relation: Relation, type: str) -> list[str]:
    """The nodes of a type that link to some objects. An id starts with its node's type."""
    query = select(col(Link.subject)).where(among(Link.object, objects), col(Link.relation) == relation)
    # With LIKE, the planner would take the index on subjects, and read the links of every node of that type.
    of_type = func.left(Link.subject, len(type) + 1) == f"{type}-"
    return list(connection.scalars(query.where(of_type).distinct()))


def get_nodes(connection: Connection, ids: Iterable[str], *, links: bool = False) -> list[StoredNode]:
    """Oldest first, across projects."""
    wanted = list(ids)
    nodes = find_nodes(connection, among(Node.id, wanted), links=links) if wanted else []
    return sorted(nodes, key=lambda node: (node.time, node.seq))


def exported_from(connection: Connection, dataset_id: str) -> tuple[StoredNode, StoredNode] | None:
    """The export that had a dataset's very bytes, and the output that it was written from."""
    for dataset in get_nodes(connection, [dataset_id], links=True):
        for export in get_nodes(connection, dataset.objects("wasDerivedFrom", "export"), links=True):
            for source in get_nodes(connection, export.objects("wasDerivedFrom")):
                if source.type == "output":
                    return export, source
    return None


def datasets_from(connection: Connection, output_ids: Iterable[str]) -> list[str]:
    """The dataset versions that are exports of some outputs, come back."""
    exports = subjects_of(connection, output_ids, "wasDerivedFrom", "export")
    return subjects_of(connection, exports, "wasDerivedFrom", "dataset") if exports else []


def outputs_from(connection: Connection, dataset_ids: Iterable[str]) -> list[StoredNode]:
    return get_nodes(connection, subjects_of(connection, dataset_ids, "wasDerivedFrom", "output"))


def recent_ids(connection: Connection, project_ids: Iterable[str], type: str) -> list[str]:
    """Some nodes of a type, to offer near matches from."""
    query = select(col(Node.id)).where(among(Node.project_id, project_ids), col(Node.type) == type)
    return list(connection.scalars(query.order_by(col(Node.seq).desc()).limit(2000)))
