"""A command's way to the door."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door, local_caller
from harmolog.server.door.operation import In, Operation, Out
from harmolog.server.fronts.cli.terminal import errors, text
from harmolog.server.settings import Settings


@dataclass(frozen=True)
class Session:
    door: Door
    caller: Caller

    def perform(self, operation: Operation[In, Out], request: In) -> Out:
        with _progress() as show:
            return self.door.perform(operation, request, replace(self.caller, progress=show))


@contextmanager
def open_session() -> Iterator[Session]:
    settings = Settings.from_environment()
    with Door(settings) as door:
        yield Session(door, local_caller(door, "cli"))


def perform(operation: Operation[In, Out], request: In) -> Out:
    """For a command that is one operation."""
    with open_session() as session:
        return session.perform(operation, request)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda doing: None
        return
    with errors.status("Working") as status:
        yield lambda doing: status.update(text(doing))
