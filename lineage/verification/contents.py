"""Checking the blocks beside the graph against the records that own them."""

import hashlib
from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import Connection, Row, func, select
from sqlmodel import col

from harmolog.lineage.contents.blocks import BLOCK_BYTES, bytes_of, table_of, table_part
from harmolog.lineage.contents.pieces import UNUSED, read_blocks
from harmolog.lineage.contents.tables import Block, Piece
from harmolog.lineage.graph.reading import among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.verification.faults import Faults

# A record of any other type needs no blocks, and may have a file.
_PARTS = {"dataset": {"file", "cells"}, "standard": {"file"}, "output": {"cells", "origins"}}


def check_contents(faults: Faults, project_ids: Sequence[str], erased: Collection[str]) -> None:
    with faults.guard("The stored contents cannot be listed"):
        for id, type, parts in _owners(faults.connection, project_ids):
            if id not in faults.unsound:
                with faults.guard(f"The stored contents of {id} are damaged", id):
                    for fault in _faults_of(faults.connection, id, type, set(filter(None, parts)), id in erased):
                        faults.add(f"Record {id} {fault}.", id)


def check_pieces(faults: Faults) -> None:
    with faults.guard("The pieces of blocks cannot be read"):
        if unused := faults.connection.scalar(select(func.count()).select_from(Piece).where(UNUSED)):
            faults.add(f"No record is made of {unused} of the stored pieces, so no erasure has a hold on them.")


def _owners(connection: Connection, project_ids: Sequence[str]) -> Sequence[Row[str, str, Sequence[str]]]:
    query = select(col(Node.id), col(Node.type), func.array_agg(col(Block.part).distinct())).outerjoin(Block)
    owns = among(Node.type, _PARTS) | col(Block.node_id).is_not(None)
    query = query.where(among(Node.project_id, project_ids), owns).group_by(col(Node.id), col(Node.type))
    return connection.execute(query.order_by(func.min(Node.time), func.min(Node.seq))).all()


def _faults_of(connection: Connection, id: str, type: str, parts: set[str], erased: bool) -> Iterator[str]:
    if erased:
        yield from ["was erased, and yet its contents are stored"] if parts else []
        return
    yield from (f"has lost its {part}, and no erasure names it" for part in sorted(_PARTS.get(type, set()) - parts))
    (node,) = find_nodes(connection, col(Node.id) == id)
    tables = {table_part(each["name"]): each for each in node.attributes.get("tables", ())} if type == "output" else {}
    if parts - _PARTS.get(type, {"file"}) - tables.keys():
        yield "has blocks that are not its own"
        return
    if "file" in parts and _file_sha256(connection, id) != node.attributes["sha256"]:
        yield "has a stored file that does not match its hash"
    for part in sorted(parts - {"file"}):
        if _row_count(connection, id, part) != tables.get(part, node.attributes)["rows"]:
            yield f"has blocks of {part} that do not make up its rows"


def _file_sha256(connection: Connection, id: str) -> str | None:
    digest, size = hashlib.sha256(), 0
    for block in read_blocks(connection, id, "file"):
        if block.start != size or not 0 < block.length <= BLOCK_BYTES:
            return None
        digest.update(bytes_of(block.data or block.pieces[0][1], block.length))
        size += block.length
    return digest.hexdigest()


def _row_count(connection: Connection, id: str, part: str) -> int | None:
    """None unless each block is where a reader of one row would look for it."""
    count = 0
    for block in read_blocks(connection, id, part):
        rows = table_of(block)
        rows.validate(full=True)
        if (block.start, block.length) != (count, rows.num_rows):
            return None
        count += block.length
    return count
