"""A page of an output, with the state and the source of each cell. It reads only the blocks that hold the page."""

from collections.abc import Mapping, Sequence
from typing import Literal

from harmolog.lineage.contents.blocks import read_rows
from harmolog.primitives.engine.cells import State
from harmolog.server.door.operation import Result
from harmolog.server.runs.stored import StoredOutput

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


def _cell(stored: StoredOutput, origin: Origin, attribute: str, text: str) -> Cell:
    trace = stored.tracer.trace(origin, attribute)
    state = "filled" if text else _WHY_EMPTY.get(trace.state, "empty")
    return Cell(text=text, state=state, sources=[source.value for source in trace.sources])
