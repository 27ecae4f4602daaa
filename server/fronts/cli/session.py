"""A command's way to the door."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harmolog.server.fronts.cli.progress import progress_bar
from harmolog.server.settings import Settings

if TYPE_CHECKING:
    from harmolog.server.door.caller import Caller
    from harmolog.server.door.door import Door
    from harmolog.server.door.operation import In, Operation, Out


@dataclass(frozen=True)
class Session:
    door: Door
    caller: Caller

    def perform(self, operation: Operation[In, Out], request: In) -> Out:
        with progress_bar() as progress:
            return self.door.perform(operation, request, replace(self.caller, progress=progress))


@contextmanager
def open_session(*, use_token: bool = True, operator: bool = False) -> Iterator[Session]:
    """An `operator` needs no account, or a lost password would be the end of the server. A token's own rights apply."""
    from harmolog.server.door.door import Door, local_caller

    settings = Settings.from_environment()
    with Door(settings if use_token else replace(settings, token=None)) as door:
        yield Session(door, replace(local_caller(door, "cli"), operator=operator and not door.settings.token))


def perform(operation: Operation[In, Out], request: In, *, operator: bool = False) -> Out:
    """For a command that is one operation."""
    with open_session(operator=operator) as session:
        return session.perform(operation, request)
