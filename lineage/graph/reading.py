"""Reading records back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Connection, Text, any_, bindparam, literal, select
from sqlmodel import col

from harmolog.lineage.errors import Erased
from harmolog.lineage.graph.chain import Edge
from harmolog.lineage.graph.tables import Link, Node, Payload
from harmolog.lineage.graph.vocabulary import Relation

# Building a statement costs more than running it, so those that every operation runs are built once.
_NODE = select(Node).where(col(Node.id) == bindparam("id"), col(Node.type) == bindparam("type"))
_BODY = select(col(Payload.body)).where(col(Payload.node_id) == bindparam("id"))
IDS = any_(bindparam("ids", type_=ARRAY(Text)))


@dataclass
class StoredNode:
    id: str
    project_id: str
    seq: int
    kind: str
    type: str
    run_id: str | None
    time: datetime
    actor: str
    actor_known: str
    attributes: dict[str, Any]
    payload_digest: str | None
    canonical: int
    previous: str
    hash: str
    payload: dict[str, Any] | None = None
    """Filled only where it was asked for, and not erased."""
    links: list[Edge] = field(default_factory=list)
    """Filled only where they were asked for."""

    @property
    def author(self) -> str:
        """A built-in standard is stored for whoever first needs it, who may be of another project, and made nothing."""
        return "Harmolog" if self.type == "standard" and self.attributes.get("built_in") else self.actor

    def objects(self, relation: Relation, role: str | None = None) -> list[str]:
        own = (edge for edge in self.links if edge.subject == self.id and edge.relation == relation)
        return [edge.object for edge in own if role is None or edge.role == role]


def among(column: Any, values: Iterable[str]) -> ColumnElement[bool]:
    """`column IN values` as one parameter, since Postgres takes at most 65,535."""
    return col(column) == any_(literal(list(values), ARRAY(Text)))


def find_nodes(
    connection: Connection,
    *conditions: ColumnElement[bool],
    payloads: bool = False,
    links: bool = False,
    newest_first: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> list[StoredNode]:
    """The nodes that meet the conditions, in the order of their chain."""
    query = select(Node).where(*conditions).order_by(col(Node.seq).desc() if newest_first else col(Node.seq))
    if payloads:
        query = query.add_columns(col(Payload.body).label("payload")).outerjoin(Payload)
    nodes = [StoredNode(**row) for row in connection.execute(query.limit(limit).offset(offset or None)).mappings()]
    if links:
        attach_links(connection, nodes)
    return nodes


def attach_links(connection: Connection, nodes: Sequence[StoredNode], *conditions: ColumnElement[bool]) -> None:
    query = (
        select(Link).where(among(Link.record_id, (node.id for node in nodes)), *conditions).order_by(col(Link.position))
    )
    edges = defaultdict(list)
    for row in connection.execute(query):
        edges[row.record_id].append(Edge(row.subject, row.relation, row.object, row.role))
    for node in nodes:
        node.links = edges[node.id]


def get_node(connection: Connection, id: str, type: str) -> StoredNode | None:
    row = connection.execute(_NODE, {"id": id, "type": type}).mappings().first()
    return StoredNode(**row) if row else None


def read_payload(connection: Connection, node_id: str) -> dict[str, Any]:
    body = connection.scalar(_BODY, {"id": node_id})
    if body is None:
        raise Erased(f"The contents of {node_id} were erased.")
    return dict(body)
