"""A page of an output, with the state and the source of each cell. It reads only the blocks that hold the page."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal

from harmolog.lineage.contents.blocks import read_rows
from harmolog.primitives.engine.materialize.layout import Fill, Layout
from harmolog.primitives.engine.materialize.mapping import Mapper, State
from harmolog.primitives.engine.spec.steps import columns_made, columns_read
from harmolog.server.door.operation import Result
from harmolog.server.runs.stored import StoredOutput

CellState = Literal["filled", "empty", "open", "left-out"]
Origin = Mapping[str, Sequence[int]]


class Cell(Result):
    text: str
    state: CellState
    sources: list[str] = []
    """The text of the source cells."""


def read_page(stored: StoredOutput, offset: int, limit: int, *, with_sources: bool) -> list[list[Cell]]:
    """An empty cell always comes with its sources, since they say why it is empty."""
    cells = read_rows(stored.connection, stored.node.id, "cells", offset, limit).to_pylist()
    origins = read_rows(stored.connection, stored.node.id, "origins", offset, limit).to_pylist()
    reader = _Reader(stored)
    return [
        [
            reader.cell(row, origin, name, text) if with_sources or not text else Cell(text=text, state="filled")
            for name, text in texts.items()
        ]
        for row, (texts, origin) in enumerate(zip(cells, origins, strict=False), start=offset)
    ]


class _Reader:
    """A trace checks the whole spec anew for each cell, so only cells of derived columns are traced."""

    def __init__(self, stored: StoredOutput) -> None:
        self.stored, self.layout = stored, Layout(stored.spec)
        maps, attributes = self.layout.maps, self.layout.attributes
        made = {name for step in self.layout.table_steps.values() for name in columns_made(step)}
        self.derived = {index for index, step in maps.items() if columns_read(step)[0] in made}
        self.mappers = {index: Mapper(step, attributes[step.attribute]) for index, step in maps.items()}
        self.source_row = cache(stored.source_row)

    def cell(self, row: int, origin: Origin, attribute: str, text: str) -> Cell:
        stack = self.layout.shape.stack_of(next(name for name in self.layout.datasets if origin[name]))
        fill = self.layout.fills[stack[0]].get(attribute, Fill({}))
        if len(fill.maps) > 1 or self.derived.intersection(fill.maps):
            trace = self.stored.trace(row, attribute)
            seen, sources = trace.mapped, [source.value for source in trace.sources]
        else:
            steps = [(index, step) for index, step in fill.maps.items() if origin[step.dataset]]
            seen = [(index, self.source_row(s.dataset, origin[s.dataset][0])[s.column]) for index, s in steps]
            sources = [value for _, value in seen]
        return Cell(text=text, state="filled" if text else self._why_empty(fill, seen), sources=sources)

    def _why_empty(self, fill: Fill, seen: Sequence[tuple[int, str]]) -> CellState:
        states = {self.mappers[index].outcome(value).state for index, value in seen}
        if State.OPEN in states or (fill.open and states - {State.EMPTY}):
            return "open"
        return "left-out" if State.LEFT_OUT in states else "empty"
