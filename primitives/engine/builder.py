"""The one builder of specs. Each decision gives one part, and need know nothing of the others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import get_args

from harmolog.primitives.engine.conversion import Rounding
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.spec import Spec, SpecDataset
from harmolog.primitives.engine.steps.check import Action, Check
from harmolog.primitives.engine.steps.concepts import Code, MapConcepts
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.steps.step import Step
from harmolog.primitives.standards.standard import Standard


@dataclass(frozen=True)
class Mapped:
    """A column that fills an attribute."""

    dataset: str
    column: str
    attribute: str


@dataclass(frozen=True)
class Unmapped:
    """A column that is left out, or whose attribute awaits an answer."""

    dataset: str
    column: str
    open: bool = False


@dataclass(frozen=True)
class UnitChoice:
    of: Mapped
    unit: str | None
    """For dates, their order. None where there is nothing to convert."""
    open: bool = False


@dataclass(frozen=True)
class ConceptChoice(UnitChoice):
    """The vocabulary of a column's codes, in the place of a unit, with what a download says of them."""

    download: str = ""
    codes: dict[str, Code] = field(default_factory=dict, compare=False)
    domain: str = ""


@dataclass(frozen=True)
class RoundingChoice:
    of: Mapped
    rounding: Rounding | None
    """None while it is open."""


@dataclass(frozen=True)
class ValueChoice:
    of: Mapped
    value: str
    target: str | None
    """None leaves the value out, unless it is open."""
    open: bool = False


@dataclass(frozen=True)
class Ruling:
    """What becomes of some rows that fail a check."""

    check: str
    action: Action | None
    """None while it is open."""
    fingerprints: tuple[str, ...] = ()


SpecPart = Step | Mapped | Unmapped | UnitChoice | RoundingChoice | ValueChoice | Ruling
"""A table step, a coalesce and a keep-first stand for themselves."""


@dataclass(frozen=True)
class Built:
    spec: Spec
    makers: list[list[int]]
    """For each step, the positions of the parts that it is made of: for a map, the column, its unit, its values."""


def build_spec(
    standard: Standard, datasets: Sequence[SpecDataset], parts: Sequence[SpecPart], columns: Iterable[tuple[str, str]]
) -> Built:
    """Steps of one stage keep the order of their parts, and unmapped columns that of `columns` (dataset and name).

    A unit or a value of a column that is not mapped has no effect. Checks and rulings are for `with_checks`.
    """
    position = {part: at for at, part in enumerate(parts) if not isinstance(part, Step)}
    units = {part.of: part for part in parts if isinstance(part, UnitChoice)}
    roundings = {part.of: part for part in parts if isinstance(part, RoundingChoice)}
    values: dict[Mapped, list[ValueChoice]] = defaultdict(list)
    for choice in sorted((part for part in parts if isinstance(part, ValueChoice)), key=lambda part: part.value):
        values[choice.of].append(choice)
    steps: list[tuple[Step, list[int]]] = []
    for at, part in enumerate(parts):
        if isinstance(part, Mapped):
            choices = [position[choice] for choice in (units.get(part), roundings.get(part), *values[part]) if choice]
            step = _map(part, units.get(part), roundings.get(part), values[part])
            coded = standard.attribute(part.attribute).coding
            steps.append((_to_concepts(step, units.get(part)) if coded else step, [at, *choices]))
        elif isinstance(part, Step) and not isinstance(part, Check):
            steps.append((part, [at]))
    steps.sort(key=lambda pair: pair[0].stage)
    ordered = list(columns)
    mapped = [part.attribute for part in parts if isinstance(part, Mapped)]
    spec = Spec(
        standard=standard.for_output([*mapped, *(name for step, _ in steps for name in step.fills())]),
        datasets=tuple(datasets),
        steps=tuple(step for step, _ in steps),
        left_out=tuple(ColumnName(dataset=d, column=c) for d, c in ordered if Unmapped(d, c) in position),
        open=tuple(ColumnName(dataset=d, column=c) for d, c in ordered if Unmapped(d, c, open=True) in position),
    )
    return Built(spec.guarding(), [makers for _, makers in steps])


def with_checks(built: Built, checks: Sequence[Check], parts: Sequence[SpecPart]) -> Built:
    """With these checks as its last steps, each made of the rulings on it. Those that drop rows are its first parts."""
    rulings = [(at, part) for at, part in enumerate(parts) if isinstance(part, Ruling)]
    rulings.sort(key=lambda pair: pair[1].action != "drop")
    steps, makers = list(built.spec.steps), list(built.makers)
    for check in checks:
        own = {at: ruling for at, ruling in rulings if ruling.check == check.name}
        rows = {a: {mark for r in own.values() if r.action == a for mark in r.fingerprints} for a in get_args(Action)}
        steps.append(check.model_copy(update={action: tuple(sorted(marks)) for action, marks in rows.items()}))
        makers.append([*own, *(at for at, part in enumerate(parts) if part is check)])
    return Built(built.spec.model_copy(update={"steps": tuple(steps)}), makers)


def _to_concepts(step: MapColumn, unit: UnitChoice | None) -> MapConcepts:
    facts = (
        {"vocabulary": unit.download, "codes": unit.codes, "domain": unit.domain}
        if isinstance(unit, ConceptChoice)
        else {}
    )
    return MapConcepts.model_validate(step.model_dump(exclude={"step"}) | facts)


def _map(
    mapped: Mapped, unit: UnitChoice | None, rounding: RoundingChoice | None, values: list[ValueChoice]
) -> MapColumn:
    return MapColumn(
        **asdict(mapped),
        unit=unit.unit if unit else None,
        unit_open=unit is not None and unit.open,
        rounding=rounding.rounding if rounding else None,
        rounding_open=rounding is not None and not rounding.rounding,
        values={each.value: each.target for each in values if each.target},
        left_out=tuple(each.value for each in values if not each.target and not each.open),
        open=tuple(each.value for each in values if each.open),
    )
