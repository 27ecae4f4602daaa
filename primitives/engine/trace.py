"""Cell lineage, computed from the spec and a row's origin: backward from an output cell, forward from a column."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from harmolog.primitives.engine.cells import SourceCell, State, Trace
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import MERGED
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.errors import UnknownName


class Tracer:
    """Recomputes single cells of an output. `fetch(dataset, row)` gives a source row."""

    def __init__(self, spec: Spec, fetch: Callable[[str, int], Mapping[str, str]]) -> None:
        self.steps, self.layout, self.fetch = spec.steps, spec.layout(), lru_cache(maxsize=64)(fetch)
        self._row_steps = {index: step for index, step in enumerate(spec.steps) if step.changes_rows}

    def trace(self, origin: Mapping[str, Any], attribute: str) -> Trace:
        """`origin` is the cell's row of the output's origins."""
        if attribute not in self.layout.columns:
            raise UnknownName("column", attribute, self.layout.columns, place="the output")
        row = _Row(self, origin)
        if fill := self.layout.fill(row.stack, attribute):
            cell = fill.trace(row)
        else:
            cell = Trace(row.stack[0], State.FILLED) if attribute == self.layout.dataset_column else Trace()
        for index, step in enumerate(self.steps):
            cell = step.revise(index, attribute, cell, row)
        return Trace.of(cell.result, cell.state, [cell], [i for i, s in self._row_steps.items() if s.bears_on(row)])


def attributes_fed(spec: Spec, dataset: str, column: str) -> list[str]:
    """The attributes whose cells are made from this column, directly or through derived ones, in the output's order."""
    return spec.layout().attributes_fed([ColumnName(dataset=dataset, column=column)])


class _Row:
    """Asks the step that last wrote to a column where its cell came from."""

    def __init__(self, tracer: Tracer, origin: Mapping[str, Any]) -> None:
        self.tracer, self.layout, self.origin = tracer, tracer.layout, origin
        self.stack: Sequence[str] = self.layout.stack_of(
            next(name for name in self.layout.datasets if origin.get(name))
        )
        self._traced: dict[tuple[int, ColumnName], Trace] = {}

    def has(self, dataset: str, before: int) -> bool:
        stack = next(stack for stack in self.layout.stacks_before[before] if dataset in stack)
        return any(self.origin[name] for name in stack)

    def members(self, origin: str) -> "list[_Row]":
        return [_Row(self.tracer, member) for member in self.origin[origin] or ()]

    def unmerged(self) -> "list[_Row]":
        merged = [member for name in self.origin if name.startswith(MERGED) for member in self.members(name)]
        return [row for member in merged for row in member.unmerged()] or [self]

    def cell(self, name: ColumnName, before: int | None = None) -> Trace:
        for index in reversed(self.layout.made_from):
            if (before is None or index < before) and self.tracer.steps[index].writes(index, name, self.layout):
                if (index, name) not in self._traced:
                    self._traced[index, name] = self.tracer.steps[index].trace(index, name, self)
                return self._traced[index, name]
        if not self.origin[name.dataset]:
            return Trace()
        row = self.origin[name.dataset][0]
        value = self.tracer.fetch(name.dataset, row).get(name.column)
        if value is None:
            return Trace(state=State.OPEN)
        return Trace(value, State.FILLED, [SourceCell(name.dataset, row, name.column, value)])
