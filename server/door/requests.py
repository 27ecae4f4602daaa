"""The parts that requests have in common."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from pydantic import Field, StringConstraints

from harmolog.server.door.access import DEFAULT_PROJECT
from harmolog.server.door.operation import Request

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Item = TypeVar("Item")


class RunRequest(Request):
    run: str
    """A run's id, or `latest` for your own newest."""


class OutputRequest(RunRequest):
    output: str | None = None
    """The id of one of the run's outputs. By default, its newest."""


class TableRequest(OutputRequest):
    table: str | None = None
    """One table of a submission."""


class DecisionRequest(Request):
    decision: str


class ProjectRequest(Request):
    project: Name = DEFAULT_PROJECT


class ProjectFilter(Request):
    project: str | None = None
    """By default, every project."""


class PageRequest(Request):
    limit: int = Field(default=100, ge=1, le=100_000)
    offset: int = Field(default=0, ge=0, le=10**12)

    def page(self, items: Sequence[Item]) -> list[Item]:
        return list(items[self.offset : self.offset + self.limit])
