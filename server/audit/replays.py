"""The part of a verification that does the work again: reading each file, and replaying each spec."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa
from sqlalchemy import Connection, select
from sqlmodel import col

from harmolog.lineage.contents import blocks
from harmolog.lineage.graph.reading import StoredNode, among, find_nodes, read_payload
from harmolog.lineage.graph.tables import Node, Payload
from harmolog.lineage.queries.runs import output_of
from harmolog.lineage.verification.faults import Faults
from harmolog.primitives.deliver.tables import make_tables
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.tables.parts import LongTable, parts_of, same_rows
from harmolog.primitives.tables.read import reopen
from harmolog.primitives.tables.table import Reading
from harmolog.server.runs.output import csv_sha256, table_files
from harmolog.server.runs.tables import are_stored_as_made
from harmolog.server.sources.datasets import stored_cells, stored_copy


def reread_datasets(faults: Faults, project_ids: Sequence[str], progress: Callable[[str], None]) -> int:
    count = 0
    for count, id in enumerate(_kept(faults, project_ids, "dataset"), 1):
        progress(f"Reading file {count} again")
        with faults.guard(f"The stored file of {id} cannot be read again", id):
            if not _reads_the_same(faults.connection, _node(faults.connection, id)):
                faults.add(f"Record {id} has stored cells that are not those of its file.", id)
    return count


def replay_outputs(faults: Faults, project_ids: Sequence[str], progress: Callable[[str], None]) -> int:
    count = 0
    for count, id in enumerate(_kept(faults, project_ids, "output"), 1):
        progress(f"Replaying output {count}")
        with faults.guard(f"The spec of {id} cannot be replayed", id):
            for fault in _output_faults(faults, _node(faults.connection, id)):
                faults.add(f"Record {id} {fault}.", id)
    return count


def _kept(faults: Faults, project_ids: Sequence[str], type: str) -> list[str]:
    """Those that are not erased, and that no earlier check has found damaged."""
    query = select(col(Node.id)).join(Payload).where(among(Node.project_id, project_ids), col(Node.type) == type)
    ids: Sequence[str] = ()
    with faults.guard(f"The {type}s cannot be listed"):
        ids = faults.connection.scalars(query.order_by(col(Node.time), col(Node.seq))).all()
    return [id for id in ids if id not in faults.unsound]


def _node(connection: Connection, id: str) -> StoredNode:
    return find_nodes(connection, col(Node.id) == id, links=True)[0]


def _reads_the_same(connection: Connection, dataset: StoredNode) -> bool:
    reading = Reading(**read_payload(connection, dataset.id)["reading"])
    with stored_copy(connection, dataset.id, dataset.attributes["file"]) as path:
        file = reopen(path, reading)
        columns = file.reading.columns
        stored = blocks.read_parts(connection, dataset.id)
        return list(columns) == dataset.attributes["columns"] and same_rows(
            file.parts(columns, may_be_empty=True), stored
        )


def _cells(connection: Connection, node: StoredNode) -> pa.Table | LongTable:
    """From the blocks and not through `load_table`, which may answer from memory."""
    facts = node.attributes
    return stored_cells(connection, node.id, facts["columns"], facts["rows"], facts.get("size", 0))


def _output_faults(faults: Faults, output: StoredNode) -> Iterator[str]:
    connection, sources = faults.connection, output.objects("wasDerivedFrom")
    cells = _cells(connection, output)
    if csv_sha256(cells) != output.attributes["sha256"]:
        yield "has stored cells that do not match its hash"
    elif faults.unsound.isdisjoint(sources):
        spec = parse_spec(read_payload(connection, output.attributes["spec"])["text"])
        datasets = find_nodes(connection, among(Node.id, sources), col(Node.type) == "dataset")
        made = materialize(spec, {node.attributes["name"]: _cells(connection, node) for node in datasets})
        if not same_rows(parts_of(made.coded), blocks.read_parts(connection, output.id)):
            yield "is not what its spec makes of its datasets"
        elif not same_rows(parts_of(made.origins), blocks.read_parts(connection, output.id, "origins")):
            yield "has stored origins that are not those of its rows"
        elif table_files(tables := make_tables(spec, made.coded, made.waiting)) != output_of(output).tables:
            yield "lists tables that are not what its spec makes"
        elif not are_stored_as_made(connection, output.id, tables):
            yield "has stored tables that are not what its spec makes"
