"""Projects: one chain each."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select
from sqlmodel import col

from harmolog.lineage.graph.batch import Batch, new_id
from harmolog.lineage.graph.tables import Project

SYSTEM = "system"
"""The project of whatever belongs to no other, such as the built-in standard."""
_BY_NAME = select(Project).where(col(Project.name) == bindparam("name"))
_BY_ID = select(Project).where(col(Project.id) == bindparam("id"))


@dataclass(frozen=True)
class ProjectHead:
    id: str
    name: str
    seq: int = 0
    hash: str = ""


def list_projects(connection: Connection) -> list[ProjectHead]:
    return [ProjectHead(**row) for row in connection.execute(select(Project).order_by(col(Project.name))).mappings()]


def find_project(connection: Connection, name: str) -> ProjectHead | None:
    row = connection.execute(_BY_NAME, {"name": name}).mappings().first()
    return ProjectHead(**row) if row else None


def get_project(connection: Connection, id: str) -> ProjectHead:
    return ProjectHead(**connection.execute(_BY_ID, {"id": id}).mappings().one())


def ensure_project(connection: Connection, batch: Batch, name: str) -> ProjectHead:
    """The project of that name, started in the batch if there is none."""
    for record in batch.records:
        if record.type == "project" and record.attributes["name"] == name:
            return ProjectHead(record.id, name)
    if project := find_project(connection, name):
        return project
    id = new_id("project")
    if name != SYSTEM:
        # A chain cannot tell of its own removal, so another one refers to it.
        batch.add(ensure_project(connection, batch, SYSTEM).id, "registration", {}).link("wasDerivedFrom", id)
    batch.add(id, "project", {"name": name}, id=id)
    return ProjectHead(id, name)
