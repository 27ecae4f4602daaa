"""A value for every row that has none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.cells import Cells, Fill, Row, State, Trace
from harmolog.primitives.engine.conversion import check_cell
from harmolog.primitives.engine.findings import Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import Mask, Stack
from harmolog.primitives.engine.steps.step import Stage, Step
from harmolog.primitives.tables.buffers import text_array


class Default(Step):
    """Fills an attribute's empty cells, other than those that await an answer."""

    step: Literal["default"] = "default"
    attribute: str
    text: str
    in_tables: bool = False
    """Whether it fills the spec's tables and not the flat one, where it would make rows, and rows that disagree."""

    stage = Stage.DEFAULTS

    def sentence(self) -> str:
        return f"Where {self.attribute} is empty, write {self.text!r}."

    def fills(self) -> list[str]:
        return [] if self.in_tables else [self.attribute]

    def feeds(self, layout: Layout) -> list[str]:
        return self.fills()

    def plan(self, index: int, layout: Layout) -> None:
        if self.in_tables:
            return
        if why := check_cell(self.text, layout.attribute(self.attribute)):
            layout.disallowed.append(f"The default of {self.attribute}: {self.text!r} {why}.")
        for stack in layout.stacks:
            own, fills = layout.fill(stack, self.attribute), layout.fills.setdefault((stack[0], self.attribute), [])
            fills[:1] = [_Defaulted(index, self.text, own, own.columns if own else [])]


def defaults_among(steps: Sequence[Step]) -> dict[int, Default]:
    return {index: step for index, step in enumerate(steps) if isinstance(step, Default)}


@dataclass
class _Defaulted:
    index: int
    text: str
    own: Fill | None
    columns: list[ColumnName]

    def cells(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        cells = self.own.cells(stack, rows, tallies) if self.own else Cells.all(stack.rows)
        lacking = (cells.states < State.FILLED)[cells.codes]
        if tallies:
            tallies[self.index].usage[""] += int(lacking.sum())
        texts = pa.concat_arrays([cells.texts, text_array([self.text])])
        codes = np.where(lacking, np.int32(len(cells.texts)), cells.codes)
        return replace(cells, codes=codes, texts=texts, states=np.append(cells.states, State.FILLED))

    def trace(self, row: Row) -> Trace:
        cell = self.own.trace(row) if self.own else Trace()
        return cell if cell.state >= State.FILLED else Trace.of(self.text, State.FILLED, [cell], [self.index])
