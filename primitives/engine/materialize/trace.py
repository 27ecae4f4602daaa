"""Cell lineage, computed from the spec and a row's origin: backward from an output cell, forward from a source."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.combine.combinations import as_mask
from harmolog.primitives.engine.combine.join import carried_keys
from harmolog.primitives.engine.combine.unpivot import unpivot_origin
from harmolog.primitives.engine.materialize.execution import Execution
from harmolog.primitives.engine.materialize.layout import Fill, Layout
from harmolog.primitives.engine.materialize.mapping import Mapper, State
from harmolog.primitives.engine.materialize.origins import rows_from
from harmolog.primitives.engine.spec.expressions import columns_in
from harmolog.primitives.engine.spec.spec import Spec
from harmolog.primitives.engine.spec.steps import (
    ColumnName,
    Derive,
    Join,
    TableStep,
    Unpivot,
    columns_made,
    columns_read,
)
from harmolog.primitives.engine.transforms.evaluation import Cases, evaluate
from harmolog.primitives.errors import InputError, UnknownName

__all__ = ["SourceCell", "Trace", "attributes_fed", "rows_from", "rows_with", "trace"]

Fetch = Callable[[str, int], Mapping[str, str]]


@dataclass(frozen=True)
class SourceCell:
    dataset: str
    row: int
    """Among the data rows, from 0."""
    column: str
    value: str


@dataclass(frozen=True)
class Trace:
    sources: list[SourceCell]
    steps: list[int]
    """The index of each step that bore on the cell or on its row, in the spec's order."""
    mapped: list[tuple[int, str]]
    """Each map step that was tried, and the text that it saw."""
    result: str


@dataclass(frozen=True)
class _Cell:
    text: str | None
    """None where the source lacks the column, which only a partial output allows."""
    sources: tuple[SourceCell, ...] = ()
    steps: frozenset[int] = frozenset()


def trace(spec: Spec, origin: pa.Table, attribute: str, fetch: Fetch) -> Trace:
    """Recomputes one output cell. `origin` is its row of the origins, and `fetch(dataset, row)` gives a source row."""
    layout = Layout(spec)
    if attribute not in layout.columns:
        raise UnknownName("column", attribute, layout.columns, place="the output")
    row = _Row(layout, origin, fetch)
    if attribute == layout.dataset_column:
        return Trace([], sorted(row.steps), [], row.stack[0])
    fill = layout.fills[row.stack[0]].get(attribute, Fill({}))
    tried, result = _try_in_order(fill, row)
    steps = row.steps.union(tried, *(cell.steps for cell in tried.values()))
    if fill.coalesce is not None:
        steps.add(fill.coalesce)
    mapped = [(index, cell.text or "") for index, cell in tried.items()]
    return Trace(list(_sources(tried.values())), sorted(steps), mapped, result)


def rows_with(spec: Spec, tables: Mapping[str, pa.Table], step_index: int, value: str) -> list[int]:
    """The output rows whose cell a map step governs with this source text; with "", all that it converts or copies."""
    execution = Execution(spec, partial=True)
    mapper, offset = execution.filler.mappers[step_index], 0
    for stack in execution.stacks_of(tables):
        tried = execution.filler.fill(mapper.step.attribute, stack).tried
        if step_index in tried:
            mapped, rows = tried[step_index]
            among = as_mask(pc.is_in(mapped.values, pa.array([value] if value else ["", *mapper.listed])))
            governed = (among if value else ~among)[mapped.codes]
            return [offset + row for row in np.flatnonzero(governed if rows is None else governed & rows).tolist()]
        offset += stack.rows
    return []


def attributes_fed(spec: Spec, dataset: str, column: str) -> list[str]:
    """The attributes whose cells are made from this column, directly or through derived ones, in the output's order."""
    layout, reached = Layout(spec), {ColumnName(dataset=dataset, column=column)}
    for step in layout.table_steps.values():
        if isinstance(step, Join):
            reached |= {own for own, other in carried_keys(step).items() if other in reached}
        elif reached.intersection(columns_read(step)):
            reached.update(columns_made(step)[-1:])
    maps = [step for fills in layout.fills.values() for fill in fills.values() for step in fill.maps.values()]
    fed = {step.attribute for step in maps if reached.intersection(columns_read(step))}
    return [name for name in layout.attributes if name in fed]


class _Row:
    """One output row's cells after the table steps."""

    def __init__(self, layout: Layout, origin: pa.Table, fetch: Fetch) -> None:
        if origin.num_rows != 1:
            raise InputError(f"A trace takes the origin of one output row, and got {origin.num_rows}.")
        self.layout, [self.origin] = layout, origin.to_pylist()
        self.rows = {dataset: self.origin[dataset][0] for dataset in layout.datasets if self.origin[dataset]}
        self.raw = {dataset: fetch(dataset, row) for dataset, row in self.rows.items()}
        self.stack = layout.shape.stack_of(next(iter(self.rows)))
        self.made: dict[ColumnName, _Cell] = {}
        self.steps = {index for index, step in layout.keep_firsts.items() if step.dataset in self.rows}
        # The datasets that have a part in this row by now. A step does nothing for one that a join finds no row of.
        present = set(self.rows)
        joined = {dataset: {dataset} for dataset in layout.datasets}
        for index, step in layout.table_steps.items():
            if isinstance(step, Join):
                self._carry_keys(step, {side for side in (step.dataset, step.right) if joined[side] & present})
                together = joined[step.dataset] | joined[step.right]
                joined.update(dict.fromkeys(together, together))
            if step.dataset in self.stack:
                self._apply(index, step, reaches_row=bool(joined[step.dataset] & present))

    def cell(self, name: ColumnName) -> _Cell:
        if name in self.made:
            return self.made[name]
        if name.dataset not in self.rows:
            return _Cell("")
        value = self.raw[name.dataset].get(name.column)
        if value is None:
            return _Cell(None)
        return _Cell(value, (SourceCell(name.dataset, self.rows[name.dataset], name.column, value),))

    def _carry_keys(self, step: Join, present: set[str]) -> None:
        keys = carried_keys(step).items()
        self.made |= {own: self.cell(other) for own, other in keys if present == {other.dataset}}

    def _apply(self, index: int, step: TableStep, *, reaches_row: bool) -> None:
        if not isinstance(step, Derive):
            self.steps.add(index)
        if not reaches_row:
            self.made.update(dict.fromkeys(columns_made(step), _Cell("")))
        elif isinstance(step, Derive):
            self.made[columns_made(step)[0]] = self._derived(index, step)
        elif isinstance(step, Unpivot):
            wide = columns_read(step)[self.origin[unpivot_origin(index)]]
            cell, (name, value) = self.cell(wide), columns_made(step)
            self.made |= {name: _Cell(wide.column, cell.sources), value: cell}

    def _derived(self, index: int, step: Derive) -> _Cell:
        cells = dict(zip(columns_in(step.expression), map(self.cell, columns_read(step)), strict=True))
        steps = frozenset({index}).union(*(cell.steps for cell in cells.values()))
        if any(cell.text is None for cell in cells.values()):
            return _Cell(None, _sources(cells.values()), steps)
        [result] = evaluate(step.expression, Cases(1, {node: [cell.text or ""] for node, cell in cells.items()}))
        return _Cell(result if isinstance(result, str) else "", _sources(cells.values()), steps)


def _try_in_order(fill: Fill, row: _Row) -> tuple[dict[int, _Cell], str]:
    tried = {}
    for index, step in fill.maps.items():
        cell = tried[index] = row.cell(columns_read(step)[0])
        outcome = Mapper(step, row.layout.attributes[step.attribute]).outcome(cell.text or "")
        if not fill.open and (cell.text is None or outcome.state >= State.FILLED):
            return tried, outcome.text
    return tried, ""


def _sources(cells: Iterable[_Cell]) -> tuple[SourceCell, ...]:
    return tuple(dict.fromkeys(source for cell in cells for source in cell.sources))
