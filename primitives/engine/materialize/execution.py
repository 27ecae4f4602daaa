"""One pass of a spec over its sources, and all that is learnt on the way."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.combine.stack import Stack
from harmolog.primitives.engine.materialize.faults import Faults
from harmolog.primitives.engine.materialize.filling import Filler
from harmolog.primitives.engine.materialize.layout import Layout
from harmolog.primitives.engine.materialize.reports import StepReport
from harmolog.primitives.engine.materialize.shaping import Shaper
from harmolog.primitives.engine.spec.sentences import quoted
from harmolog.primitives.engine.spec.spec import Spec
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables.write import CODED_TEXT
from harmolog.primitives.wording import counted


class Execution:
    def __init__(self, spec: Spec, *, partial: bool) -> None:
        self.spec, self.layout, self.faults = spec, Layout(spec), Faults(partial)
        self.shaper = Shaper(self.layout.table_steps, self.faults)
        self.filler = Filler(self.layout, self.faults)
        self.schema = pa.schema([(name, CODED_TEXT) for name in self.layout.columns])
        self.rows = 0
        self._identifiers: dict[str, dict[str, list[pa.Array]]] = defaultdict(lambda: defaultdict(list))

    def check_columns(self, dataset: str, columns: Sequence[str], place: str) -> list[str]:
        """Those of a source's columns that the spec reads. Each that it lacks is a fault."""
        needed, present = self.layout.shape.needed_of(dataset), set(columns)
        missing = [column for column in needed if column not in present]
        if len(missing) == len(needed) > 1:
            self.faults.missing.append(
                f"{place} has none of the spec's columns for {dataset}, which are {quoted(needed, 100)}. "
                f"It has {quoted(columns)}."
            )
        else:
            strangers = self.strangers(dataset, columns)
            self.faults.missing += [str(UnknownName("column", name, strangers, place=place)) for name in missing]
        return [column for column in needed if column in present]

    def strangers(self, dataset: str, columns: Sequence[str]) -> list[str]:
        """Those of a source's columns that the spec does not mention."""
        mentioned = (*self.layout.shape.needed, *self.spec.left_out, *self.spec.open)
        known = {name.column for name in mentioned if name.dataset == dataset}
        return [column for column in columns if column not in known]

    def stacks_of(self, tables: Mapping[str, pa.Table]) -> Iterator[Stack]:
        """The output's stacks, from whole tables."""
        stacks = []
        for dataset in self.layout.datasets:
            if dataset not in tables:
                raise InputError(f"The spec needs a table for dataset {dataset!r}, and got {quoted(tables) or 'none'}.")
            columns = self.check_columns(dataset, tables[dataset].column_names, f"dataset {dataset!r}")
            stacks.append(Stack.of(dataset, tables[dataset].select(columns)))
        return self.shaped(stacks)

    def shaped(self, stacks: list[Stack]) -> Iterator[Stack]:
        return map(self.filler.without_repeats, self.shaper.run(stacks))

    def cells(self, stack: Stack) -> pa.RecordBatch:
        """The output's rows, with each column as its distinct texts and a position among them for each row."""
        batch = pa.RecordBatch.from_arrays(self.filler.columns(stack), schema=self.schema)
        self.rows += stack.rows
        for name, attribute in self.layout.attributes.items():
            if attribute.identifier and self.layout.dataset_column:
                self._identifiers[name][stack.datasets[0]].append(batch[name].dictionary_decode().unique())
        return batch

    def reports(self) -> list[StepReport]:
        tallies = self.shaper.tallies | self.filler.tallies
        return [tallies[index].report(index, self.spec.steps[index]) for index in sorted(tallies)]

    def notes(self) -> list[str]:
        return [*self.faults.notes(), *self._lacks(), *self._overlaps()]

    def _lacks(self) -> Iterator[str]:
        for stack in self.layout.shape.stacks:
            lacking = [name for name in self.layout.attributes if name not in self.layout.fills[stack[0]]]
            if lacking:
                yield f"{' joined with '.join(stack)} lacks {', '.join(lacking)}: those cells are empty."

    def _overlaps(self) -> Iterator[str]:
        for attribute, stacks in self._identifiers.items():
            distinct = {dataset: pa.chunked_array(parts).unique() for dataset, parts in stacks.items()}
            for a, b in combinations(distinct, 2):
                shared = pc.and_(pc.is_in(distinct[a], distinct[b]), pc.not_equal(distinct[a], "")).true_count
                if shared:
                    yield f"Identifiers overlap: {a} and {b} share {counted(shared, 'value')} of {attribute}."
