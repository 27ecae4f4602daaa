"""A run's decisions as a spec."""

from dataclasses import dataclass

from harmolog.primitives.engine.builder import build_spec
from harmolog.primitives.engine.spec import Spec, SpecDataset
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.state import RunState


@dataclass(frozen=True)
class Plan:
    spec: Spec
    makers: list[list[RunDecision]]
    """For each step, the decisions that it is made of: for a map, the column's first, then its unit and values."""


def plan_of(state: RunState) -> Plan:
    ordered = {d.id: d for d in [*state.table_decisions(), *state.mappings(), *state.decisions.values()]}
    parts = [(decision, part) for decision in ordered.values() if (part := decision.spec_part(state))]
    datasets = [SpecDataset(name=name, reading=state.table(name).reading) for name in state.datasets]
    built = build_spec(state.standard, datasets, [part for _, part in parts], state.all_columns())
    return Plan(built.spec, [[parts[at][0] for at in makers] for makers in built.makers])
