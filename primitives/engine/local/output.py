"""Making a spec's output of tables that are at hand, with the origins of its rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.findings import StepReport
from harmolog.primitives.engine.local.checking import Finding
from harmolog.primitives.engine.local.execution import Made, execute, sources_of
from harmolog.primitives.engine.rows import Indices, Mask, Stack, origins_of
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.tables.parts import LongTable, any_long, parts_of, whole
from harmolog.primitives.tables.spill import Spool


@dataclass(frozen=True)
class Output:
    coded: pa.Table | LongTable
    """Each column as its distinct texts and a position among them for each row, which is faster to write and store."""
    origins: pa.Table | LongTable
    """Row for row with `cells`. The column named after a dataset lists that row's source rows in it, from 0."""
    usage: dict[int, dict[str, int]]
    """By a map step's index, the output cells that each listed value governs; under "", all the others."""
    governed: list[int]
    """For each step, how many cells it bore on. One that changes the rows bears on them all."""
    open_cells: int
    """Cells left empty for want of an answer."""
    waiting: dict[str, int]
    """Those cells, by attribute."""
    reports: list[StepReport]
    notes: list[str]
    checks: list[Finding]
    questions: list[str]
    """The spec's own, and the checks that failed."""

    @cached_property
    def cells(self) -> pa.Table:
        return whole(parts_of(self.coded))


def materialize(spec: Spec, tables: Mapping[str, pa.Table | LongTable], *, partial: bool = False) -> Output:
    """Refuses tables that the spec does not fit, listing every fault. `partial` leaves such cells empty instead."""
    keep = _set_aside if any_long(tables) else _held
    datasets = [dataset.name for dataset in spec.datasets]
    execution, (cells, origins) = execute(spec, sources_of(tables), lambda made: keep(datasets, made), partial=partial)
    return Output(
        coded=cells,
        origins=origins,
        usage={index: dict(tally.usage) for index, tally in enumerate(execution.findings.tallies) if tally.usage},
        governed=execution.governed(),
        open_cells=execution.open_cells,
        waiting=dict(execution.waiting),
        reports=execution.reports(),
        notes=execution.notes(),
        checks=execution.checking.findings(),
        questions=execution.questions(),
    )


def _held(datasets: Sequence[str], made: Iterator[Made]) -> tuple[pa.Table, pa.Table]:
    batches, stacks = zip(*made, strict=True)
    origins = origins_of(datasets, stacks)
    # A table of no columns keeps its count of rows only when it is cut from another.
    return pa.Table.from_batches(batches) if batches[0].num_columns else origins.select([]), origins


def _set_aside(datasets: Sequence[str], made: Iterator[Made]) -> tuple[LongTable, LongTable]:
    spools = Spool(), Spool()
    for each in made:
        for spool, part in zip(spools, _held(datasets, iter([each])), strict=True):
            spool.add(part)
    return spools[0].table(), spools[1].table()


def rows_with(spec: Spec, tables: Mapping[str, pa.Table], step_index: int, value: str) -> Indices:
    """The output rows whose cell a map step governs with this source text; with "", all that it converts or copies."""
    step, layout = spec.maps[step_index], spec.layout()

    def governed(stack: Stack) -> Mask:
        fill = layout.fill(stack.datasets, step.attribute)
        if step_index not in (tried := fill.cells(stack, None, None).tried if fill else {}):
            return np.zeros(stack.rows, np.bool_)
        rows, among = step.governs(stack, value, layout.attribute(step.attribute)), tried[step_index]
        return rows if among is None else rows & among

    def in_all(made: Iterator[Made]) -> Mask:
        return np.concatenate([governed(each.stack) for each in made])

    return np.flatnonzero(execute(spec, sources_of(tables), in_all, partial=True)[1])
