"""Blocks on their way into and out of the database, a few at a time. Large ones are pieces, each stored once."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Executable, and_, delete, exists, insert, select, text
from sqlalchemy.dialects.postgresql import insert as upsert
from sqlmodel import col

from harmolog.lineage.contents.tables import Block, BlockPiece, Piece
from harmolog.lineage.errors import Erased
from harmolog.lineage.graph.reading import among

UNUSED = ~exists().where(col(BlockPiece.sha256) == Piece.sha256)
_WRITTEN_BYTES = 4 << 20
_READ_PIECES = 16


class Packed(NamedTuple):
    """A block has `data` or pieces."""

    start: int
    length: int
    data: bytes = b""
    pieces: Sequence[tuple[str, bytes]] = ()


def write_blocks(connection: Connection, node_id: str, part: str, blocks: Iterable[Packed]) -> None:
    connection.execute(text("SET CONSTRAINTS block_node_id_fkey DEFERRED"))
    held: list[Packed] = []
    size = 0
    for block in blocks:
        held.append(block)
        if (size := size + len(block.data) + sum(len(data) for _, data in block.pieces)) >= _WRITTEN_BYTES:
            _write(connection, {"node_id": node_id, "part": part}, held)
            held, size = [], 0
    if held:
        _write(connection, {"node_id": node_id, "part": part}, held)


def _write(connection: Connection, owner: dict[str, str], blocks: Sequence[Packed]) -> None:
    connection.execute(insert(Block), [{**owner, "start": b.start, "length": b.length, "data": b.data} for b in blocks])
    pieces, uses = {}, []
    for block in blocks:
        for position, (name, data) in enumerate(block.pieces):
            pieces[sha256 := hashlib.sha256(data).digest()] = data
            uses.append({**owner, "start": block.start, "position": position, "name": name, "sha256": sha256})
    if pieces:
        # No erasure may take a piece between finding it and using it.
        connection.execute(text("LOCK TABLE piece IN ROW EXCLUSIVE MODE"))
        known = set(connection.scalars(select(col(Piece.sha256)).where(col(Piece.sha256).in_(pieces))))
        if new := [{"sha256": sha256, "data": data} for sha256, data in pieces.items() if sha256 not in known]:
            connection.execute(upsert(Piece).on_conflict_do_nothing(), new)
        connection.execute(insert(BlockPiece), uses)


def read_blocks(
    connection: Connection,
    node_id: str,
    part: str,
    *conditions: ColumnElement[bool],
    names: Collection[str] | None = None,
) -> Iterator[Packed]:
    """In order. With `names`, only those of their pieces. No cursor stays open, so the connection is free meanwhile."""
    own = (col(Block.node_id) == node_id, col(Block.part) == part)
    query = select(col(Block.start)).where(*own, *conditions).order_by(col(Block.start))
    starts = connection.scalars(query).all()
    if not starts:
        raise _erased(node_id)
    step = max(_READ_PIECES // len(names), 1) if names else 1
    for wanted in (starts[at : at + step] for at in range(0, len(starts), step)):
        rows = connection.execute(_with_pieces(own, wanted, names)).all()
        pieces = defaultdict(list)
        for row in (row for row in rows if row.name is not None):
            pieces[row.start].append((row.name, row.piece))
        blocks = {row.start: Packed(row.start, row.length, row.data, pieces[row.start]) for row in rows}
        if len(blocks) < len(wanted):
            raise _erased(node_id)
        yield from (blocks[start] for start in wanted)


def _with_pieces(
    own: Sequence[ColumnElement[bool]], starts: Sequence[int], names: Collection[str] | None
) -> Executable:
    of_block = [getattr(BlockPiece, key) == getattr(Block, key) for key in ("node_id", "part", "start")]
    chosen = [] if names is None else [among(BlockPiece.name, names)]
    return (
        select(Block, col(BlockPiece.name), col(Piece.data).label("piece"))
        .outerjoin(BlockPiece, and_(*of_block, *chosen))
        .outerjoin(Piece)
        .where(*own, col(Block.start).between(starts[0], starts[-1]))
        .order_by(col(Block.start), col(BlockPiece.position))
    )


def _erased(node_id: str) -> Erased:
    return Erased(f"The contents of {node_id} were erased.")


def lock_pieces(connection: Connection) -> None:
    """Before an erasure. Two at once would each leave a shared piece for the other's sake."""
    connection.execute(text("LOCK TABLE piece IN SHARE ROW EXCLUSIVE MODE"))


def remove_blocks(connection: Connection, node_ids: Sequence[str]) -> None:
    """With the pieces that no other record is made of."""
    connection.execute(delete(Block).where(among(Block.node_id, node_ids)))
    connection.execute(delete(Piece).where(UNUSED))
