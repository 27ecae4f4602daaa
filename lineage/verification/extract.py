"""Some records of a chain, in a form that can be checked with no database.

Other records lie between them and stay behind. Each hash still covers the one before it, and so the whole history up to
there: a gap hides records, but a database cannot change them later and keep these hashes.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import Connection, select

from harmolog.lineage.graph.chain import GENESIS, canonical_json, record_bytes
from harmolog.lineage.graph.projects import ProjectHead
from harmolog.lineage.graph.reading import StoredNode, among
from harmolog.lineage.graph.tables import Payload


class Opening(BaseModel):
    """A whole payload, as the very bytes that its record's digest is of."""

    salt: str
    text: str

    @property
    def body(self) -> dict[str, Any]:
        return dict(json.loads(self.text)[0])

    def opens(self, node: StoredNode) -> bool:
        return hashlib.sha256(bytes.fromhex(self.salt) + self.text.encode()).hexdigest() == node.payload_digest


class Text(BaseModel):
    """A payload, or what may be shown of one. The salt of that stays behind, so no guess can be tested."""

    opening: Opening | None = None
    shown: dict[str, Any] | None = None


_NODE, _TEXTS = TypeAdapter(StoredNode), TypeAdapter(dict[str, Text])


def open_payloads(connection: Connection, ids: Iterable[str]) -> dict[str, Opening]:
    rows = connection.execute(select(Payload).where(among(Payload.node_id, ids)))
    return {r.node_id: Opening(salt=r.salt.hex(), text=canonical_json([r.body, r.about]).decode()) for r in rows}


def write_records(nodes: Iterable[StoredNode]) -> bytes:
    """Each line is what its record's hash is of."""
    ordered = sorted(nodes, key=lambda node: (node.project_id, node.seq))
    return b"".join(record_bytes(vars(node), node.links) + b"\n" for node in ordered)


def write_texts(texts: dict[str, Text]) -> bytes:
    return _TEXTS.dump_json(texts, indent=1, exclude_none=True)


def read_texts(data: bytes) -> dict[str, Text]:
    return _TEXTS.validate_json(data)


def read_records(data: bytes) -> list[StoredNode]:
    lines = data.splitlines()
    return [_NODE.validate_python(json.loads(line) | {"hash": hashlib.sha256(line).hexdigest()}) for line in lines]


def chain_faults(nodes: Sequence[StoredNode], head: ProjectHead) -> Iterator[tuple[StoredNode, str]]:
    seen = set()
    for node in nodes:
        if node.id in seen:
            yield node, "is there twice"
        elif (node.seq == 1) != (node.previous == GENESIS):
            yield node, "is not where its chain starts"
        elif node.project_id == head.id and node.seq >= head.seq and (node.seq, node.hash) != (head.seq, head.hash):
            yield node, "does not lead up to the head"
        seen.add(node.id)
    for before, node in pairwise(nodes):
        if (before.project_id, before.seq) >= (node.project_id, node.seq):
            yield node, "is out of order"
        elif _adjoin(before, node) and node.previous != before.hash:
            yield before, "was changed: the next record holds another hash of it"


def text_faults(nodes: Mapping[str, StoredNode], texts: Mapping[str, Text]) -> Iterator[str]:
    for id, text in texts.items():
        if id not in nodes or (text.opening and not text.opening.opens(nodes[id])):
            yield id


def count_gaps(nodes: Sequence[StoredNode], head: ProjectHead) -> int:
    """How often the records of the head's chain break off, on their way to it."""
    numbers = [node.seq for node in nodes if node.project_id == head.id]
    return sum(later - earlier > 1 for earlier, later in pairwise([0, *numbers, head.seq + 1]))


def _adjoin(before: StoredNode, node: StoredNode) -> bool:
    return (before.project_id, before.seq + 1) == (node.project_id, node.seq)
