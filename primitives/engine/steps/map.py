"""Filling an attribute from a column, value by value."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import field_validator

from harmolog.primitives.engine.cells import Cells, Row, State, Trace
from harmolog.primitives.engine.conversion import Rounding, check_cell, convert_rounding, describe_fault
from harmolog.primitives.engine.days import plain_dates, written_dates
from harmolog.primitives.engine.findings import BadValues, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.lists import is_split_for, joined, values_in
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import Indices, Mask, Stack, filled
from harmolog.primitives.engine.steps.step import Stage, Step
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import from_numpy, text_array, text_scalar, to_numpy
from harmolog.primitives.tables.formulas import formulas_among, is_formula
from harmolog.primitives.tables.headers import plain_name
from harmolog.primitives.tables.parts import codes_of
from harmolog.primitives.units.dates import canonical_order
from harmolog.primitives.units.units import convertible, same_unit

_FEW_CODES, _FEW_VALUES = 12, 200
_REMEMBERED_VALUES = 50_000
_AS_WRITTEN = {"integer": r"^(0|-?[1-9][0-9]{0,14})$", "number": r"^-?[0-9]{1,30}(\.[0-9]{1,30})?$"}


class MapColumn(Step):
    """Fills an attribute from a column. A value that is not listed is converted or copied, unless it is a category.

    For a list attribute, a cell that is not listed is taken apart, and each of its values is treated so.
    """

    step: Literal["map"] = "map"
    dataset: str
    column: str
    attribute: str
    unit: str | None = None
    """The source's unit, or for dates its order. None where there is nothing to convert."""
    unit_open: bool = False
    """Whether the unit awaits an answer, which leaves the cells empty."""
    rounding: Rounding | None = None
    """What becomes of decimals that the attribute does not take."""
    rounding_open: bool = False
    """Whether that awaits an answer, which leaves such cells empty."""
    values: dict[str, str] = {}
    """Source text to output text."""
    left_out: tuple[str, ...] = ()
    open: tuple[str, ...] = ()
    withheld: bool = False
    """Whether all its cells stay empty, because something that they rest on is in doubt."""
    guarded: bool = False
    """Whether a cell that a spreadsheet would run as a formula stays empty, unless it is listed."""

    stage = Stage.ATTRIBUTES

    @field_validator("values")
    @classmethod
    def _sorted(cls, values: dict[str, str]) -> dict[str, str]:
        """So that the same decisions always give the same file."""
        return dict(sorted(values.items()))

    def sentence(self) -> str:
        unit = f", read as {self.unit}" if self.unit else ""
        rounded = {"down": ", rounded down", "nearest": ", rounded", None: ""}[self.rounding]
        return f"Fill {self.attribute} from {self.column!r} of {self.dataset}{unit}{rounded}."

    def reads(self) -> list[ColumnName]:
        return [ColumnName(dataset=self.dataset, column=self.column)]

    def questions(self) -> list[str]:
        unit = [f"the unit of {self.column!r}"] if self.unit_open else []
        unit += [f"the rounding of {self.column!r}"] if self.rounding_open else []
        unit += [f"what {self.column!r} rests on"] if self.withheld else []
        return [*unit, *(f"value {value!r} of {self.column!r}" for value in self.open)]

    def feeds(self, layout: Layout) -> list[str]:
        return [self.attribute]

    def plan(self, index: int, layout: Layout) -> None:
        attribute = layout.attribute(self.attribute)
        super().plan(index, layout)
        layout.disallowed += [f"{self.column!r} to {self.attribute}: {why}." for why in self._disallowed(attribute)]
        place = layout.stack_of(self.dataset)[0], self.attribute
        layout.fills.setdefault(place, []).append(
            (_ListMapper if is_split_for(attribute) else _Mapper)(index, self, attribute)
        )

    def tally(self) -> Tally:
        return Tally(usage=Counter(dict.fromkeys(["", *self.values, *self.left_out, *self.open], 0)))

    def governs(self, stack: Stack, value: str, attribute: Attribute) -> Mask:
        """The rows that hold this listed value; for "", those whose cell it converts or copies."""
        texts = text_array([value] if value else self.tally().usage)

        def test(cells: pa.ChunkedArray) -> Mask:
            rows, values = np.arange(len(cells)), cells.combine_chunks()
            owners, values = (
                values_in(values, attribute, self.tally().usage) if is_split_for(attribute) else (rows, values)
            )
            return np.isin(rows, owners[to_numpy(pc.is_in(values, texts)) == bool(value)])

        return stack.where(self.reads()[0], test)

    def failure(self) -> BadValues:
        heading = f"Column {self.column!r} of {self.dataset} has values that the spec cannot turn into {self.attribute}"
        return BadValues(heading, "Decide them in a run on this file.", fatal=False)

    def _disallowed(self, attribute: Attribute) -> list[str]:
        whys = {target: check_cell(target, attribute) for target in dict.fromkeys(self.values.values())}
        faults = [f"{target!r} {why}" for target, why in whys.items() if why]
        listed = Counter([*self.values, *set(self.left_out), *set(self.open)])
        faults += [f"{value!r} is decided in two ways" for value, count in listed.items() if count > 1]
        if self.unit and attribute.type == "date":
            canonical_order(self.unit)
        elif self.unit and attribute.unit and not convertible(self.unit, attribute.unit):
            faults.append(f"{self.unit!r} cannot be converted to {attribute.unit!r}")
        return faults


def maps_among(steps: Sequence[Step]) -> dict[int, MapColumn]:
    return {index: step for index, step in enumerate(steps) if isinstance(step, MapColumn)}


@dataclass(frozen=True, slots=True)
class _Outcome:
    state: State
    text: str = ""
    listed: str = ""
    """The value, where the step names it, as opposed to converting or copying it."""
    fault: str | None = None
    formula: bool = False


@dataclass(frozen=True)
class _WorkedOut:
    values: pa.Array
    texts: pa.Array
    states: Indices
    outcomes: dict[int, _Outcome]
    """By their position, all but those of the values that are simply converted or copied."""


def _sizes(codes: Indices, wanted: Collection[int], count: int) -> dict[int, int]:
    """How often each of the wanted codes occurs. For a few, comparing is faster than counting all."""
    if len(wanted) <= _FEW_CODES:
        return {at: int(np.count_nonzero(codes == at)) for at in wanted}
    sizes = np.bincount(codes, minlength=count)
    return {at: int(sizes[at]) for at in wanted}


class _Mapper:
    """The `Fill` of a map step. Each distinct value is worked out once."""

    def __init__(self, index: int, step: MapColumn, attribute: Attribute) -> None:
        self.index, self.step, self.attribute, self.columns = index, step, attribute, step.reads()
        self.listed = {v: _Outcome(State.FILLED if t else State.LEFT_OUT, t, v) for v, t in step.values.items() if v}
        self.listed |= {value: _Outcome(State.LEFT_OUT, listed=value) for value in step.left_out if value}
        self.listed |= {value: _Outcome(State.OPEN, listed=value) for value in step.open if value}
        self.listed |= {value: _Outcome(State.OPEN, listed=value) for value in self.listed if step.withheld}
        self._known = self.listed | {"": _Outcome(State.EMPTY)}
        self._last: _WorkedOut | None = None

    def cells(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        if self.columns[0] not in stack.columns:
            return Cells.all(stack.rows, state=State.OPEN)
        codes, values = codes_of(stack.columns[self.columns[0]])
        if not (self._last and self._last.values.equals(values)):
            self._last = self._work_out(values)
        if tallies:
            self._count(tallies[self.index], stack, rows, codes, values, self._last.outcomes)
        return Cells(codes, self._last.texts, self._last.states, {self.index: rows})

    def _work_out(self, values: pa.Array) -> _WorkedOut:
        others = ~self._copied(values)
        outcomes = [self._outcome(value) for value in values.filter(from_numpy(others)).to_pylist()]
        states = np.full(len(values), State.FILLED, np.int8)
        states[others] = [outcome.state for outcome in outcomes]
        plain = written_dates(values, keeps_time=self.attribute.keeps_time) if self.attribute.is_iso_date else values
        texts = pc.replace_with_mask(plain, from_numpy(others), text_array(outcome.text for outcome in outcomes))
        places = zip(np.flatnonzero(others).tolist(), outcomes, strict=True)
        return _WorkedOut(values, texts, states, {at: o for at, o in places if o.listed or o.state != State.FILLED})

    def trace(self, row: Row) -> Trace:
        cell = row.cell(self.columns[0])
        outcome = _Outcome(State.OPEN) if cell.state == State.OPEN else self._outcome(cell.result)
        return replace(Trace.of(outcome.text, outcome.state, [cell], [self.index]), mapped=[(self.index, cell.result)])

    def _count(
        self,
        tally: Tally,
        stack: Stack,
        rows: Mask | None,
        codes: Indices,
        values: pa.Array,
        outcomes: dict[int, _Outcome],
    ) -> None:
        step, counted = self.step, codes if rows is None else codes[rows]
        sizes = _sizes(counted, outcomes, len(values))
        listed = {outcome.listed: sizes[at] for at, outcome in outcomes.items() if outcome.listed}
        empty = sum(sizes[at] for at, outcome in outcomes.items() if outcome.state == State.EMPTY)
        tally.usage.update(listed | {"": len(counted) - empty - sum(listed.values())})
        tally.formulas += sum(sizes[at] for at, outcome in outcomes.items() if outcome.formula)
        if faults := {at: outcome.fault for at, outcome in outcomes.items() if outcome.fault and sizes[at]}:
            firsts = np.full(len(values), stack.rows)
            np.minimum.at(firsts, counted, np.arange(stack.rows) if rows is None else np.flatnonzero(rows))
            tally.bad = tally.bad or step.failure()
            for at, fault in faults.items():
                tally.bad.add(fault, sizes[at], stack.place(step.dataset, firsts[at]))

    def _outcome(self, value: str) -> _Outcome:
        outcome = self._known.get(value)
        if outcome is None:
            outcome = self._convert(value)
            if len(self._known) < _REMEMBERED_VALUES:
                self._known[value] = outcome
        return outcome

    def _copied(self, values: pa.Array) -> Mask:
        """Those of many distinct values that are seen at a glance to go to the output as they are."""
        if len(values) <= _FEW_VALUES or not self._copies():
            return np.zeros(len(values), np.bool_)
        plain = {"text": self._plain_texts, "date": plain_dates}.get(self.attribute.type, self._plain_numbers)(values)
        listed: Mask = to_numpy(pc.is_in(values, text_array(self.listed)))
        return plain & ~listed

    def _copies(self) -> bool:
        unit, wanted = self.step.unit, self.attribute.unit
        converts = bool(unit and wanted and not same_unit(unit, wanted))
        plain = (
            self.attribute.takes_any_text
            or self.attribute.is_iso_date
            or (self.attribute.type in _AS_WRITTEN and self.attribute.takes_any_number)
        )
        return plain and not (self.step.unit_open or self.step.withheld or converts)

    def _plain_texts(self, values: pa.Array) -> Mask:
        return filled(values) & ~to_numpy(formulas_among(values)) if self.step.guarded else filled(values)

    def _plain_numbers(self, values: pa.Array) -> Mask:
        plain = pc.match_substring_regex(values, _AS_WRITTEN[self.attribute.type])
        numbers = to_numpy(pc.if_else(plain, values, text_scalar("nan")).cast(pa.float64()))
        low, high = self.attribute.minimum, self.attribute.maximum
        # Strictly inside, so that a number which only rounds to a bound is left to exact arithmetic.
        inside: Mask = (numbers > (-np.inf if low is None else low)) & (numbers < (np.inf if high is None else high))
        return inside

    def _likeness(self, value: str) -> str:
        alike = self._spellings.get(plain_name(value))
        return f", though it differs from {alike[:200]!r} only in letter case, spacing or form" if alike else ""

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {plain_name(value): value for value in self.listed}

    def _convert(self, value: str) -> _Outcome:
        if self.step.unit_open or (self.step.withheld and self.attribute.type != "category"):
            return _Outcome(State.OPEN)
        if self.attribute.type == "category" or self.attribute.coding:
            return _Outcome(State.OPEN, fault=f"{value[:200]!r} is a new value{self._likeness(value)}")
        converted = convert_rounding(value, self.attribute, self.step.unit, self.step.rounding)
        if self.step.rounding_open and converted.fault in ("not_whole", "too_precise"):
            return _Outcome(State.OPEN)
        if converted.fault:
            return _Outcome(State.OPEN, fault=f"{value[:200]!r} {describe_fault(converted.fault, self.attribute)}")
        if self.step.guarded and is_formula(converted.text or ""):
            return _Outcome(State.OPEN, formula=True)
        return _Outcome(State.FILLED, converted.text or "")


class _ListMapper(_Mapper):
    """For a list attribute. One open value holds its whole cell, so that no list looks complete that is not."""

    def cells(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        [name] = self.columns
        if name not in stack.columns:
            return super().cells(stack, rows, tallies)
        owners, values = values_in(stack.texts(name), self.attribute, self.listed)
        long = replace(stack, columns={}).take(owners).adding(name, values)
        parts = super().cells(long, None if rows is None else rows[owners], tallies)
        return replace(_put_together(owners, parts, stack.rows), tried={self.index: rows})

    def trace(self, row: Row) -> Trace:
        cell = row.cell(self.columns[0])
        if cell.state == State.OPEN:
            return super().trace(row)
        owners, values = values_in(text_array([cell.result]), self.attribute, self.listed)
        parts = Cells.traced([Trace(each.text, each.state) for each in map(self._outcome, values.to_pylist())])
        whole = Trace.of(*_put_together(owners, parts, 1).only(), [cell], [self.index])
        return replace(whole, mapped=[(self.index, value) for value in values.to_pylist()])


def _put_together(owners: Indices, parts: Cells, rows: int) -> Cells:
    states, last = np.zeros(rows, np.int8), np.zeros(rows, np.int32)
    np.maximum.at(states, owners, parts.states[parts.codes].astype(np.int8))
    last[owners] = parts.codes
    several = np.flatnonzero(np.bincount(owners, minlength=rows) > 1)
    kept = np.flatnonzero(np.isin(owners, several) & (states[owners] == State.FILLED))
    lists = joined(np.searchsorted(several, owners[kept]), parts.at(kept), len(several))
    last[several] = len(parts.texts) + np.arange(len(several))
    return Cells(last, pa.concat_arrays([parts.texts, lists]), np.append(parts.states, states[several]))
