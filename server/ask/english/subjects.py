"""What a question about the record can be about. subjects.toml holds them, and explains their parts."""

import tomllib
from functools import cache
from importlib.resources import files

from pydantic import BaseModel, ConfigDict

KINDS = {"VALUE": "value", "TARGET": "value", "UNIT": "unit", "COLUMN": "column", "ATTRIBUTE": "column"}
"""The kind of decision that each noun speaks of."""


class Predicate(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    holds: str = ""
    who: str = ""
    when: str = ""
    why: str = ""
    more: tuple[str, ...] = ()
    untold: bool = False
    """Whether it is an event of which the view has neither the doer nor the time."""

    @property
    def is_deed(self) -> bool:
        return bool(self.who or self.when or self.why)


class Subject(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")

    name: str
    source: str
    cues: frozenset[str]
    nouns: frozenset[str]
    id: str = ""
    key: tuple[str, ...]
    more: tuple[str, ...] = ()
    who: str = ""
    when: str = ""
    why: str = ""
    fields: dict[str, str]
    filters: dict[str, str] = {}
    """Conditions on what is not among its columns."""
    properties: dict[str, str] = {}
    measures: dict[str, str] = {}
    apart: tuple[str, ...] = ()
    """A sum over several of these would count the same rows twice."""
    methods: dict[str, str] = {}
    predicates: dict[str, Predicate]

    @property
    def has_kinds(self) -> bool:
        return "KIND" in self.fields

    @property
    def own_deed(self) -> Predicate:
        return Predicate(who=self.who, when=self.when, why=self.why)


@cache
def all_subjects() -> list[Subject]:
    written = tomllib.loads(files(__package__).joinpath("subjects.toml").read_text())
    return [Subject(name=name, **written.get(parts.get("like"), {}) | parts) for name, parts in written.items()]
