"""What a person needs beside a question in order to answer it. None of it reads the whole run, or any rows."""

from collections.abc import Iterable
from itertools import islice

from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import IS_CURRENT, find_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import among, find_nodes, read_payload
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.memory.precedents import past_decisions
from harmolog.lineage.queries.runs import Run
from harmolog.lineage.queries.standards import get_standard
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile
from harmolog.server.door.operation import Result
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.sources.standards import load_stored

_VALUES, _PERMISSIBLE, _PRECEDENTS = 12, 24, 6


class AttributeOutline(Attribute):
    """An attribute with only the first of its permissible values."""

    value_count: int


class Briefing(Result):
    holds_rows = True

    decision: Decision
    profile: ColumnProfile | None = None
    """Of the source column, with its commonest values."""
    attributes: dict[str, AttributeOutline] = {}
    """The decision's own attribute, and those among its candidates."""
    neighbours: list[Decision] = []
    """For a value, the decisions on the column's commonest values. For a column, those that fill its candidates."""
    precedents: list[Decision] = []
    """What people said on the same question elsewhere, newest first."""


def brief(connection: Connection, run: Run, recorded: Decision) -> Briefing:
    decision = typed(recorded)
    if decision.erased:
        return Briefing(decision=recorded)
    profile = _profile(connection, decision)
    offered = [candidate.target for candidate in decision.candidates] if isinstance(decision, ColumnDecision) else []
    past = past_decisions(connection, run.project_id, [decision]).get(decision.id, [])
    return Briefing(
        decision=decision,
        profile=profile,
        attributes=_outlines(connection, run, [decision.attribute or "", *offered]),
        neighbours=_neighbours(connection, decision, profile, offered),
        precedents=[d for d in reversed(past) if d.id != decision.id and not d.reused][:_PRECEDENTS],
    )


def _profile(connection: Connection, decision: RunDecision) -> ColumnProfile | None:
    facts = col(Node.attributes)
    of_dataset = facts["name"].astext == "profile", facts["parameters"]["dataset"].astext == decision.dataset
    own = col(Node.run_id) == decision.run, col(Node.type) == "call", *of_dataset
    for call in find_nodes(connection, *own, newest_first=True, limit=1):
        for entry in read_payload(connection, call.attributes["result"])["columns"]:
            if entry["name"] == decision.column:
                return ColumnProfile(**entry | {"counts": dict(islice(entry["counts"], _VALUES))})
    return None


def _outlines(connection: Connection, run: Run, names: Iterable[str]) -> dict[str, AttributeOutline]:
    known = load_stored(connection, get_standard(connection, run.standard_id)).by_name
    return {name: _outline(known[name]) for name in names if name in known}


def _outline(attribute: Attribute) -> AttributeOutline:
    shown = attribute.values[:_PERMISSIBLE]
    labels = {value: attribute.labels[value] for value in shown if value in attribute.labels}
    return AttributeOutline(**dict(attribute) | {"values": shown, "labels": labels}, value_count=len(attribute.values))


def _neighbours(
    connection: Connection, decision: RunDecision, profile: ColumnProfile | None, offered: list[str]
) -> list[Decision]:
    alike = of_run(decision.run or ""), IS_CURRENT, col(DecisionRow.dataset) == decision.dataset
    alike_in_kind = *alike, col(DecisionRow.kind) == decision.kind
    if isinstance(decision, ValueDecision) and profile:
        same = col(DecisionRow.column) == decision.column, col(DecisionRow.attribute) == decision.attribute
        return find_decisions(connection, *alike_in_kind, *same, among(DecisionRow.value, profile.counts))
    if isinstance(decision, ColumnDecision):
        feeding = among(DecisionRow.attribute, offered) | (col(DecisionRow.column) == decision.column)
        return find_decisions(connection, *alike_in_kind, feeding, col(DecisionRow.status) == "accepted")
    return []
