"""Hiding ages so high that they could identify a patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.cells import Cells, Fill, Row, State, Trace
from harmolog.primitives.engine.findings import Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName, Part
from harmolog.primitives.engine.rows import Mask, Stack
from harmolog.primitives.engine.sheet import numbers_in
from harmolog.primitives.engine.steps.step import Stage, Step
from harmolog.primitives.tables.buffers import text_array, to_numpy

_YEAR = 365.25
Numbers = npt.NDArray[np.float64]


class Capped(Part):
    """A source column's values that its map reports at the attribute's bound."""

    source: ColumnName
    values: tuple[str, ...]

    def among(self, cells: pa.ChunkedArray) -> Mask:
        return to_numpy(pc.is_in(cells, text_array(self.values)))


class LimitAges(Step):
    """No age or event lies past `days` of life. Events are shortened to that, and the row is flagged."""

    step: Literal["limit_ages"] = "limit_ages"
    days: int
    ages: dict[str, float]
    """The attributes that give the age on day 0, best first, each with the days in one of its units."""
    capped: tuple[Capped, ...] = ()
    events: tuple[str, ...] = ()
    """The attributes that count days from day 0."""
    birth_year: str | None = None
    years: tuple[str, ...] = ()
    """Calendar years of the patient's life, which tell an age together with the year of birth."""
    hidden: tuple[str, ...] = ()
    """The attributes that are left empty in a flagged row."""
    flag: str

    stage = Stage.LIMITS

    def sentence(self) -> str:
        return f"Shorten what lies past {self.days:,} days of life, and set {self.flag} in those rows."

    def fills(self) -> list[str]:
        return [self.flag]

    def feeds(self, layout: Layout) -> list[str]:
        return [*self.events, *self.hidden, self.flag]

    def plan(self, index: int, layout: Layout) -> None:
        read = [*self.ages, *self.events, *self.years, *filter(None, [self.birth_year])]
        for stack in layout.stacks:
            inputs = {name: fill for name in read if (fill := layout.fill(stack, name))}
            for name in self.feeds(layout):
                layout.attribute(name)
                own = layout.fills.get((stack[0], name), [])
                if inputs and len(own) <= 1 and (own or name == self.flag):
                    layout.fills[stack[0], name] = [_Limited(index, self, name, next(iter(own), None), inputs)]

    def outcome(self, name: str, numbers: Mapping[str, Numbers], capped: Mask) -> tuple[Mask, npt.NDArray[np.str_]]:
        """The rows in which an attribute's cell is replaced, and for each of those the text that replaces it."""
        unknown = np.full(len(capped), np.nan)
        age = unknown
        for each, days in self.ages.items():
            age = np.where(np.isnan(age), np.floor(numbers.get(each, unknown) * days), age)
        left = np.where(capped, 0, np.maximum(self.days - age, 0))
        if name in self.events:
            past = numbers[name] > left
            return past, left[past].astype(np.int64).astype(np.str_)
        born = numbers.get(self.birth_year or "", unknown)
        late = [numbers[event] > left for event in self.events if event in numbers]
        late += [numbers[year] - born > np.ceil(self.days / _YEAR) for year in self.years if year in numbers]
        past = np.logical_or.reduce([capped, *late])
        return past, np.full(np.count_nonzero(past), "true" if name == self.flag else "")


@dataclass
class _Limited:
    """The `Fill` of an attribute that the limit may change. A flag that no column fills is otherwise false."""

    index: int
    step: LimitAges
    name: str
    own: Fill | None
    inputs: dict[str, Fill]

    def __post_init__(self) -> None:
        fills = [*filter(None, [self.own]), *self.inputs.values()]
        self.columns = list(dict.fromkeys(name for fill in fills for name in fill.columns))

    def cells(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        own = self.own.cells(stack, rows, tallies) if self.own else Cells.all(stack.rows, "false", State.FILLED)
        inputs = {name: fill.cells(stack, None, None) for name, fill in self.inputs.items()}
        numbers = {name: numbers_in(cells.texts).take(cells.codes) for name, cells in inputs.items()}
        capped = np.zeros(stack.rows, np.bool_)
        for each in self.step.capped:
            capped |= stack.where(each.source, each.among)
        replaced, results = self.step.outcome(self.name, numbers, capped)
        texts, picks = np.unique(results, return_inverse=True)
        codes = own.codes.astype(np.int32)
        codes[replaced] = len(own.texts) + picks
        states = np.append(own.states, np.where(texts == "", State.LEFT_OUT, State.FILLED))
        return replace(own, codes=codes, texts=pa.concat_arrays([own.texts, text_array(texts.tolist())]), states=states)

    def trace(self, row: Row) -> Trace:
        own = self.own.trace(row) if self.own else Trace("false", State.FILLED)
        inputs = {name: fill.trace(row) for name, fill in self.inputs.items()}
        capped = any(r.cell(each.source).result in each.values for each in self.step.capped for r in row.unmerged())
        numbers = {name: numbers_in(text_array([cell.result])) for name, cell in inputs.items()}
        [replaced], texts = self.step.outcome(self.name, numbers, np.array([capped]))
        if not replaced and self.own:
            return own
        result = str(texts[0]) if replaced else own.result
        return Trace.of(result, State.FILLED if result else State.LEFT_OUT, [own, *inputs.values()], [self.index])
