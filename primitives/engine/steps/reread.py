"""Reading a column's doubtful cells in the way that a person chose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.cells import Row, State, Trace
from harmolog.primitives.engine.findings import StepReport
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import Stack, encode
from harmolog.primitives.engine.steps.step import Context, RowStep, Stage
from harmolog.primitives.tables.buffers import text_array
from harmolog.primitives.tables.doubts import IN_DOUBT, without_points
from harmolog.primitives.tables.table import DoubtKind


class Reread(RowStep):
    """Replaces a source column's doubtful cells, before any other step sees them."""

    step: Literal["reread"] = "reread"
    column: str
    doubt: DoubtKind
    """What the file left open."""
    texts: dict[str, str] = {}
    """Each doubtful text and its reading. Points between thousands need no list, as they are all left off."""
    open: bool = False
    """Whether the reading awaits an answer, which leaves the doubtful cells empty."""

    stage = Stage.CELLS
    changes_rows = False

    def sentence(self) -> str:
        how = "leave them empty until it is settled how to read them" if self.open else "read them as chosen"
        return f"Where the file leaves the {self.doubt} of {self.column!r} of {self.dataset} in doubt, {how}."

    def reads(self) -> list[ColumnName]:
        return [ColumnName(dataset=self.dataset, column=self.column)]

    def questions(self) -> list[str]:
        return [f"how to read {self.column!r}"] if self.open else []

    def feeds(self, layout: Layout) -> list[str]:
        return layout.attributes_fed(self.reads())

    def plan(self, index: int, layout: Layout) -> None:
        super().plan(index, layout)
        layout.made_from[index] = {self.reads()[0]: self.reads()}

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        [stack], [name] = stacks, self.reads()
        codes, values = encode(stack.columns[name].cast(pa.string()))
        read = self._read(values.to_pylist())
        if None in read:
            settled = f"The spec settles the {self.doubt} of {self.column!r} for another file's cells."
            context.tally.refusal = f"{settled} Start a run on this one."
        return stack.adding(name, text_array(text or "" for text in read).take(codes))

    def without(self, name: ColumnName, stacks: list[Stack], context: Context) -> Stack:
        return stacks[0]

    def effect(self, report: StepReport) -> str:
        return "Its other cells stay as they are"

    def trace(self, index: int, name: ColumnName, row: Row) -> Trace:
        cell = row.cell(name, index)
        [text] = self._read([cell.result])
        if text == cell.result:
            return cell
        return replace(Trace.of(text or "", cell.state, [cell], [index]), state=State.FILLED if text else State.OPEN)

    def _read(self, texts: Sequence[str]) -> list[str | None]:
        """None for a doubtful text that nobody has seen."""
        doubtful = pc.match_substring_regex(text_array(texts), IN_DOUBT[self.doubt]).to_pylist()
        settle = (lambda _: "") if self.open else without_points if self.doubt == "decimal" else self.texts.get
        return [
            settle(text) if in_doubt or text in self.texts else text
            for text, in_doubt in zip(texts, doubtful, strict=True)
        ]
