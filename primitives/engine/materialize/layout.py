"""Which steps fill which output column, worked out and checked from the spec alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from harmolog.primitives.engine.conversion import check_cell
from harmolog.primitives.engine.materialize.shape import Shape
from harmolog.primitives.engine.spec.sentences import quoted
from harmolog.primitives.engine.spec.spec import Spec
from harmolog.primitives.engine.spec.steps import Coalesce, KeepFirst, MapColumn, TableStep, columns_read
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.units.dates import canonical_order
from harmolog.primitives.units.units import convertible


@dataclass(frozen=True)
class Fill:
    """How one attribute is filled in one stack."""

    maps: dict[int, MapColumn]
    """By their index in the spec, in the order in which they are tried."""
    coalesce: int | None = None
    open: bool = False


class Layout:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.datasets = [dataset.name for dataset in spec.datasets]
        self.attributes = spec.standard.by_name
        _check_names("dataset", self.datasets)
        _check_names("attribute", [attribute.name for attribute in spec.standard.attributes])
        steps = dict(enumerate(spec.steps))
        self.table_steps = {index: step for index, step in steps.items() if isinstance(step, TableStep)}
        self.maps = {index: step for index, step in steps.items() if isinstance(step, MapColumn)}
        self.keep_firsts = {index: step for index, step in steps.items() if isinstance(step, KeepFirst)}
        self.shape = Shape.of(self.datasets, self.table_steps)
        self._check_steps()
        self.fills = {stack[0]: self._fills(stack) for stack in self.shape.stacks}
        """By each stack's leftmost dataset, then by attribute."""

    @property
    def dataset_column(self) -> str | None:
        """The name of the column that tells the stacks apart, where there are several."""
        name = "dataset"
        while name in self.attributes:
            name = f"source {name}"
        return name if len(self.shape.stacks) > 1 else None

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.dataset_column]), *self.attributes]

    def _check_steps(self) -> None:
        for step in self.spec.steps:
            if not isinstance(step, TableStep) and step.attribute not in self.attributes:
                raise InputError(f"A step of the spec fills {step.attribute!r}, which is not among its attributes.")
            if isinstance(step, KeepFirst):
                self.shape.stack_of(step.dataset)
        for step in self.maps.values():
            self.shape.read(step)
        faults = [fault for step in self.maps.values() for fault in _map_faults(step, self.attributes[step.attribute])]
        if faults:
            raise InputError("\n  ".join(["The spec would write what its standard does not allow:", *faults]))

    def _fills(self, stack: list[str]) -> dict[str, Fill]:
        maps: dict[str, dict[int, MapColumn]] = defaultdict(dict)
        for index, step in self.maps.items():
            if step.dataset in stack:
                maps[step.attribute][index] = step
        coalesces: dict[str, dict[int, Coalesce]] = defaultdict(dict)
        for index, other in enumerate(self.spec.steps):
            if isinstance(other, Coalesce) and (not other.columns or any(c.dataset in stack for c in other.columns)):
                coalesces[other.attribute][index] = other
        return {name: _fill(name, stack, maps[name], coalesces[name]) for name in self.attributes if name in maps}


def _fill(attribute: str, stack: list[str], maps: dict[int, MapColumn], coalesces: dict[int, Coalesce]) -> Fill:
    by_column = {columns_read(step)[0]: index for index, step in maps.items()}
    if not coalesces and len(maps) == 1:
        return Fill(maps)
    if len(coalesces) != 1 or len(by_column) < len(maps):
        raise InputError(
            f"Columns {quoted(step.column for step in maps.values())} of {' and '.join(stack)} fill {attribute!r}, "
            "and the spec does not say in one way which comes first. Choose one, or coalesce them in order."
        )
    [(index, coalesce)] = coalesces.items()
    if coalesce.open:
        return Fill(maps, index, open=True)
    listed = [name for name in coalesce.columns if name.dataset in stack]
    strangers = [name.column for name in listed if name not in by_column]
    if strangers:
        raise InputError(f"The spec coalesces {quoted(strangers)} into {attribute!r}, but does not map them to it.")
    return Fill({by_column[name]: maps[by_column[name]] for name in listed}, index)


def _check_names(what: str, names: list[str]) -> None:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"The spec has more than one {what} named {quoted(repeated)}.")
    if what == "dataset" and not names:
        raise InputError("The spec has no dataset.")


def _map_faults(step: MapColumn, attribute: Attribute) -> list[str]:
    where = f"{step.column!r} to {attribute.name}"
    whys = {target: check_cell(target, attribute) for target in dict.fromkeys(step.values.values())}
    faults = [f"{where}: {target!r} {why}." for target, why in whys.items() if why]
    listed = Counter([*step.values, *set(step.left_out), *set(step.open)])
    faults += [f"{where}: {value!r} is decided in two ways." for value, count in listed.items() if count > 1]
    if step.unit and attribute.type == "date":
        canonical_order(step.unit)
    elif step.unit and attribute.unit and not convertible(step.unit, attribute.unit):
        faults.append(f"{where}: {step.unit!r} cannot be converted to {attribute.unit!r}.")
    return faults
