"""An attribute that is computed from harmonized values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.cells import Cells, Fill, Row, State, Trace
from harmolog.primitives.engine.conversion import check_cell, convert
from harmolog.primitives.engine.expressions.functions import check_expression
from harmolog.primitives.engine.expressions.syntax import expression_text
from harmolog.primitives.engine.expressions.tree import Expression
from harmolog.primitives.engine.findings import Doubt, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.rows import NO_ROW, Mask, Stack
from harmolog.primitives.engine.steps.harmonized import Inputs, cells_of, inputs_of, results
from harmolog.primitives.engine.steps.step import Context, Stage, Step
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import text_array


class Formula(Step):
    """Computes an attribute from attributes, in their own units. A result that it does not permit is an open cell."""

    step: Literal["formula"] = "formula"
    attribute: str
    expression: Expression
    action: Literal["fill", "replace"] = "fill"
    """Whether it fills only the cells that are empty, or replaces them all."""

    stage = Stage.FORMULAS

    def sentence(self) -> str:
        where = ", where it is empty" * (self.action == "fill")
        return f"Compute {self.attribute} as {expression_text(self.expression)}{where}."

    def fills(self) -> list[str]:
        return [self.attribute]

    def feeds(self, layout: Layout) -> list[str]:
        return self.fills()

    def doubts(self, layout: Layout) -> list[Doubt]:
        name = self.attribute
        says = f"The formula for {name} cannot be computed, lacks an attribute, or gives what {name} does not permit."
        return [Doubt(f"formula gives {name}", says, (name,))]

    def plan(self, index: int, layout: Layout) -> None:
        check_expression(self.expression)
        layout.check()
        attribute, layout.found[index] = layout.attribute(self.attribute), {}
        for first, *_ in layout.stacks:
            own, inputs = layout.fill([first], self.attribute), inputs_of(self.expression, first, layout)
            layout.found[index][first, self.attribute] = computed = _Computed(index, self, attribute, own, inputs)
            layout.fills[first, self.attribute] = [computed]

    def run(self, stacks: list[Stack], context: Context) -> list[Stack]:
        [doubt], marked = self.doubts(context.layout), []
        for stack in stacks if doubt.name in context.layout.watched else ():
            fill = context.layout.found[context.index][stack.datasets[0], self.attribute]
            assert isinstance(fill, _Computed)
            failed = fill.outcome(fill.before(stack, None, None), cells_of(fill.inputs, stack))[1]
            marked.append(stack.marking(doubt.name, context.index, np.where(failed, 0, NO_ROW).astype(np.int32)))
        return marked or stacks


@dataclass
class _Computed:
    """The `Fill` of a formula."""

    index: int
    step: Formula
    attribute: Attribute
    own: Fill | None
    inputs: Inputs

    def __post_init__(self) -> None:
        fills = filter(None, [self.own, *self.inputs.values()])
        self.columns = list(dict.fromkeys(name for fill in fills for name in fill.columns))

    def before(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        return self.own.cells(stack, rows, tallies) if self.own else Cells.all(stack.rows)

    def outcome(self, own: Cells, inputs: Mapping[str, Cells]) -> tuple[Cells, Mask]:
        """The cells, and the rows in which it fails."""
        found = results(self.step.expression, inputs, len(own.codes))
        texts = [self._written(text) for text in found.texts]
        states = [State.OPEN if text is None else State.FILLED if text else State.EMPTY for text in texts]
        used = (own.states[own.codes] < State.FILLED) | (self.step.action == "replace")
        codes = np.where(found.waiting, len(texts), found.codes) + len(own.texts)
        cells = Cells(
            np.where(used, codes, own.codes).astype(np.int32),
            pa.concat_arrays([own.texts, text_array(text or "" for text in [*texts, None])]),
            np.append(own.states, [*states, State.OPEN]),
            own.tried,
        )
        return cells, used & ~found.waiting & np.array([text is None for text in texts], np.bool_)[found.codes]

    def _written(self, text: str | None) -> str | None:
        return text if not text or not check_cell(text, self.attribute) else convert(text, self.attribute, None).text

    def cells(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        return self.outcome(self.before(stack, rows, tallies), cells_of(self.inputs, stack))[0]

    def trace(self, row: Row) -> Trace:
        own = self.own.trace(row) if self.own else Trace()
        if self.step.action == "fill" and Cells.traced([own]).only()[1] >= State.FILLED:
            return own
        inputs = {name: fill.trace(row) if fill else Trace() for name, fill in self.inputs.items()}
        cells, _ = self.outcome(Cells.traced([own]), {name: Cells.traced([cell]) for name, cell in inputs.items()})
        return Trace.of(*cells.only(), [own, *inputs.values()], [self.index])
