"""Who asks for an operation."""

from collections.abc import Callable
from dataclasses import dataclass

from harmolog.lineage.graph.batch import Actor, Agent


@dataclass(frozen=True)
class Caller:
    actor: Actor
    front: str
    """Where the request came in, such as `cli` or `rest`."""
    software: Agent | None = None
    """The planner or model that acts on the person's behalf, if it is not the person who acts."""
    progress: Callable[[str], None] = lambda doing: None
    idempotency_key: str | None = None
    operator: bool = False
    """Whether the caller holds the database itself, and so needs no account. Only a local command may say so."""

    @property
    def is_model(self) -> bool:
        return self.software is not None and self.software.type == "model"

    @property
    def person(self) -> Agent:
        return Agent("person", self.actor.name)
