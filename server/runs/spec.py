"""A run's decisions as a spec."""

from dataclasses import dataclass

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.engine.builder import Mapped, SpecPart, UnitChoice, Unmapped, ValueChoice, build_spec
from harmolog.primitives.engine.spec import Spec, SpecDataset
from harmolog.primitives.engine.steps.keep_first import KeepFirst
from harmolog.server.runs.consistency import coalesce_step
from harmolog.server.runs.state import RunState


@dataclass(frozen=True)
class Plan:
    spec: Spec
    makers: list[list[Decision]]
    """For each step, the decisions that it is made of: for a map, the column's first, then its unit and values."""


def plan_of(state: RunState) -> Plan:
    parts: list[tuple[Decision, SpecPart]] = [
        *zip(state.table_decisions(), state.table_steps(), strict=True),
        *((d, _mapped(d)) for d in state.mappings()),
        *((d, Unmapped(d.dataset or "", d.column or "")) for d in state.find("column", status="unmatched")),
        *((d, Unmapped(d.dataset or "", d.column or "", open=True)) for d in state.find("column", status="open")),
        *((d, UnitChoice(_mapped(d), d.target, d.status == "open")) for d in state.find("unit")),
        *((d, ValueChoice(_mapped(d), d.value or "", d.target, d.status == "open")) for d in state.find("value")),
        *((d, coalesce_step(state, d)) for d in state.find("coalesce")),
        *(
            (d, KeepFirst(dataset=d.dataset or "", attribute=d.attribute or ""))
            for d in state.find("identifier", target="first")
        ),
    ]
    datasets = [SpecDataset(name=name, reading=state.table(name).reading) for name in state.datasets]
    built = build_spec(state.standard, datasets, [part for _, part in parts], state.all_columns())
    return Plan(built.spec, [[parts[at][0] for at in makers] for makers in built.makers])


def _mapped(decision: Decision) -> Mapped:
    return Mapped(decision.dataset or "", decision.column or "", decision.attribute or "")
