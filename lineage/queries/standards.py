"""The standards that runs have used or people have added."""

from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, exists
from sqlmodel import col

from harmolog.lineage.contents.tables import Block
from harmolog.lineage.graph.reading import among, find_nodes, get_node
from harmolog.lineage.graph.tables import Node


class StandardVersion(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    version: str
    sha256: str
    attribute_count: int
    built_in: bool = False
    time: datetime | None = None


def list_standards(connection: Connection, project_ids: Iterable[str]) -> list[StandardVersion]:
    """Newest first, without those that were erased with the table that they were made from."""
    kept = exists().where(col(Block.node_id) == col(Node.id))
    nodes = find_nodes(connection, col(Node.type) == "standard", among(Node.project_id, project_ids), kept)
    nodes.sort(key=lambda node: node.time, reverse=True)
    return [StandardVersion(id=node.id, time=node.time, **node.attributes) for node in nodes]


def get_standard(connection: Connection, id: str) -> StandardVersion:
    node = get_node(connection, id, "standard")
    assert node, "A run's standard is never removed."
    return StandardVersion(id=node.id, time=node.time, **node.attributes)
