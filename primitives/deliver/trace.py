"""Lineage of a table's cell: that of the flat cells which it was made of."""

from collections.abc import Callable, Sequence

from harmolog.primitives.engine.cells import State, Trace
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.standards.tables import TableColumn, made_of


def trace_cell(
    spec: Spec, column: TableColumn, text: str, flat_rows: Sequence[int], flat_cell: Callable[[int, str], Trace]
) -> Trace:
    """`flat_cell(row, attribute)` traces a cell of the flat table. Rows count from 0."""
    attributes = [attribute for attribute in made_of(column, spec.tables) if attribute in spec.standard.by_name]
    parts = [flat_cell(at, attribute) for at in flat_rows for attribute in attributes]
    if text and column.pick != "first":
        parts = [part for part in parts if text in part.result] or parts
    defaulted = text and not any(part.result for part in parts)
    steps = [index for index, step in spec.defaults.items() if defaulted and step.attribute in column.attributes]
    state = State.FILLED if text else max((part.state for part in parts), default=State.EMPTY)
    return Trace.of(text, state, parts, steps)
