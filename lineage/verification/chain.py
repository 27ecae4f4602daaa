"""Recomputing a project's hash chain."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import RowMapping

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.graph.chain import GENESIS, Edge, payload_digest, record_hash
from harmolog.lineage.graph.projects import ProjectHead
from harmolog.lineage.graph.vocabulary import KINDS
from harmolog.lineage.verification.faults import Faults

_RECORDS = load_query(__package__, "records.sql")
_PAGE = 200


@dataclass
class Chain:
    """A chain, as far as it was read."""

    project: ProjectHead
    records: int = 0
    seq: int = 0
    hash: str = GENESIS
    places: dict[str, int] = field(default_factory=dict)
    """The numbers of the records that have the hashes which were sought."""


def check_chain(faults: Faults, project: ProjectHead, erased: Collection[str], sought: Collection[str]) -> Chain:
    chain = Chain(project)
    with faults.guard(f"The records of project {project.name!r} cannot be read"):
        options = {"stream_results": True, "max_row_buffer": _PAGE}
        with faults.connection.execute(_RECORDS, {"project": project.id}, execution_options=options) as rows:
            for row in rows.mappings():
                for fault in _faults_of(row, chain, row["id"] in erased):
                    faults.add(f"Record {row['seq']} of project {project.name!r}, {row['id']}, {fault}.", row["id"])
                chain.records, chain.seq, chain.hash = chain.records + 1, row["seq"], row["hash"]
                if chain.hash in sought:
                    chain.places[chain.hash] = chain.seq
        _check_head(faults, chain)
    return chain


def _faults_of(row: RowMapping, chain: Chain, erased: bool) -> Iterator[str]:
    if row["seq"] != chain.seq + 1:
        yield f"comes after record {chain.seq}: records were removed, added or moved"
    elif row["previous"] != chain.hash:
        yield "does not follow from the record before it"
    try:
        yield from _own_faults(row, chain)
        yield from _payload_faults(row, erased)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        yield "holds a value that Harmolog cannot have written"


def _own_faults(row: RowMapping, chain: Chain) -> Iterator[str]:
    links = row["links"] or []
    node = {**row, "time": datetime.fromisoformat(row["time"]), "attributes": json.loads(row["attributes"])}
    renumbered = [link[0] for link in links] != list(range(len(links)))
    if renumbered or record_hash(node, (Edge(*link[1:]) for link in links)) != row["hash"]:
        yield "was changed: it or its links do not match its hash"
    elif KINDS.get(row["type"], row["kind"]) != row["kind"]:
        yield f"is an {row['kind']}, which no {row['type']} can be"
    elif row["seq"] == 1 and (row["id"], node["attributes"].get("name")) != (chain.project.id, chain.project.name):
        yield "does not start a project of this name: the project was renamed"


def _payload_faults(row: RowMapping, erased: bool) -> Iterator[str]:
    if row["body"] is None:
        if row["payload_digest"] is not None and not erased:
            yield "has lost its payload, and no erasure names it"
    elif erased:
        yield "was erased, and yet its payload is stored"
    elif payload_digest(row["salt"], json.loads(row["body"]), row["about"]) != row["payload_digest"]:
        yield "has a payload that does not match its digest"


def _check_head(faults: Faults, chain: Chain) -> None:
    project = chain.project
    if not chain.records:
        faults.add(f"Project {project.name!r} has no records: they were removed.")
    elif project.seq != chain.seq:
        faults.add(f"Project {project.name!r} ends at record {chain.seq}, but its head says {project.seq}.")
    elif project.hash != chain.hash:
        faults.add(f"The head of project {project.name!r} is not the hash of its last record, {chain.seq}.")
