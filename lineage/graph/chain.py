"""The hashes of the chain. Stored chains depend on every byte of this: a change needs a new CANONICAL version."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC
from decimal import Decimal
from typing import Any, NamedTuple

from harmolog.lineage.graph.vocabulary import Relation

CANONICAL = 1
GENESIS = "0" * 64
_HASHED = (
    *("id", "project_id", "seq", "kind", "type", "run_id", "actor", "actor_known"),
    *("attributes", "payload_digest", "canonical", "previous"),
)


class Edge(NamedTuple):
    subject: str
    relation: Relation
    object: str
    role: str | None = None


def canonical_json(value: Any) -> bytes:
    """Sorted keys, no spaces, ASCII only."""
    return json.dumps(_as_stored(value), sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def _as_stored(value: Any) -> Any:
    # jsonb gives 1e22 back as an integer and -0.0 as 0.0, so a whole number is hashed as the integer it is printed as.
    if isinstance(value, float) and value.is_integer():
        return int(Decimal(repr(value)))
    if isinstance(value, dict):
        return {key: _as_stored(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_stored(item) for item in value]
    return value


def payload_digest(salt: bytes, body: Mapping[str, Any], about: Sequence[str]) -> str:
    """It covers `about` too, so that nobody can hide a payload from an erasure unnoticed."""
    return hashlib.sha256(salt + canonical_json([body, about])).hexdigest()


def record_hash(node: Mapping[str, Any], links: Iterable[Edge]) -> str:
    """The hash of a row of `node`, with its links in order."""
    return hashlib.sha256(record_bytes(node, links)).hexdigest()


def record_bytes(node: Mapping[str, Any], links: Iterable[Edge]) -> bytes:
    covered = {name: node[name] for name in _HASHED}
    covered["time"] = node["time"].astimezone(UTC).isoformat(timespec="microseconds")
    covered["links"] = list(links)
    return canonical_json(covered)
