"""What the steps share that hold an expression over attributes, and so follow the mapping."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.cells import Cells, Fill, State
from harmolog.primitives.engine.expressions.evaluation import Cases, evaluate
from harmolog.primitives.engine.expressions.tree import Column, Expression, columns_in
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.rows import Indices, Mask, Stack, combinations
from harmolog.primitives.tables.buffers import from_numpy

Inputs = Mapping[str, Fill | None]
"""By attribute. None for one that the stack lacks, whose cells are empty."""


@dataclass(frozen=True)
class Results:
    texts: list[str | None]
    """For each distinct combination of cells. None where it cannot be computed."""
    codes: Indices
    waiting: Mask
    """The rows that rest on an open cell."""


def inputs_of(expression: Expression, first: str, layout: Layout) -> Inputs:
    """In the stack that starts with this dataset. An attribute that the output lacks is not among them."""
    names = (column.column for column in columns_in(expression))
    return {name: layout.fill([first], name) for name in names if name in layout.attributes}


def cells_of(inputs: Inputs, stack: Stack) -> dict[str, Cells]:
    return {name: fill.cells(stack, None, None) if fill else Cells.all(stack.rows) for name, fill in inputs.items()}


def results(expression: Expression, cells: Mapping[str, Cells], rows: int) -> Results:
    if any(column.column not in cells for column in columns_in(expression)):
        return Results([None], np.zeros(rows, np.int32), np.zeros(rows, np.bool_))
    found = combinations([pa.chunked_array([from_numpy(each.codes)]) for each in cells.values()], rows)
    texts = {Column(column=name): each.at(found.first_rows()).to_pylist() for name, each in cells.items()}
    computed = [text if isinstance(text, str) else None for text in evaluate(expression, Cases(found.count, texts))]
    waiting = [each.states[each.codes] == State.OPEN for each in cells.values()]
    return Results(computed, found.codes, np.logical_or.reduce([np.zeros(rows, np.bool_), *waiting]))
