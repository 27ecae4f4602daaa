"""A curator at the door of a database of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harmolog.lineage.graph.batch import Actor
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.door.operation import Operation, Out
from harmolog.server.settings import Settings


@dataclass(frozen=True)
class Session:
    door: Door

    def do(self, operation: Operation[Any, Out], /, **fields: object) -> Out:
        return self.door.perform(operation, operation.request(**fields), Caller(Actor("curator"), "benchmark"))


@contextmanager
def open_session(home: Path) -> Iterator[Session]:
    with Door(Settings(home=home, user="curator", database_url=None)) as door:
        yield Session(door)
