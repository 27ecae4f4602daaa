"""What a reading assumes where a question can be taken two ways."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files


@dataclass
class Assumptions:
    """Each is granted, except the one that is overturned to find the other reading."""

    overturned: str | None = None
    made: set[str] = field(default_factory=set)

    def grant(self, name: str) -> bool:
        self.made.add(name)
        return name != self.overturned


@dataclass(frozen=True)
class Rival:
    """The query of a fair reading that was not taken."""

    sql: str | None
    """None where the rules have no query for it."""
    note: str
    """Which reading was taken, and how to word this one."""


@cache
def notes() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("assumptions.toml").read_text())
