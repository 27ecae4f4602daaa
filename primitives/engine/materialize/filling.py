"""Filling the output's columns from a stack."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.combine.combinations import Indices, Mask, combinations, encode, filled
from harmolog.primitives.engine.combine.stack import NO_ROW, Stack
from harmolog.primitives.engine.materialize.faults import BadValues, Faults
from harmolog.primitives.engine.materialize.layout import Fill, Layout
from harmolog.primitives.engine.materialize.mapping import Mapper, Outcome, State
from harmolog.primitives.engine.materialize.reports import Tally
from harmolog.primitives.engine.spec.steps import KeepFirst
from harmolog.primitives.tables.buffers import from_numpy, text_array


@dataclass(frozen=True)
class Mapped:
    """One step's column, as positions among its distinct values, and what becomes of each of those."""

    codes: Indices
    values: pa.Array
    texts: pa.Array
    states: Indices
    outcomes: dict[int, Outcome]
    """By position, for the values that were not simply copied."""


@dataclass(frozen=True)
class Filled:
    """One attribute's cells."""

    cells: pa.DictionaryArray
    open_cells: int = 0
    tried: dict[int, tuple[Mapped, Mask | None]] = field(default_factory=dict)
    """For each step, the rows that no earlier column had settled. None is all of them."""


class Filler:
    """Sums usage, open cells and faults over all the stacks, or batches, that it fills."""

    def __init__(self, layout: Layout, faults: Faults) -> None:
        self.layout, self.faults = layout, faults
        self.mappers = {index: Mapper(step, layout.attributes[step.attribute]) for index, step in layout.maps.items()}
        self.usage = {index: Counter(dict.fromkeys(["", *m.listed], 0)) for index, m in self.mappers.items()}
        self.tallies = {index: Tally() for index in layout.keep_firsts}
        self.open_cells = 0

    def without_repeats(self, stack: Stack) -> Stack:
        for index, step in self.layout.keep_firsts.items():
            if step.dataset in stack.datasets:
                before, stack = stack.rows, self._keep_first(step, stack)
                self.tallies[index].add(rows_before=before, rows_after=stack.rows, dropped=before - stack.rows)
        return stack

    def columns(self, stack: Stack) -> list[pa.DictionaryArray]:
        columns = [_repeated(stack.datasets[0], stack.rows)] if self.layout.dataset_column else []
        for attribute in self.layout.attributes:
            result = self.fill(attribute, stack)
            columns.append(result.cells)
            self.open_cells += result.open_cells
            for index, (mapped, rows) in result.tried.items():
                self._count(index, mapped, rows, stack)
        return columns

    def fill(self, attribute: str, stack: Stack) -> Filled:
        fill = self.layout.fills[stack.datasets[0]].get(attribute, Fill({}))
        mapped = {index: self._map(index, stack) for index in fill.maps}
        if len(mapped) != 1 or fill.open:
            return _undecided(mapped, stack.rows) if fill.open else _coalesced(mapped, stack.rows)
        [(index, only)] = mapped.items()
        waiting = only.states == State.OPEN
        open_cells = int(np.count_nonzero(waiting.take(only.codes))) if waiting.any() else 0
        return Filled(_coded(only.codes, only.texts), open_cells, {index: (only, None)})

    def _keep_first(self, step: KeepFirst, stack: Stack) -> Stack:
        cells = self.fill(step.attribute, stack).cells.dictionary_decode()
        rivals = np.flatnonzero(filled(cells) & (stack.origins[step.dataset] != NO_ROW))
        firsts = combinations([pa.chunked_array([cells.take(rivals)])], len(rivals)).first_rows()
        return stack.take(np.delete(np.arange(stack.rows), np.delete(rivals, firsts)))

    def _map(self, index: int, stack: Stack) -> Mapped:
        mapper = self.mappers[index]
        column = stack.columns.get((mapper.step.dataset, mapper.step.column))
        if column is None:
            nothing = text_array([""])
            return Mapped(np.zeros(stack.rows, np.int32), nothing, nothing, np.array([State.OPEN]), {})
        codes, values = encode(column.cast(pa.string()))
        others = ~mapper.copied(values)
        outcomes = [mapper.outcome(value) for value in values.filter(from_numpy(others)).to_pylist()]
        states = np.full(len(values), State.FILLED, np.int8)
        states[others] = [outcome.state for outcome in outcomes]
        texts = pc.replace_with_mask(values, from_numpy(others), text_array(o.text for o in outcomes))
        return Mapped(codes, values, texts, states, dict(zip(np.flatnonzero(others).tolist(), outcomes, strict=True)))

    def _count(self, index: int, mapped: Mapped, rows: Mask | None, stack: Stack) -> None:
        sizes = np.bincount(mapped.codes if rows is None else mapped.codes[rows], minlength=len(mapped.values))
        usage, converted = self.usage[index], int(sizes[filled(mapped.values)].sum())
        for position, outcome in mapped.outcomes.items():
            if outcome.listed:
                usage[mapped.values[position].as_py()] += int(sizes[position])
                converted -= int(sizes[position])
        usage[""] += converted
        faults = {position: o.fault for position, o in mapped.outcomes.items() if o.fault and sizes[position]}
        if faults:
            self._add_faults(index, faults, sizes, _first_rows(mapped, rows), stack)

    def _add_faults(self, index: int, faults: dict[int, str], sizes: Indices, firsts: Indices, stack: Stack) -> None:
        step = self.mappers[index].step
        heading = f"Column {step.column!r} of {step.dataset} has values that the spec cannot turn into {step.attribute}"
        bad = self.faults.values.setdefault(index, BadValues(heading, "Decide them in a run on this file.", False))
        for position, fault in faults.items():
            bad.add(fault, int(sizes[position]), stack.place(step.dataset, firsts[position]))


def _coded(codes: Indices, texts: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(from_numpy(codes), texts, safe=False)


def _repeated(text: str, rows: int) -> pa.DictionaryArray:
    return _coded(np.zeros(rows, np.int32), text_array([text]))


def _first_rows(mapped: Mapped, rows: Mask | None) -> Indices:
    tried = np.arange(len(mapped.codes)) if rows is None else np.flatnonzero(rows)
    firsts = np.full(len(mapped.values), len(mapped.codes))
    np.minimum.at(firsts, mapped.codes[tried], tried)
    return firsts


def _coalesced(columns: dict[int, Mapped], rows: int) -> Filled:
    """An open value holds its cell, since its answer may yet fill it."""
    codes, texts, unsettled, open_cells = np.zeros(rows, np.int32), text_array([""]), np.ones(rows, np.bool_), 0
    tried: dict[int, tuple[Mapped, Mask | None]] = {}
    for index, mapped in columns.items():
        states = mapped.states[mapped.codes]
        tried[index] = mapped, unsettled
        codes[unsettled] = mapped.codes[unsettled] + len(texts)
        texts = pa.concat_arrays([texts, mapped.texts])
        open_cells += int((unsettled & (states == State.OPEN)).sum())
        unsettled = unsettled & (states < State.FILLED)
    return Filled(_coded(codes, texts), open_cells, tried)


def _undecided(columns: dict[int, Mapped], rows: int) -> Filled:
    waiting = np.logical_or.reduce([mapped.states[mapped.codes] >= State.FILLED for mapped in columns.values()])
    return Filled(_repeated("", rows), int(waiting.sum()), {index: (m, None) for index, m in columns.items()})
