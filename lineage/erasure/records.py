"""An erasure as records of the graph, and as what it removes beside it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, text

from harmolog.lineage.contents.pieces import lock_pieces, remove_blocks
from harmolog.lineage.graph.batch import Batch, Record
from harmolog.lineage.graph.chain import Edge
from harmolog.lineage.graph.reading import StoredNode, among
from harmolog.lineage.graph.tables import Payload


def add_erasure(batch: Batch, holders: Sequence[StoredNode], why: str) -> list[Record]:
    """Each project that loses contents gets a record in its own chain. The caller links who acted."""
    records = []
    for project_id in dict.fromkeys(node.project_id for node in holders):
        own = [node for node in holders if node.project_id == project_id]
        attributes = {"erased": [node.id for node in own], "started": datetime.now(UTC).isoformat()}
        record = batch.add(project_id, "erasure", attributes, payload={"why": why})
        ended = (node for node in own if node.type in ("upload", "dataset", "standard"))
        record.links += [Edge(node.id, "wasInvalidatedBy", record.id) for node in ended]
        records.append(record)
    batch.contents.append(lock_pieces)
    batch.effects.append(lambda connection: _remove(connection, [node.id for node in holders]))
    return records


def _remove(connection: Connection, ids: Sequence[str]) -> None:
    connection.execute(delete(Payload).where(among(Payload.node_id, ids)))
    remove_blocks(connection, ids)
    # The planner's statistics keep samples of values. Their table cannot be emptied, but they can be drawn again.
    connection.execute(text("ANALYZE payload, block, block_piece, piece, decision"))
