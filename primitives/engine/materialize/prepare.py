"""The sources as they stand after the table steps, which is how they are matched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from harmolog.primitives.engine.combine.stack import Stack
from harmolog.primitives.engine.materialize.faults import Faults
from harmolog.primitives.engine.materialize.reports import StepReport
from harmolog.primitives.engine.materialize.shape import Shape
from harmolog.primitives.engine.materialize.shaping import Shaper
from harmolog.primitives.engine.spec.steps import TableStep
from harmolog.primitives.errors import InputError, UnknownName

__all__ = ["Prepared", "StepReport", "prepare"]


@dataclass(frozen=True)
class Prepared:
    tables: dict[str, pa.Table]
    """Each dataset's own and derived columns. The tables of one stack match row for row."""
    stacks: list[list[str]]
    """The datasets that are joined together, leftmost first."""
    reports: list[StepReport]


def prepare(steps: Sequence[TableStep], tables: Mapping[str, pa.Table]) -> Prepared:
    if not steps:
        return Prepared(dict(tables), [[dataset] for dataset in tables], [])
    numbered = dict(enumerate(steps))
    shape = Shape.of(tables, numbered)
    _check_names(shape, tables)
    shaper = Shaper(numbered, Faults())
    stacks = shaper.run([Stack.of(dataset, cells) for dataset, cells in tables.items()])
    if shaper.faults.refused:
        raise InputError("\n".join(shaper.faults.texts()))
    shaped = {dataset: stack.table(dataset) for stack in stacks for dataset in stack.datasets}
    reports = [shaper.tallies[index].report(index, step) for index, step in numbered.items()]
    return Prepared({dataset: shaped[dataset] for dataset in tables}, shape.stacks, reports)


def _check_names(shape: Shape, tables: Mapping[str, pa.Table]) -> None:
    known = {dataset: set(cells.column_names) for dataset, cells in tables.items()}
    for name in shape.needed:
        if name.column not in known[name.dataset]:
            raise UnknownName(
                "column", name.column, tables[name.dataset].column_names, place=f"dataset {name.dataset!r}"
            )
    for name in shape.made:
        if name.column in known[name.dataset]:
            raise InputError(f"{name.dataset} already has a column {name.column!r}. Give the new one another name.")
