"""Who approved a run's outputs, and what was decided after that."""

from sqlmodel import col

from harmolog.lineage.graph.reading import find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.server.audit.report.content import SignOff
from harmolog.server.audit.report.entries import ERASED
from harmolog.server.privacy.discretion import Discretion
from harmolog.server.runs.stored import StoredOutput


def sign_offs_of(stored: StoredOutput, discretion: Discretion) -> list[SignOff]:
    """Those of this output and of the run's earlier ones, oldest first."""
    nodes = find_nodes(stored.connection, col(Node.run_id) == stored.run.id, col(Node.type) == "signoff", payloads=True)
    return [
        SignOff(
            id=node.id,
            by=node.actor,
            known=node.actor_known,
            time=node.time,
            statement=discretion.of_a_person(node.payload["statement"]) if node.payload else ERASED,
            **node.attributes,
        )
        for node in nodes
        if node.attributes["output"] == stored.node.id or node.seq < stored.node.seq
    ]
