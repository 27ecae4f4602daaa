"""The sources as the table steps leave them, which is how they are matched."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from harmolog.primitives.engine.findings import StepReport
from harmolog.primitives.engine.local.shaping import Shaping
from harmolog.primitives.engine.rows import Stack
from harmolog.primitives.engine.steps.step import Step, lay_out
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables.parts import LongTable, any_long, coded, parts_of
from harmolog.primitives.tables.spill import Spool


@dataclass(frozen=True)
class Prepared:
    tables: dict[str, pa.Table]
    """Each dataset's own and derived columns. The tables of one stack match row for row."""
    stacks: list[list[str]]
    """The datasets that are joined together, leftmost first."""
    reports: list[StepReport]


def prepare(steps: Sequence[Step], tables: Mapping[str, pa.Table]) -> Prepared:
    if not steps:
        return Prepared(dict(tables), [[dataset] for dataset in tables], [])
    run = Shaping(steps, lay_out(steps, list(tables), {}))
    # A row that a filter nearly matches may yet reach the output, so its values are matched too.
    run.layout.watched.update(doubt.name for step in steps for doubt in step.doubts(run.layout))
    for dataset, cells in tables.items():
        known = cells.column_names
        if lacking := [column for column in run.layout.needed(dataset) if column not in known]:
            raise UnknownName("column", lacking[0], known, place=f"dataset {dataset!r}")
        if taken := [name.column for name in run.layout.made if name.dataset == dataset and name.column in known]:
            raise InputError(f"{dataset} already has a column {taken[0]!r}. Give the new one another name.")
    sources = {dataset: parts_of(cells) for dataset, cells in tables.items()}
    if any_long(tables):
        shaped = _shaped_aside(run.in_batches(sources))
    else:
        shaped = {dataset: stack.table(dataset) for stack in run.at_once(sources) for dataset in stack.datasets}
    if run.findings.refused:
        raise InputError("\n".join(run.findings.faults()))
    return Prepared({dataset: shaped[dataset] for dataset in tables}, run.layout.stacks, run.reports())


def _shaped_aside(stacks: Iterator[Stack]) -> dict[str, LongTable]:
    spools: dict[str, Spool] = defaultdict(Spool)
    for stack in stacks:
        for dataset in stack.datasets:
            spools[dataset].add(next(coded([stack.table(dataset)])))
    return {dataset: spool.table() for dataset, spool in spools.items()}
