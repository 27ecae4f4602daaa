"""Backward from an output to source cells and decisions, through any earlier outputs that fed its run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.errors import Erased
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.history import successors
from harmolog.primitives.engine.cells import SourceCell, Trace
from harmolog.primitives.engine.trace import attributes_fed
from harmolog.server.audit.earlier_outputs import earlier_output, output_rows
from harmolog.server.audit.occurrences import Occurrences, find_value
from harmolog.server.door.operation import Result
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.story import Step, story


class Source(Result):
    dataset: str
    row: int
    """Counts the dataset's data rows from 1."""
    column: str
    value: str
    run: str
    """The run that read the cell: the one asked about, or an earlier one whose output fed it."""


@dataclass
class Trail:
    work: Work
    sources: list[Source] = field(default_factory=list)
    applied: dict[str, list[str]] = field(default_factory=dict)
    """By an output's id, the decisions of its own that bear on what is explained."""
    entities: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def steps(self) -> list[Step]:
        return story(self.work.connection, self.entities, self.applied)

    def successors(self, ids: Sequence[str]) -> dict[str, list[Decision]]:
        return successors(self.work.connection, ids)

    def find_value(self, stored: StoredOutput, column: str, attribute: str, typed: str) -> Occurrences:
        return find_value(stored, column, attribute, typed)

    def apply(self, stored: StoredOutput, decision_ids: Iterable[str]) -> None:
        self.applied[stored.node.id] = list(dict.fromkeys([*self.applied.get(stored.node.id, ()), *decision_ids]))

    def follow_cells(self, stored: StoredOutput, traces: Sequence[Trace]) -> None:
        cells = list(dict.fromkeys(cell for found in traces for cell in found.sources))
        self.apply(stored, stored.decisions_behind(traces))
        self.sources += [
            Source(dataset=cell.dataset, row=cell.row + 1, column=cell.column, value=cell.value, run=stored.run.id)
            for cell in cells
        ]
        for dataset, earlier in self._earlier(stored, {cell.dataset for cell in cells}):
            self._follow_back(earlier, dataset, [cell for cell in cells if cell.dataset == dataset.name])

    def follow_columns(self, stored: StoredOutput, attributes: Sequence[str], column: str | None = None) -> None:
        """The decisions on whole columns: those that fill the attributes, and any on a source column."""
        feeds = partial(_feeds, stored, attributes=attributes)
        decisions = [decision for decision in stored.on_columns if decision.bears_on(attributes, column, feeds)]
        self.apply(stored, [decision.id for decision in decisions])
        for dataset, earlier in self._earlier(stored, {decision.dataset for decision in decisions}):
            if read := [name for name in dataset.columns if _feeds(stored, dataset.name, name, attributes)]:
                self.follow_columns(earlier, read)

    def _earlier(self, stored: StoredOutput, names: set[str]) -> Iterator[tuple[Dataset, StoredOutput]]:
        for dataset in [dataset for dataset in stored.datasets.values() if dataset.name in names]:
            self.entities.append(dataset.id)
            if earlier := earlier_output(self.work, dataset):
                self.entities.append(earlier.export_id)
                self.apply(earlier.stored, [])
                yield dataset, earlier.stored

    def _follow_back(self, earlier: StoredOutput, dataset: Dataset, cells: Sequence[SourceCell]) -> None:
        came_from = f"Dataset {dataset.name} is an output of run {earlier.run.id}"
        try:
            rows = output_rows(earlier, dataset)
            traces = [earlier.trace(rows[cell.row], cell.column) for cell in cells] if rows else []
        except Erased:
            self.notes.append(f"{came_from}, whose contents were erased.")
            self.follow_columns(earlier, list({cell.column for cell in cells}))
            return
        # An export for a spreadsheet puts an apostrophe before what looks like a formula.
        if traces and all(c.value in (t.result, f"'{t.result}") for c, t in zip(cells, traces, strict=True)):
            self.follow_cells(earlier, traces)
        else:
            self.notes.append(f"{came_from}, but was not read as it was written, so its cells cannot be followed.")


def columns_fed(stored: StoredOutput, dataset: str, column: str) -> list[str]:
    """The output columns that a source column feeds. After an erasure only the direct ones are known."""
    if not stored.erased:
        return attributes_fed(stored.spec, dataset, column)
    own = (d for d in stored.decisions if d.maps and (d.dataset, d.column) == (dataset, column))
    return [decision.attribute for decision in own if decision.attribute]


def _feeds(stored: StoredOutput, dataset: str, column: str, attributes: Sequence[str]) -> bool:
    return not set(attributes).isdisjoint(columns_fed(stored, dataset, column))
