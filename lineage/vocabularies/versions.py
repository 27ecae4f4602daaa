"""The versions of vocabularies that people have added."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, select
from sqlmodel import col

from harmolog.lineage.graph.projects import SYSTEM
from harmolog.lineage.graph.reading import find_nodes
from harmolog.lineage.graph.tables import Node, Project


class Vocabulary(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    version: str
    format: str
    sha256: str
    terms: int = 0
    parts: dict[str, str] = {}
    """The version of each vocabulary that it bundles, such as SNOMED in an Athena download."""
    time: datetime | None = None

    @property
    def key(self) -> int:
        """What its rows carry in place of the whole hash."""
        return int(self.sha256[:15], 16)

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}"


def list_vocabularies(connection: Connection) -> list[Vocabulary]:
    """Every version, newest first."""
    system = select(col(Project.id)).where(col(Project.name) == SYSTEM).scalar_subquery()
    nodes = find_nodes(connection, col(Node.project_id) == system, col(Node.type) == "vocabulary")
    nodes.sort(key=lambda node: node.seq, reverse=True)
    return [Vocabulary(id=node.id, time=node.time, **node.attributes) for node in nodes]


def newest_vocabularies(connection: Connection) -> list[Vocabulary]:
    """The one that was added last under each name, newest first."""
    newest: dict[str, Vocabulary] = {}
    for vocabulary in list_vocabularies(connection):
        newest.setdefault(vocabulary.name, vocabulary)
    return list(newest.values())
