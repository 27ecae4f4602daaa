"""Records made in memory, to be appended together or not at all."""

import hashlib
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from sqlalchemy import Connection

from harmolog.lineage.graph.chain import Edge, canonical_json
from harmolog.lineage.graph.vocabulary import Relation

# Without i, l, o and u, which are easily misread when an id is typed.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def new_id(type: str) -> str:
    return f"{type}-" + "".join(_ALPHABET[byte % 32] for byte in secrets.token_bytes(14))


@dataclass(frozen=True)
class Actor:
    """The person on whose authority records are written, and how they were known."""

    name: str
    known: Literal["self-asserted", "login", "token"] = "self-asserted"


@dataclass(frozen=True)
class Agent:
    type: Literal["person", "planner", "primitive", "model"]
    name: str
    version: str | None = None


@dataclass
class Record:
    """A node with its links. Text from patient data goes in `payload`, never in `attributes`."""

    id: str
    project_id: str
    type: str
    attributes: dict[str, Any]
    run_id: str | None = None
    payload: dict[str, Any] | None = None
    about: tuple[str, ...] = ()
    links: list[Edge] = field(default_factory=list)

    def link(self, relation: Relation, *objects: str, role: str | None = None) -> Self:
        self.links += [Edge(self.id, relation, object, role) for object in dict.fromkeys(objects)]
        return self


class Batch:
    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.records: list[Record] = []
        self.shared: dict[str, Record] = {}
        """Agents, which are appended only where their project does not have them yet."""
        self.contents: list[Callable[[Connection], None]] = []
        """Long writes that belong to new records. They run before the heads are locked, in the same transaction."""
        self.checks: list[Callable[[Connection], None]] = []
        """Run with the heads locked. Each raises Conflict when what the batch relies on has changed."""
        self.effects: list[Callable[[Connection], None]] = []
        """Writes beside the graph, run after the records are in and in the same transaction."""

    def add(
        self,
        project_id: str,
        type: str,
        attributes: dict[str, Any],
        *,
        id: str | None = None,
        run_id: str | None = None,
        payload: dict[str, Any] | None = None,
        about: Iterable[str] = (),
    ) -> Record:
        record = Record(id or new_id(type), project_id, type, attributes, run_id, payload, tuple(about))
        self.records.append(record)
        return record

    def agent(self, project_id: str, agent: Agent) -> str:
        """The id of an agent in a project. It follows from the name, so writers that race agree on it."""
        digest = hashlib.sha256(canonical_json([project_id, agent.name, agent.version])).hexdigest()
        id = f"{agent.type}-{digest[:20]}"
        self.shared.setdefault(id, Record(id, project_id, agent.type, {"name": agent.name, "version": agent.version}))
        return id
