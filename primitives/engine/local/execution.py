"""One pass of a spec over its sources, and the harmonized table that it makes of tables in memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.cells import Cells
from harmolog.primitives.engine.findings import Findings, StepReport
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.local.checking import Checking, Finding, Mapped
from harmolog.primitives.engine.rows import Stack, origins_of
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.engine.steps.step import Context, Step, in_order, lay_out
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables.write import CODED_TEXT
from harmolog.primitives.wording import counted, quoted


class _Pass:
    """Runs steps on whole tables, or on one batch after another, and sums what they find."""

    def __init__(self, steps: Sequence[Step], layout: Layout, *, partial: bool = False) -> None:
        self.steps, self.layout = steps, layout
        self.findings = Findings([step.tally() for step in steps], partial)

    def shaped(self, stacks: list[Stack]) -> list[Stack]:
        for index, step in in_order(self.steps):
            stacks = step.run(stacks, Context(index, self.layout, self.findings.tallies[index]))
        return stacks

    def reports(self) -> list[StepReport]:
        reports = (step.report(index, self.findings.tallies[index]) for index, step in enumerate(self.steps))
        return [report for report in reports if report]


class Execution(_Pass):
    def __init__(self, spec: Spec, *, partial: bool, streams: bool = False) -> None:
        super().__init__(spec.steps, spec.layout(), partial=partial)
        self.spec, self.schema = spec, pa.schema([(name, CODED_TEXT) for name in self.layout.columns])
        self.rows = self.open_cells = 0
        self.checking = Checking(spec.steps, self.layout, self.findings.tallies, streams)
        self._identifiers: dict[str, dict[str, list[pa.Array]]] = defaultdict(lambda: defaultdict(list))

    def check_columns(self, dataset: str, columns: Sequence[str], place: str) -> list[str]:
        """Those of a source's columns that the spec reads. Each that it lacks is a fault."""
        needed, present = self.layout.needed(dataset), set(columns)
        missing = [column for column in needed if column not in present]
        if len(missing) == len(needed) > 1:
            self.findings.missing.append(
                f"{place} has none of the spec's columns for {dataset}, which are {quoted(needed, 100)}. "
                f"It has {quoted(columns)}."
            )
        else:
            strangers = self.strangers(dataset, columns)
            self.findings.missing += [str(UnknownName("column", name, strangers, place=place)) for name in missing]
        return [column for column in needed if column in present]

    def strangers(self, dataset: str, columns: Sequence[str]) -> list[str]:
        """Those of a source's columns that the spec does not mention."""
        known = {name.column for name in (*self.spec.left_out, *self.spec.open) if name.dataset == dataset}
        known.update(self.layout.needed(dataset))
        return [column for column in columns if column not in known]

    def stacks_of(self, tables: Mapping[str, pa.Table]) -> list[Stack]:
        """The output's stacks, from whole tables."""
        stacks = []
        for dataset in self.layout.datasets:
            if dataset not in tables:
                raise InputError(f"The spec needs a table for dataset {dataset!r}, and got {quoted(tables) or 'none'}.")
            columns = self.check_columns(dataset, tables[dataset].column_names, f"dataset {dataset!r}")
            stacks.append(Stack.of(dataset, tables[dataset].select(columns)))
        return self.shaped(stacks)

    def checked(self, stacks: Sequence[Stack]) -> list[Mapped]:
        """The stacks' rows as the checks leave them, with their cells."""
        return self.checking.run([Mapped(stack, dict(self._cells(stack))) for stack in stacks])

    def _cells(self, stack: Stack) -> Iterator[tuple[str, Cells]]:
        for name in self.layout.attributes:
            fill = self.layout.fill(stack.datasets, name)
            yield name, fill.cells(stack, None, self.findings.tallies) if fill else Cells.all(stack.rows)

    def batch(self, mapped: Mapped) -> pa.RecordBatch:
        """The output's rows, with each column as its distinct texts and a position among them for each row."""
        stack = mapped.stack
        columns = [Cells.all(stack.rows, stack.datasets[0]).coded()] if self.layout.dataset_column else []
        for name, attribute in self.layout.attributes.items():
            cells = mapped.cells[name]
            columns.append(cells.coded())
            self.open_cells += cells.count_open()
            if attribute.identifier and len(self.layout.stacks) > 1:
                self._identifiers[name][stack.datasets[0]].append(columns[-1].dictionary_decode().unique())
        self.rows += stack.rows
        return pa.RecordBatch.from_arrays(columns, schema=self.schema)

    def finish(self) -> None:
        """Call after the last batch. Refuses data that the spec does not fit."""
        self.findings.refuse()
        self.checking.finish()

    def questions(self) -> list[str]:
        failed = [f"the check {found.name!r}" for found in self.checking.findings() if found.status == "open"]
        return [*self.spec.questions(), *failed]

    def governed(self) -> list[int]:
        """For each step, how many output cells it bore on."""
        used = {index: self.findings.tallies[index].usage.total() for index in self.spec.maps}
        filled: Counter[str] = Counter()
        for index, step in self.spec.maps.items():
            filled[step.attribute] += used[index]
        every = self.rows * len(self.schema)
        return [
            every if step.changes_rows else used.get(index, sum(filled[name] for name in step.feeds(self.layout)))
            for index, step in enumerate(self.steps)
        ]

    def notes(self) -> list[str]:
        return [*self.findings.notes(), *self._formulas(), *self._lacks(), *self._overlaps()]

    def _formulas(self) -> Iterator[str]:
        for index, step in self.spec.maps.items():
            if cells := self.findings.tallies[index].formulas:
                yield (
                    f"Column {step.column!r} of {step.dataset} has {counted(cells, 'cell')} that a spreadsheet would "
                    "run as a formula: left empty. Answer for each value in a run on this file."
                )

    def _lacks(self) -> Iterator[str]:
        for stack in self.layout.stacks:
            if lacking := [name for name in self.layout.attributes if not self.layout.fill(stack, name)]:
                yield f"{' joined with '.join(stack)} lacks {', '.join(lacking)}: those cells are empty."

    def _overlaps(self) -> Iterator[str]:
        for attribute, stacks in self._identifiers.items():
            distinct = {dataset: pa.chunked_array(parts).unique() for dataset, parts in stacks.items()}
            for a, b in combinations(distinct, 2):
                shared = pc.and_(pc.is_in(distinct[a], distinct[b]), pc.not_equal(distinct[a], "")).true_count
                if shared:
                    yield f"Identifiers overlap: {a} and {b} share {counted(shared, 'value')} of {attribute}."


@dataclass(frozen=True)
class Output:
    coded: pa.Table
    """Each column as its distinct texts and a position among them for each row, which is faster to write and store."""
    origins: pa.Table
    """Row for row with `cells`. The column named after a dataset lists that row's source rows in it, from 0."""
    usage: dict[int, dict[str, int]]
    """By a map step's index, the output cells that each listed value governs; under "", all the others."""
    governed: list[int]
    """For each step, how many cells it bore on. One that changes the rows bears on them all."""
    open_cells: int
    """Cells left empty for want of an answer."""
    reports: list[StepReport]
    notes: list[str]
    checks: list[Finding]
    questions: list[str]
    """The spec's own, and the checks that failed."""

    @cached_property
    def cells(self) -> pa.Table:
        names = self.coded.column_names
        return self.coded.cast(pa.schema([(name, pa.string()) for name in names])) if names else self.coded


def materialize(spec: Spec, tables: Mapping[str, pa.Table], *, partial: bool = False) -> Output:
    """Refuses tables that the spec does not fit, listing every fault. `partial` leaves such cells empty instead."""
    execution = Execution(spec, partial=partial)
    parts = execution.checked(execution.stacks_of(tables))
    batches = list(map(execution.batch, parts))
    execution.finish()
    origins = origins_of(execution.layout.datasets, [part.stack for part in parts])
    return Output(
        # A table of no columns keeps its count of rows only when it is cut from another.
        coded=pa.Table.from_batches(batches) if execution.schema.names else origins.select([]),
        origins=origins,
        usage={index: dict(tally.usage) for index, tally in enumerate(execution.findings.tallies) if tally.usage},
        governed=execution.governed(),
        open_cells=execution.open_cells,
        reports=execution.reports(),
        notes=execution.notes(),
        checks=execution.checking.findings(),
        questions=execution.questions(),
    )


def rows_with(spec: Spec, tables: Mapping[str, pa.Table], step_index: int, value: str) -> list[int]:
    """The output rows whose cell a map step governs with this source text; with "", all that it converts or copies."""
    execution, step, offset = Execution(spec, partial=True), spec.maps[step_index], 0
    stacks = execution.stacks_of(tables)
    if any(check.drop for check in spec.checks.values()):
        stacks = [part.stack for part in execution.checked(stacks)]
    for stack in stacks:
        fill = execution.layout.fill(stack.datasets, step.attribute)
        tried = fill.cells(stack, None, None).tried if fill else {}
        if step_index in tried:
            governed, rows = step.governs(stack, value), tried[step_index]
            return [offset + row for row in np.flatnonzero(governed if rows is None else governed & rows).tolist()]
        offset += stack.rows
    return []


@dataclass(frozen=True)
class Prepared:
    tables: dict[str, pa.Table]
    """Each dataset's own and derived columns. The tables of one stack match row for row."""
    stacks: list[list[str]]
    """The datasets that are joined together, leftmost first."""
    reports: list[StepReport]


def prepare(steps: Sequence[Step], tables: Mapping[str, pa.Table]) -> Prepared:
    """The sources as they stand after the table steps, which is how they are matched."""
    if not steps:
        return Prepared(dict(tables), [[dataset] for dataset in tables], [])
    run = _Pass(steps, lay_out(steps, list(tables), {}))
    # A row that a filter nearly matches may yet reach the output, so its values are matched too.
    run.layout.watched.update(doubt.name for step in steps for doubt in step.doubts(run.layout))
    for dataset, cells in tables.items():
        known = cells.column_names
        if lacking := [column for column in run.layout.needed(dataset) if column not in known]:
            raise UnknownName("column", lacking[0], known, place=f"dataset {dataset!r}")
        if taken := [name.column for name in run.layout.made if name.dataset == dataset and name.column in known]:
            raise InputError(f"{dataset} already has a column {taken[0]!r}. Give the new one another name.")
    stacks = run.shaped([Stack.of(dataset, cells) for dataset, cells in tables.items()])
    if run.findings.refused:
        raise InputError("\n".join(run.findings.faults()))
    shaped = {dataset: stack.table(dataset) for stack in stacks for dataset in stack.datasets}
    return Prepared({dataset: shaped[dataset] for dataset in tables}, run.layout.stacks, run.reports())
