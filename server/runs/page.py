"""A page of an output, with the state and the source of each cell. It reads only the blocks that hold the page."""

from collections.abc import Mapping, Sequence
from typing import Literal

from harmolog.lineage.contents.blocks import read_rows
from harmolog.primitives.engine.cells import State, Trace
from harmolog.server.door.operation import Result
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.tables import StoredTable

CellState = Literal["filled", "empty", "open", "left-out"]
Origin = Mapping[str, Sequence[int]]
_WHY_EMPTY: dict[State, CellState] = {State.OPEN: "open", State.LEFT_OUT: "left-out"}


class Cell(Result):
    text: str
    state: CellState
    sources: list[str] = []
    """The text of the source cells."""


def read_page(stored: StoredOutput, offset: int, limit: int, *, with_sources: bool) -> list[list[Cell]]:
    """An empty cell always comes with its sources, since they say why it is empty."""
    cells = read_rows(stored.connection, stored.node.id, "cells", offset, limit).to_pylist()
    origins = read_rows(stored.connection, stored.node.id, "origins", offset, limit).to_pylist()
    return [
        [
            _cell(stored, origin, name, text) if with_sources or not text else Cell(text=text, state="filled")
            for name, text in texts.items()
        ]
        for texts, origin in zip(cells, origins, strict=False)
    ]


def read_table_page(table: StoredTable, offset: int, limit: int, *, with_sources: bool) -> list[list[Cell]]:
    asked = {name for name in table.file.columns if table.questions(name)}
    return [
        [
            _traced(text, table.trace(row, name), is_asked=name in asked)
            if with_sources or not text
            else Cell(text=text, state="filled")
            for name, text in texts.items()
        ]
        for row, texts in enumerate(table.page(offset, limit).to_pylist(), offset)
    ]


def _cell(stored: StoredOutput, origin: Origin, attribute: str, text: str) -> Cell:
    return _traced(text, stored.tracer.trace(origin, attribute))


def _traced(text: str, trace: Trace, *, is_asked: bool = False) -> Cell:
    state = "filled" if text else "open" if is_asked else _WHY_EMPTY.get(trace.state, "empty")
    return Cell(text=text, state=state, sources=[source.value for source in trace.sources])
