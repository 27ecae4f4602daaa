"""What a decision has touched: the decisions that reused it, and the cells that they govern."""

from collections.abc import Collection, Sequence

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, select
from sqlmodel import col

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.reading import among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.memory.identity import with_other_ids

_REUSES = load_query(__package__, "reuses.sql")


class TouchedOutput(BaseModel):
    model_config = ConfigDict(frozen=True)

    run: str
    cells: int
    output: str
    latest: bool
    """Whether it is its run's newest output."""


def reuses_of(connection: Connection, ids: Collection[str]) -> set[str]:
    return set(connection.scalars(_REUSES, {"ids": list(with_other_ids(connection, ids))})) - set(ids)


def require_reuses(connection: Connection, ids: Collection[str], reuses: Collection[str]) -> None:
    """Raises Conflict unless `reuses` is still all that reused `ids`, and blocks new reuse until the commit."""
    everything = {*ids, *reuses}
    rows = select(col(DecisionRow.standing)).where(among(DecisionRow.id, everything)).order_by(col(DecisionRow.id))
    standings = connection.scalars(rows.with_for_update(key_share=True)).all()
    if "retracted" in standings or reuses_of(connection, ids) != set(reuses):
        raise Conflict("The decision was reused or retracted meanwhile.")


def touched_outputs(connection: Connection, decisions: Sequence[Decision]) -> list[TouchedOutput]:
    """Every output that applied one of the decisions, oldest first."""
    runs = {decision.run for decision in decisions if decision.run}
    outputs = find_nodes(connection, col(Node.type) == "output", among(Node.run_id, runs))
    outputs.sort(key=lambda node: node.time)
    latest = {node.run_id: node.id for node in outputs}
    ids = {decision.id for decision in decisions}
    touched = []
    for node in outputs:
        if counts := [cells for id, cells in node.attributes["cells"].items() if id in ids]:
            is_latest = latest[node.run_id] == node.id
            touched.append(TouchedOutput(run=node.run_id or "", cells=sum(counts), output=node.id, latest=is_latest))
    return touched


def require_outputs(connection: Connection, decisions: Sequence[Decision], outputs: Sequence[TouchedOutput]) -> None:
    """Raises Conflict unless `outputs` is still all that applied the decisions."""
    if touched_outputs(connection, decisions) != list(outputs):
        raise Conflict("An output applied the decision meanwhile.")
