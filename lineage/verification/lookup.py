"""Checking the look-up table of decisions against the graph that it is projected from."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select
from sqlmodel import col

from harmolog.lineage.decisions.projection import PROJECTED_TYPES, projected_rows
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.chain import canonical_json
from harmolog.lineage.graph.reading import among
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.verification.faults import Faults

_REMEDY = "If the graph itself is sound, `harmolog rebuild` mends this."


def check_lookup(faults: Faults, project_ids: Sequence[str]) -> None:
    connection, ours = faults.connection, among(Node.project_id, project_ids)
    with faults.guard("The look-up table of decisions cannot be compared with the graph"):
        for rows in projected_rows(connection, ours, ~among(Node.id, faults.unsound)):
            query = select(DecisionRow).where(among(DecisionRow.id, (row["id"] for row in rows)))
            stored = {row["id"]: dict(row) for row in connection.execute(query).mappings()}
            for row in rows:
                if fault := _difference(row, stored.get(row["id"])):
                    faults.add(f"The look-up table's row of {row['id']} {fault}. {_REMEDY}", row["id"])
        others = select(col(DecisionRow.id)).join(Node).where(ours, ~among(Node.type, PROJECTED_TYPES))
        for id in connection.scalars(others):
            faults.add(f"The look-up table has a row for {id}, which is no decision. {_REMEDY}", id)


def _difference(expected: Mapping[str, Any], stored: Mapping[str, Any] | None) -> str | None:
    if stored is None:
        return "is missing"
    names = [name for name, value in expected.items() if not _same(value, stored[name])]
    return f"differs from the graph in {', '.join(names)}" if names else None


def _same(expected: Any, stored: Any) -> bool:
    if expected == stored:
        return True
    # Tuples come back from jsonb as lists.
    return isinstance(expected, tuple | list | dict) and canonical_json(expected) == canonical_json(stored)
