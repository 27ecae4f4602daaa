"""A request that is sent again with the same key takes effect once. The graph itself remembers the keys."""

import hashlib
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.chain import canonical_json
from harmolog.lineage.graph.reading import StoredNode, find_nodes, read_payload
from harmolog.lineage.graph.tables import Node
from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from harmolog.server.door.operation import In, Operation, Out
from harmolog.server.door.work import Work


def once(work: Work, operation: Operation[In, Out], request: In, key: str) -> Out:
    """The operation's result: as it was the first time, or from doing it now."""
    if not operation.result.kept:
        return operation.function(work, request)
    if operation.result.holds_secret:
        raise InputError(f"{operation.name} gives a secret, which is never stored, so it takes no Idempotency-Key.")
    key = _digest([work.caller.actor.name, key])
    content = _digest([operation.name, request.model_dump(mode="json"), list(_file_digests(request))])
    work.queue_for(key)
    if first := _first(work.connection, key):
        stored = read_payload(work.connection, first.id)
        if stored["content"] != content:
            raise InputError("This Idempotency-Key was used for another request. Use a new key for each.")
        work.repeated = True
        return operation.result.model_validate(stored["result"])
    result = operation.function(work, request)
    work.outcome["idempotency"] = key
    work.details |= {"content": content, "result": result.model_dump(mode="json")}
    work.batch.checks.append(lambda connection: _require_first(connection, key))
    return result


def _digest(value: Any) -> str:
    return hashlib.sha256(canonical_json(value)).hexdigest()


def _file_digests(value: object) -> Iterator[str]:
    if isinstance(value, File):
        with value.on_disk() as path, path.open("rb") as file:
            yield hashlib.file_digest(file, "sha256").hexdigest()
    elif isinstance(value, BaseModel | list):
        for item in dict(value).values() if isinstance(value, BaseModel) else value:
            yield from _file_digests(item)


def _first(connection: Connection, key: str) -> StoredNode | None:
    found = find_nodes(connection, col(Node.type) == "operation", col(Node.attributes)["idempotency"].astext == key)
    return found[0] if found else None


def _require_first(connection: Connection, key: str) -> None:
    if _first(connection, key):
        raise Conflict("The same request came in meanwhile.")
