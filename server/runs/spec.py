"""A run's decisions as a spec."""

from dataclasses import dataclass, replace

from harmolog.primitives.checks.gather import checks_for
from harmolog.primitives.deliver.choice import with_tables
from harmolog.primitives.engine.builder import Ruling, build_spec, with_checks
from harmolog.primitives.engine.spec import Spec, SpecDataset
from harmolog.primitives.engine.steps.check import Check
from harmolog.server.runs.assumptions import of_sources
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.state import RunState


@dataclass(frozen=True)
class Plan:
    spec: Spec
    makers: list[list[RunDecision]]
    """For each step, the decisions that it is made of: for a map, the column's first, then its unit and values."""


def plan_of(state: RunState) -> Plan:
    others = sorted(state.decisions.values(), key=lambda d: d.context.position or 0)
    ordered = {d.id: d for d in [*state.table_decisions(), *state.mappings(), *others]}
    parts = [(decision, part) for decision in ordered.values() if (part := decision.spec_part(state))]
    datasets = [SpecDataset(name=name, reading=state.table(name).reading) for name in state.datasets]
    given = [part for _, part in parts]
    built = build_spec(state.standard, datasets, given, state.all_columns())
    if state.run.submission:
        built = replace(built, spec=with_tables(built.spec, state.standard))
    checks = checks_for(built.spec, state.standard, [part for part in given if isinstance(part, Check)])
    built, names = with_checks(built, checks, given), {check.name for check in checks}
    # A replay asks a check's question again if it fails again. It cannot ask those that the spec has no part for.
    held = {d.id for d, part in parts if not isinstance(part, Ruling) or part.check in names}
    asks = tuple(sorted(question.subject() for question in state.questions() if question.id not in held))
    waiting = {state.stack(name) for d in state.questions() for name in d.withholds(state)}
    spec = built.spec.withholding([at for at, step in built.spec.maps.items() if state.stack(step.dataset) in waiting])
    spec = spec.model_copy(update={"asks": asks, "assumptions": tuple(of_sources(state, ordered.values()))})
    return Plan(spec, [[parts[at][0] for at in makers] for makers in built.makers])
