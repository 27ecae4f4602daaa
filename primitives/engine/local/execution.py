"""A spec's passes over its sources, a batch at a time, and the harmonized table that they make."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple, TypeVar

import pyarrow as pa

from harmolog.primitives.engine.cells import Cells
from harmolog.primitives.engine.local.checking import Again, Checking, Mapped
from harmolog.primitives.engine.local.shaping import Shaping
from harmolog.primitives.engine.rows import Stack
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables.counts import counts_of, shared
from harmolog.primitives.tables.parts import LongTable, parts_of, peek
from harmolog.primitives.tables.spill import Spool
from harmolog.primitives.tables.write import CODED_TEXT
from harmolog.primitives.wording import counted, quoted

T = TypeVar("T")


class Source(NamedTuple):
    place: str
    """What messages call it."""
    columns: Sequence[str]
    read: Callable[[Sequence[str]], Iterator[pa.Table]]


class Made(NamedTuple):
    """Some rows of an output."""

    cells: pa.RecordBatch
    stack: Stack


class Execution(Shaping):
    """One pass."""

    def __init__(self, spec: Spec, *, partial: bool) -> None:
        super().__init__(spec.steps, spec.layout(), partial=partial)
        self.spec, self.schema = spec, pa.schema([(name, CODED_TEXT) for name in self.layout.columns])
        self.rows = self.open_cells = 0
        self.waiting: Counter[str] = Counter()
        self.checking = Checking(spec.steps, self.layout, self.findings.tallies)
        self._identifiers: dict[str, dict[str, Spool]] = defaultdict(lambda: defaultdict(Spool))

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

    def mapped(self, sources: Mapping[str, Source], learnt: Again) -> Iterator[Mapped]:
        """The rows as the checks leave them, with their cells."""
        if lacking := [name for name in self.layout.datasets if name not in sources]:
            raise InputError(f"The spec needs a table for dataset {lacking[0]!r}, and got {quoted(sources) or 'none'}.")
        parts, short = {}, True
        for name in self.layout.datasets:
            source = sources[name]
            is_short, parts[name] = peek(source.read(self.check_columns(name, source.columns, source.place)))
            # Such tables are made of all rows at once anyway, and their checks set every row against others.
            short &= is_short or self.spec.sorts_rows
        if not short:
            self.checking.known = learnt.known
        if learnt.together:
            self.checking.assume(learnt.together)
        for stacks in [self.at_once(parts)] if short else ([stack] for stack in self.in_batches(parts)):
            yield from self.checking.run(list(map(self.with_cells, stacks)))

    def made(self, sources: Mapping[str, Source], learnt: Again) -> Iterator[Made]:
        """After a fault the reading goes on, so that the refusal, which comes last, lists them all."""
        for mapped in self.mapped(sources, learnt):
            batch = self.batch(mapped)
            if not self.findings.refused:
                yield Made(batch, mapped.stack)
        self.findings.refuse()
        self.checking.confirm()
        self.checking.finish()

    def with_cells(self, stack: Stack) -> Mapped:
        cells = {}
        for name in self.layout.attributes:
            fill = self.layout.fill(stack.datasets, name)
            cells[name] = fill.cells(stack, None, self.findings.tallies) if fill else Cells.all(stack.rows)
        return Mapped(stack, cells)

    def batch(self, mapped: Mapped) -> pa.RecordBatch:
        """The output's rows, with each column as its distinct texts and a position among them for each row."""
        stack = mapped.stack
        columns = [Cells.all(stack.rows, stack.datasets[0]).coded()] if self.layout.dataset_column else []
        for name, attribute in self.layout.attributes.items():
            cells = mapped.cells[name]
            columns.append(cells.coded())
            self.open_cells += (waiting := cells.count_open())
            self.waiting += Counter({name: waiting})
            if attribute.identifier and len(self.layout.stacks) > 1 and not self.spec.sorts_rows:
                self._identifiers[name][stack.datasets[0]].add(pa.table({name: columns[-1]}))
        self.rows += stack.rows
        return pa.RecordBatch.from_arrays(columns, schema=self.schema)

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
        # Files that go to different tables are meant to differ in their attributes, and to share identifiers.
        stacking = () if self.spec.sorts_rows else (*self._lacks(), *self.overlaps())
        return [*self.findings.notes(), *self._formulas(), *stacking]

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

    def overlaps(self) -> Iterator[str]:
        for attribute, stacks in self._identifiers.items():
            distinct = {dataset: counts_of(spool.table(), attribute) for dataset, spool in stacks.items()}
            for a, b in combinations(distinct, 2):
                if count := shared(distinct[a], distinct[b]):
                    yield overlap_note(attribute, a, b, count)


def overlap_note(attribute: str, a: str, b: str, values: int) -> str:
    return f"Identifiers overlap: {a} and {b} share {counted(values, 'value')} of {attribute}."


def execute(
    spec: Spec, sources: Mapping[str, Source], take: Callable[[Iterator[Made]], T], *, partial: bool = False
) -> tuple[Execution, T]:
    """Refuses sources that the spec does not fit. `take` must keep nothing if it is interrupted: it may start anew."""
    learnt = Again()
    while True:
        execution = Execution(spec, partial=partial)
        try:
            return execution, take(execution.made(sources, learnt))
        except Again as again:
            # Not the exception itself, whose frames hold the pass.
            learnt = Again(again.known, again.together)


def sources_of(tables: Mapping[str, pa.Table | LongTable]) -> dict[str, Source]:
    return {name: Source(f"dataset {name!r}", t.column_names, partial(parts_of, t)) for name, t in tables.items()}
