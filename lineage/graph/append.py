"""The one way into the graph."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, insert, select, update
from sqlalchemy.dialects.postgresql import insert as upsert
from sqlmodel import col

from harmolog.lineage.decisions.projection import project_records
from harmolog.lineage.errors import Conflict, Erased
from harmolog.lineage.graph.batch import Actor, Batch, Record
from harmolog.lineage.graph.chain import CANONICAL, GENESIS, payload_digest, record_hash
from harmolog.lineage.graph.reading import StoredNode, among
from harmolog.lineage.graph.tables import Link, Node, Payload, Project
from harmolog.lineage.graph.vocabulary import KINDS

Row = dict[str, Any]


def append(connection: Connection, batch: Batch) -> None:
    """Appends a batch with its effects, and commits. Raises Conflict, with nothing written, if a check fails."""
    payloads = {record.id: _payload_row(record) for record in batch.records if record.payload is not None}
    digests = {id: payload_digest(row["salt"], row["body"], row["about"]) for id, row in payloads.items()}
    try:
        for write in batch.contents:
            write(connection)
        heads = _lock_heads(connection, batch)
        for check in batch.checks:
            check(connection)
        for id in _too_late(connection, batch):
            del payloads[id], digests[id]
        records = _in_order(connection, batch)
        time = connection.execute(select(func.clock_timestamp())).scalar_one()
        nodes = [_chained(record, heads[record.project_id], time, batch.actor, digests) for record in records]
        _insert(connection, records, nodes, payloads)
        for id, head in heads.items():
            connection.execute(update(Project).where(col(Project.id) == id).values(**head))
        for effect in batch.effects:
            effect(connection)
        connection.commit()
    except BaseException:
        connection.rollback()
        raise


def _payload_row(record: Record) -> Row:
    return {"node_id": record.id, "salt": secrets.token_bytes(16), "body": record.payload, "about": list(record.about)}


def _lock_heads(connection: Connection, batch: Batch) -> dict[str, Row]:
    for record in batch.records:
        if record.type == "project":
            _start_chain(connection, record)
    ids = {record.project_id for record in (*batch.records, *batch.shared.values())}
    # In the order of their ids, so that two batches over the same projects cannot deadlock.
    query = select(Project).where(among(Project.id, ids)).order_by(col(Project.id)).with_for_update(key_share=True)
    return {row.id: {"seq": row.seq, "hash": row.hash} for row in connection.execute(query)}


def _start_chain(connection: Connection, project: Record) -> None:
    name = project.attributes["name"]
    row = upsert(Project).values(id=project.id, name=name, seq=0, hash=GENESIS).on_conflict_do_nothing()
    if connection.execute(row.returning(col(Project.id))).first() is None:
        raise Conflict(f"Project {name!r} was made meanwhile.")


def _too_late(connection: Connection, batch: Batch) -> list[str]:
    """The records whose payloads are about an erased dataset, and so are not kept. Refuses any use of one."""
    used = {edge.object for record in batch.records for edge in record.links if edge.relation == "used"}
    named = among(Link.subject, used.union(*(record.about for record in batch.records)))
    ended = select(col(Link.subject)).join(Node, col(Node.id) == Link.object)
    erased = set(
        connection.scalars(ended.where(named, col(Link.relation) == "wasInvalidatedBy", col(Node.type) == "erasure"))
    )
    if used & erased:
        raise Erased(f"The contents of {min(used & erased)} were erased, so it cannot be used again.")
    # The reason for a retraction is written on purpose, for the record.
    kept = (record for record in batch.records if record.payload is not None and record.type != "retraction")
    return [record.id for record in kept if erased.intersection(record.about)]


def _in_order(connection: Connection, batch: Batch) -> list[Record]:
    """A new project's own record first, then new agents, then the rest as it was added."""
    known = set(connection.scalars(select(col(Node.id)).where(among(Node.id, batch.shared))))
    agents = [record for id, record in batch.shared.items() if id not in known]
    return sorted([*agents, *batch.records], key=lambda record: record.type != "project")


def _chained(record: Record, head: Row, time: datetime, actor: Actor, digests: dict[str, str]) -> Row:
    node = {
        "id": record.id,
        "project_id": record.project_id,
        "seq": head["seq"] + 1,
        "kind": KINDS[record.type],
        "type": record.type,
        "run_id": record.run_id,
        "time": time,
        "actor": actor.name,
        "actor_known": actor.known,
        "attributes": record.attributes,
        "payload_digest": digests.get(record.id),
        "canonical": CANONICAL,
        "previous": head["hash"],
    }
    node["hash"] = record_hash(node, record.links)
    head.update(seq=node["seq"], hash=node["hash"])
    return node


def _insert(connection: Connection, records: Sequence[Record], nodes: list[Row], payloads: dict[str, Row]) -> None:
    links = [
        {"record_id": record.id, "position": position, **edge._asdict()}
        for record in records
        for position, edge in enumerate(record.links)
    ]
    for table, rows in ((Node, nodes), (Link, links), (Payload, list(payloads.values()))):
        if rows:
            connection.execute(insert(table), rows)
    stored = [
        StoredNode(**node, payload=record.payload if record.id in payloads else None, links=record.links)
        for record, node in zip(records, nodes, strict=True)
    ]
    project_records(connection, stored)
