"""Keeps the look-up table of decisions in step with the graph."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, update
from sqlmodel import col

from harmolog.lineage.decisions.decision import Standing
from harmolog.lineage.decisions.records import decision_of
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import StoredNode, among
from harmolog.lineage.memory.sameness import question_key

# A decision that was set aside can still be revised or retracted, and a revised one retracted, but never the reverse.
_ENDS: dict[Standing, tuple[Standing, ...]] = {
    "aside": ("current",),
    "revised": ("current", "aside"),
    "retracted": ("current", "aside", "revised"),
}


def project_records(connection: Connection, nodes: Sequence[StoredNode]) -> None:
    """Applies records, read with their payloads and links, in the order of their chain."""
    rows = [_row(node) for node in nodes if node.type in ("decision", "question")]
    if rows:
        connection.execute(insert(DecisionRow), rows)
    endings: dict[tuple[datetime, Standing], list[str]] = defaultdict(list)
    for node in nodes:
        for id, standing in _endings(node):
            endings[node.time, standing].append(id)
    for (time, standing), ids in endings.items():
        ending = update(DecisionRow).where(among(DecisionRow.id, ids), col(DecisionRow.standing).in_(_ENDS[standing]))
        connection.execute(ending.values(standing=standing, ended=time))


def _row(node: StoredNode) -> dict[str, Any]:
    decision = decision_of(node)
    key = None if decision.erased else question_key(decision)
    return {**decision.model_dump(), "project_id": node.project_id, "seq": node.seq, "key": key}


def _endings(node: StoredNode) -> Iterator[tuple[str, Standing]]:
    for id in node.attributes.get("set_aside", ()):
        yield id, "aside"
    for edge in node.links:
        if edge.role == "question" or (edge.relation == "wasRevisionOf" and node.type in ("decision", "question")):
            yield edge.object, "revised"
        elif edge.relation == "wasInvalidatedBy" and node.type == "retraction":
            yield edge.subject, "retracted"
