"""What an erasure takes, what it leaves, and what earlier ones took."""

from collections.abc import Collection, Iterable

from pydantic import BaseModel, ConfigDict
from sqlalchemy import ARRAY, Connection, Text, exists, func, literal, select
from sqlmodel import col

from harmolog.lineage.contents.tables import Block
from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.graph.reading import StoredNode, among, find_nodes
from harmolog.lineage.graph.tables import Node, Payload

_KIN = load_query(__package__, "kin.sql")


class Kin(BaseModel):
    """A dataset version that holds some of the same patients' data, and has to be erased on its own."""

    model_config = ConfigDict(frozen=True)

    id: str
    project: str
    name: str
    version: int
    same_file: bool
    """If not, it is a file that was exported from a run on the dataset, or on other kin."""


def holders(connection: Connection, dataset_ids: Collection[str], also: Collection[str] = ()) -> list[StoredNode]:
    """The records that still hold text about the datasets, and those of `also` that still hold any."""
    about = col(Payload.about).op("&&", is_comparison=True)(literal(list(dataset_ids), ARRAY(Text)))
    ids = {*dataset_ids, *also, *connection.scalars(select(col(Payload.node_id)).where(about))}
    holds = exists().where(col(Payload.node_id) == Node.id) | exists().where(col(Block.node_id) == Node.id)
    return find_nodes(connection, among(Node.id, ids), holds)


def kin_of(connection: Connection, dataset_ids: Collection[str], project_ids: Iterable[str]) -> list[Kin]:
    found = connection.execute(_KIN, {"ids": list(dataset_ids), "projects": list(project_ids)})
    return [Kin.model_validate(row) for row in found.mappings()]


def erased_ids(connection: Connection, project_ids: Iterable[str]) -> set[str]:
    named = func.jsonb_array_elements_text(col(Node.attributes)["erased"])
    return set(
        connection.scalars(select(named).where(among(Node.project_id, project_ids), col(Node.type) == "erasure"))
    )
