"""One attempt at an operation: what it may read, and the records that it gathers."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Connection, Executable, func, select
from sqlalchemy.exc import DBAPIError

from harmolog.lineage.graph.append import append
from harmolog.lineage.graph.batch import Agent, Batch, Record, new_id
from harmolog.lineage.graph.chain import Edge
from harmolog.lineage.graph.projects import SYSTEM, ProjectHead, ensure_project, find_project
from harmolog.server.door.accounts.rights import ALL_RIGHTS, Rights, rights_of
from harmolog.server.door.call import Call
from harmolog.server.door.caller import Caller
from harmolog.server.door.operation import Effect, In, Operation, Out, Request, Role
from harmolog.server.errors import REFUSALS

if TYPE_CHECKING:
    from harmolog.server.door.door import Door

VERSION = version("harmolog")


class Work:
    """Its connection is read-only, so that Postgres itself lets nothing change but through `batch`."""

    def __init__(self, door: "Door", caller: Caller, operation: Operation[Any, Any], request: Request) -> None:
        self.door, self.caller, self.writes = door, caller, operation.effect is Effect.WRITES
        self.needs = operation.role
        self.repeated = False
        """Whether the same request took effect before, which leaves nothing to record."""
        self.outcome: dict[str, Any] = {"status": "done"}
        """Attributes that the operation's record gets only if it succeeds."""
        self.batch = Batch(caller.actor)
        self.project: ProjectHead | None = None
        self.run_id: str | None = None
        self.about: set[str] = set()
        """The dataset versions whose text the request may hold."""
        self.details: dict[str, Any] = {}
        """More of what came in, kept with the request in the operation's payload."""
        self.activity = Record(new_id("operation"), "", "operation", {"name": operation.name}, payload={})
        self.afterwards: list[Callable[[], None]] = []
        """What is left to do once the operation has taken effect, outside any transaction."""
        self._request = request
        self._calls: list[Call] = []
        self._started = datetime.now(UTC), time.perf_counter()
        self._connection: Connection | None = None
        self._locked = False
        self._rights = ALL_RIGHTS if caller.operator else Rights() if self.needs is Role.ANYONE else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @property
    def connection(self) -> Connection:
        """Only for a caller who has rights at all."""
        _ = self.rights
        return self._open()

    def _open(self) -> Connection:
        if self._connection is None:
            # A plain read sees one moment. A write instead checks, as it appends, that what it read still holds.
            level = "READ COMMITTED" if self.writes else "REPEATABLE READ"
            self._connection = self.door.engine.connect()
            self._connection.execution_options(isolation_level=level, postgresql_readonly=True)
        return self._connection

    @property
    def rights(self) -> Rights:
        if self._rights is None:
            self._rights = rights_of(self._open(), self.caller.actor.name)
        return self._rights

    def execute(self, statement: Executable) -> None:
        """Changes a table beside the graph, in the transaction that records the operation."""
        self.batch.effects.append(lambda connection: connection.execute(statement).close())

    def release(self) -> None:
        """Gives the connection back. The next read takes a new one, and sees what was written since."""
        if self._connection is not None:
            with self._connection as connection, suppress(DBAPIError):
                connection.rollback()
                if self._locked:
                    connection.execute(select(func.pg_advisory_unlock_all()))
        self._connection, self._locked = None, False

    def queue_for(self, name: str) -> None:
        """Waits for other writers of the same thing, who would otherwise conflict and have to start over."""
        self._locked = True
        self.connection.execute(select(func.pg_advisory_lock(func.hashtextextended(name, 0))))

    def perform(self, operation: Operation[In, Out], request: In, *, software: Agent | None = None) -> Out:
        """Performs another operation through the door, in a transaction of its own."""
        self.release()
        caller = replace(self.caller, software=software or self.caller.software)
        # The key guards the first write, which is the request's own. The agent's actions happen once anyway.
        if operation.effect is not Effect.READS:
            self.caller = replace(self.caller, idempotency_key=None)
        return self.door.perform(operation, request, caller)

    @property
    def project_id(self) -> str:
        """The project that the operation is recorded in."""
        if self.project is None:
            self.project = ensure_project(self.connection, self.batch, SYSTEM)
        return self.project.id

    def add(
        self,
        type: str,
        attributes: dict[str, Any],
        *,
        id: str | None = None,
        payload: dict[str, Any] | None = None,
        about: Iterable[str] | None = None,
    ) -> Record:
        """Adds a record to the operation's project and run."""
        about = sorted(self.about if about is None else about)
        return self.batch.add(
            self.project_id, type, attributes, id=id, run_id=self.run_id, payload=payload, about=about
        )

    def associate(self, activity: Record, software: Agent | None = None) -> None:
        """Says who acted: the person, or software on the person's behalf."""
        person = self.batch.agent(activity.project_id, self.caller.person)
        agent = self.batch.agent(activity.project_id, software) if software else person
        activity.link("wasAssociatedWith", agent)
        if software:
            activity.links.append(Edge(agent, "actedOnBehalfOf", person))

    @contextmanager
    def call(
        self, name: str, parameters: dict[str, Any], *, used: Iterable[str] = (), about: Iterable[str] | None = None
    ) -> Iterator[Call]:
        """Times and records a call of a primitive. `parameters` must hold no text from cells."""
        call = Call(name, VERSION, parameters)
        self._calls.append(call)
        with call.timed():
            yield call
        record = self.add("call", call.attributes(), id=call.id)
        record.link("wasInformedBy", self.activity.id).link("used", *(used := tuple(used)))
        self.associate(record, Agent("primitive", name, call.version))
        if call.result is not None:
            result = self.add("result", {"name": name}, id=call.result_id, payload=call.result, about=about)
            result.link("wasGeneratedBy", record.id).link("wasDerivedFrom", *used)

    def commit(self) -> None:
        if not self.repeated:
            self._finish(self.outcome, {})

    def commit_failure(self, error: Exception) -> None:
        """Records that the operation failed, and the calls that it made, with none of its effects."""
        unstored = {record.id for record in self.batch.records}
        self.release()
        self.batch = Batch(self.caller.actor)
        self.activity = Record(self.activity.id, "", "operation", {"name": self.activity.attributes["name"]})
        self.details.pop("result", None)
        self.project = self.project and find_project(self.connection, self.project.name)
        self.run_id = None if self.run_id in unstored else self.run_id
        self.about -= unstored
        calls = [call.attributes() for call in self._calls]
        outcome = {"status": "refused" if isinstance(error, REFUSALS) else "failed", "error": type(error).__name__}
        self._finish(outcome, {"message": ascii(str(error))[1:-1][:4000], "calls": calls})

    def _finish(self, outcome: dict[str, Any], details: dict[str, Any]) -> None:
        if not self.writes:
            raise RuntimeError(f"{self.activity.attributes['name']} is not recorded, and so may change nothing.")
        activity, (started, clock) = self.activity, self._started
        activity.project_id, activity.run_id, activity.about = self.project_id, self.run_id, tuple(sorted(self.about))
        activity.attributes |= outcome | {
            "front": self.caller.front,
            "version": VERSION,
            "started": started.isoformat(),
            "seconds": round(time.perf_counter() - clock, 6),
        }
        activity.payload = {
            "request": self._request.model_dump(mode="json", exclude_defaults=True),
            **self.details,
            **details,
        }
        self.associate(activity, self.caller.software)
        if self.run_id:
            activity.link("wasInformedBy", self.run_id)
        self.batch.records.insert(0, activity)
        self.connection.rollback()
        append(self.connection.execution_options(postgresql_readonly=False), self.batch)
