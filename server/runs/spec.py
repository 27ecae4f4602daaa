"""A run's decisions as a spec."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from harmolog.lineage.decisions.decision import Decision, Status
from harmolog.primitives.engine.spec.spec import Spec, SpecDataset
from harmolog.primitives.engine.spec.steps import ColumnName, KeepFirst, MapColumn, Step
from harmolog.primitives.standards.standard import Standard
from harmolog.server.runs.consistency import coalesce_step
from harmolog.server.runs.state import RunState

Place = tuple[str | None, str | None, str | None]


@dataclass(frozen=True)
class Plan:
    spec: Spec
    makers: list[list[Decision]]
    """For each step, the decisions that it is made of: for a map, the column's first, then its unit and values."""


def plan_of(state: RunState) -> Plan:
    mappings, under = state.mappings(), _by_mapping(state)
    steps: list[tuple[Step, list[Decision]]] = [
        (step, [decision]) for step, decision in zip(state.table_steps(), state.table_decisions(), strict=True)
    ]
    steps += [(_map_step(m, under[_place(m)]), [m, *under[_place(m)]]) for m in mappings]
    steps += [(coalesce_step(state, decision), [decision]) for decision in state.find("coalesce")]
    for decision in state.find("identifier", target="first"):
        steps.append((KeepFirst(dataset=decision.dataset or "", attribute=decision.attribute or ""), [decision]))
    standard = state.standard
    attributes = tuple(standard.attribute(name or "") for name in dict.fromkeys(m.attribute for m in mappings))
    spec = Spec(
        standard=Standard(name=standard.name, version=standard.version, credit=standard.credit, attributes=attributes),
        datasets=tuple(SpecDataset(name=name, reading=state.table(name).reading) for name in state.datasets),
        steps=tuple(step for step, _ in steps),
        left_out=_columns(state, "unmatched"),
        open=_columns(state, "open"),
    )
    return Plan(spec, [decisions for _, decisions in steps])


def _place(decision: Decision) -> Place:
    return decision.dataset, decision.column, decision.attribute


def _by_mapping(state: RunState) -> dict[Place, list[Decision]]:
    under = defaultdict(list)
    for decision in [*state.find("unit"), *sorted(state.find("value"), key=lambda decision: decision.value or "")]:
        under[_place(decision)].append(decision)
    return under


def _map_step(mapping: Decision, decisions: Sequence[Decision]) -> MapColumn:
    unit = next((decision for decision in decisions if decision.kind == "unit"), None)
    values = {decision.value or "": decision for decision in decisions if decision.kind == "value"}
    return MapColumn(
        dataset=mapping.dataset or "",
        column=mapping.column or "",
        attribute=mapping.attribute or "",
        unit=unit.target if unit else None,
        unit_open=unit is not None and unit.status == "open",
        values={value: decision.target for value, decision in values.items() if decision.target},
        left_out=tuple(value for value, decision in values.items() if decision.status == "unmatched"),
        open=tuple(value for value, decision in values.items() if decision.status == "open"),
    )


def _columns(state: RunState, status: Status) -> tuple[ColumnName, ...]:
    found = {(decision.dataset, decision.column) for decision in state.find("column", status=status)}
    return tuple(ColumnName(dataset=d, column=c) for d, c in state.all_columns() if (d, c) in found)
