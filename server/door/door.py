"""The door: it runs an operation, and records it in the same transaction as its effect."""

import threading
from contextlib import ExitStack, suppress
from typing import Self

from psycopg.errors import DeadlockDetected
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError, OperationalError

from harmolog.lineage.database.connect import open_database
from harmolog.lineage.errors import Conflict, DatabaseUnavailable
from harmolog.lineage.graph.batch import Actor
from harmolog.primitives.scratch import sweep_scratch
from harmolog.server.door.accounts.credentials import authenticate
from harmolog.server.door.caller import Caller
from harmolog.server.door.idempotency import once
from harmolog.server.door.operation import Effect, In, Operation, Out, Role
from harmolog.server.door.work import Work
from harmolog.server.errors import Forbidden, NotLoggedIn
from harmolog.server.settings import Settings

_ATTEMPTS = 8
# They are opened only when needed. One that is not kept costs a busy server a new backend for each request.
_KEPT_CONNECTIONS = 20


class Door:
    """Opens the database when an operation first needs it, and closes it on exit."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._resources = ExitStack()
        self._opening = threading.Lock()
        self._engine: Engine | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def engine(self) -> Engine:
        with self._opening:
            if self._engine is None:
                sweep_scratch()
                database = open_database(
                    url=self.settings.database_url, home=self.settings.home, pool_size=_KEPT_CONNECTIONS
                )
                self._engine = self._resources.enter_context(database)
            return self._engine

    def perform(self, operation: Operation[In, Out], request: In, caller: Caller) -> Out:
        if operation.result.holds_rows and caller.is_model:
            raise Forbidden(f"{operation.name} gives patients' rows, which no model may see.")
        try:
            for _ in range(_ATTEMPTS - 1):
                with suppress(Conflict):
                    return self._attempt(operation, request, caller, last=False)
            return self._attempt(operation, request, caller, last=True)
        except OperationalError as error:
            cause = type(error.orig).__name__
            raise DatabaseUnavailable(
                f"The database failed during {operation.name} ({cause}). Each step is recorded whole or not at all; "
                "`harmolog resume` goes on with a run."
            ) from error

    def _attempt(self, operation: Operation[In, Out], request: In, caller: Caller, *, last: bool) -> Out:
        with Work(self, caller, operation, request) as work:
            try:
                result = _run(work, operation, request)
                if operation.effect is Effect.WRITES:
                    work.commit()
            except Exception as error:
                deadlock = isinstance(error, DBAPIError) and isinstance(error.orig, DeadlockDetected)
                if operation.effect is Effect.WRITES:
                    if (deadlock or isinstance(error, Conflict)) and not last:
                        raise Conflict(str(error)) from error
                    self._record_failure(work, error)
                raise _final(error) from error.__cause__
        for step in work.afterwards:
            step()
        return result

    def _record_failure(self, work: Work, error: Exception) -> None:
        # The caller must get the first error, also where the database is the very thing that failed.
        if not isinstance(error, DatabaseUnavailable):
            for _ in range(2):
                with suppress(Conflict, DatabaseUnavailable, DBAPIError, NotLoggedIn):
                    work.commit_failure(error)
                    break


def _run(work: Work, operation: Operation[In, Out], request: In) -> Out:
    """Roles in a project are checked as the operation enters it, in `access`."""
    if work.needs is Role.SERVER_ADMIN and work.rights.everywhere < work.needs:
        raise Forbidden(f"Only a server admin may {operation.name.replace('_', ' ')}.")
    if work.writes and work.caller.idempotency_key:
        return once(work, operation, request, work.caller.idempotency_key)
    return operation.function(work, request)


def _final(error: Exception) -> Exception:
    """A conflict that outlasted every attempt must not make a leading operation start over."""
    if isinstance(error, Conflict):
        return DatabaseUnavailable(f"{error} Others keep changing the same run; nothing was recorded, so try again.")
    return error


def local_caller(door: Door, front: str) -> Caller:
    """Who a local program acts as: the owner of HARMOLOG_TOKEN, or else whoever HARMOLOG_USER claims to be."""
    settings = door.settings
    try:
        actor = authenticate(door.engine, settings.token) if settings.token else None
    except NotLoggedIn:
        raise NotLoggedIn(
            "HARMOLOG_TOKEN is no account's token: it has expired, was revoked, or is the secret that `serve` took "
            "before there were accounts. Unset it, or set it to a new one from `harmolog tokens add`."
        ) from None
    return Caller(actor or Actor(settings.user), front)
