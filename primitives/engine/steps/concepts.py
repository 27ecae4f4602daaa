"""Filling an attribute with the concepts of a column's codes. The step holds them, so it needs no vocabulary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from harmolog.primitives.engine.cells import Cells, Fill, Row, State, Trace
from harmolog.primitives.engine.findings import StepReport, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName, Part
from harmolog.primitives.engine.rows import Mask, Stack, places_in_runs
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.steps.step import Context
from harmolog.primitives.standards.coding import NO_CONCEPT
from harmolog.primitives.tables.buffers import text_array
from harmolog.primitives.tables.formulas import is_formula
from harmolog.primitives.tables.parts import codes_of
from harmolog.primitives.wording import counted

_IDS = re.compile(r"[0-9]{1,10}(\|[0-9]{1,10})*")


class Code(Part):
    """What the vocabulary says of one code."""

    concept: int = 0
    """The code's own."""
    domains: tuple[str, ...] = ()
    """One for each concept that it becomes."""
    value: int | None = None
    """What it `Maps to value`."""


class MapConcepts(MapColumn):
    """A map whose targets are concept ids, several as `A|B`. A code that has none, or is open, gets concept 0."""

    step: Literal["concepts"] = "concepts"  # type: ignore[assignment]
    vocabulary: str = ""
    """The name and version of that in which the codes were looked up."""
    codes: dict[str, Code] = {}
    domain: str = ""
    """That of the codes which have none."""

    def sentence(self) -> str:
        looked_up = f", by the `Maps to` relations of {self.vocabulary}" if self.vocabulary else ""
        return f"Fill {self.attribute} with the concepts of {self.column!r} of {self.dataset}{looked_up}."

    def feeds(self, layout: Layout) -> list[str]:
        return [self.attribute, *layout.attribute(self.attribute).companions]

    def plan(self, index: int, layout: Layout) -> None:
        super().plan(index, layout)
        stack, coding = layout.stack_of(self.dataset)[0], layout.attribute(self.attribute).coding
        if coding is None:
            raise self.fault(f"{self.attribute} takes no concepts.")
        for code, target in self.values.items():
            if not _IDS.fullmatch(target) or ("|" in target and not coding.domain):
                raise self.fault(f"{code!r} becomes {target!r}, which is not the id of one concept.")
        mapper = layout.fills[stack, self.attribute].pop()
        for role, name in {"concept": self.attribute, **coding.companions}.items():
            layout.attribute(name)
            layout.fills.setdefault((stack, name), []).append(_Concepts(index, self, mapper, role, self.reads()))

    def run(self, stacks: list[Stack], context: Context) -> list[Stack]:
        if not any("|" in target for target in self.values.values()):
            return stacks
        fill = context.layout.fill(context.layout.stack_of(self.dataset), self.attribute)
        if fill and len(fill.columns) > 1:
            raise self.fault("A code makes several rows, and other columns fill the same ones. Unpivot them first.")
        return [self._split(stack, context.index) if self.reads()[0] in stack.columns else stack for stack in stacks]

    def _split(self, stack: Stack, index: int) -> Stack:
        codes, texts = codes_of(stack.columns[self.reads()[0]])
        counts = np.array([len(self.concepts(text)) for text in texts.to_pylist()], np.int64)[codes]
        split = stack.take(np.repeat(np.arange(stack.rows), counts))
        return replace(split, origins=split.origins | {_origin(index): places_in_runs(counts).astype(np.int32)})

    def concepts(self, code: str) -> list[str]:
        return self.values.get(code, NO_CONCEPT).split("|")

    def cell(self, role: str, code: str, place: int, waits: bool) -> str:
        """`place` is that of the row among those which the code makes."""
        if not code or self.withheld:
            return ""
        if role == "source_value":
            return "" if waits and is_formula(code) else code
        if role == "concept":
            return "".join(self.concepts(code)[place : place + 1])
        known = self.codes.get(code, _UNKNOWN)
        if role == "domain":
            return known.domains[place] if place < len(known.domains) else self.domain
        return str(known.concept if role == "source_concept" else known.value or "")

    def report(self, index: int, tally: Tally) -> StepReport | None:
        none = {code: n for code, n in tally.usage.items() if n and self.concepts(code) == [NO_CONCEPT]}
        more = sum(n - n // len(self.concepts(code)) for code, n in tally.usage.items())
        rows, zeros = tally.usage.total(), sum(none.values())
        facts = [f"{zeros:,} of {counted(rows, 'row')} have concept 0, for {counted(len(none), 'value')}"] * bool(none)
        facts += [f"codes of several concepts add {counted(more, 'row')}"] * bool(more)
        summary = f"In {self.attribute}, from {self.column!r} of {self.dataset}, {', and '.join(facts)}."
        counts = {"rows_before": rows - more, "rows_after": rows, "empty": zeros}
        return StepReport(step=index, summary=summary, **counts) if facts else None


_UNKNOWN = Code()


def _origin(index: int) -> str:
    """The name of the origin that says which of its code's concepts a row has."""
    return f"/concepts/{index}"


@dataclass
class _Concepts:
    """The `Fill` of the concept, or of a companion. All of a code are settled alike, so a coalesce picks one column."""

    index: int
    step: MapConcepts
    mapper: Fill
    role: str
    columns: list[ColumnName]

    def cells(self, stack: Stack, rows: Mask | None, tallies: Sequence[Tally] | None) -> Cells:
        mapped = self.mapper.cells(stack, rows, tallies if self.role == "concept" else None)
        if self.columns[0] not in stack.columns:
            return mapped
        places = stack.origins.get(_origin(self.index), np.zeros(1, np.int32))
        width, (codes, texts) = int(places.max(initial=0)) + 1, codes_of(stack.columns[self.columns[0]])
        waiting = zip(texts.to_pylist(), mapped.states == State.OPEN, strict=True)
        cells = (self.step.cell(self.role, code, place, waits) for code, waits in waiting for place in range(width))
        states = np.array([self._state(State(state)) for state in State], np.int8)[mapped.states]
        return Cells(codes.astype(np.int32) * width + places, text_array(cells), states.repeat(width), mapped.tried)

    def trace(self, row: Row) -> Trace:
        cell, place = self.mapper.trace(row), row.origin.get(_origin(self.index)) or 0
        result = self.step.cell(self.role, cell.mapped[0][1], place, cell.state == State.OPEN)
        return replace(cell, result=result, state=self._state(cell.state))

    def _state(self, state: State) -> State:
        """Only the concept itself awaits the answer."""
        return State.FILLED if state == State.OPEN and self.role != "concept" and not self.step.withheld else state
