"""Files and tables, stored in blocks so that one row or page costs the same in a table of any length."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

import pyarrow as pa
from sqlalchemy import ColumnElement, Connection, func, insert, select, text
from sqlmodel import col

from harmolog.lineage.contents.tables import Block
from harmolog.lineage.errors import Erased
from harmolog.lineage.graph.batch import Batch

Part = Literal["file", "cells", "origins"]
BLOCK_BYTES = 4 << 20
BLOCK_ROWS = 4096
# Each block repeats a coded column's texts, which pays only while they are about as small as its codes.
_MAX_DICTIONARY_BYTES = 4 * BLOCK_ROWS


@dataclass(frozen=True)
class StoredFile:
    sha256: str
    size: int


def store_file(batch: Batch, node_id: str, file: BinaryIO) -> StoredFile:
    digest, size, blocks = hashlib.sha256(), 0, []
    while chunk := file.read(BLOCK_BYTES):
        blocks.append({"start": size, "length": len(chunk), "data": pa.compress(chunk, "zstd", asbytes=True)})
        digest.update(chunk)
        size += len(chunk)
    _store(batch, node_id, "file", blocks)
    return StoredFile(digest.hexdigest(), size)


def store_table(batch: Batch, node_id: str, part: Part, table: pa.Table) -> None:
    table = _spelled_out(table, keep_bytes=_MAX_DICTIONARY_BYTES)
    # A table of no rows still gets one block, which holds its columns.
    pieces = {start: _slice(table, start, BLOCK_ROWS) for start in range(0, max(table.num_rows, 1), BLOCK_ROWS)}
    blocks = [{"start": start, "length": piece.num_rows, "data": _encode(piece)} for start, piece in pieces.items()]
    _store(batch, node_id, part, blocks)


def _spelled_out(table: pa.Table, keep_bytes: int = -1) -> pa.Table:
    """With plain columns for the coded ones whose texts take more than `keep_bytes`."""
    for index, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if pa.types.is_dictionary(column.type) and sum(c.dictionary.nbytes for c in column.chunks) > keep_bytes:
            table = table.set_column(index, name, column.cast(column.type.value_type))
    return table


def _slice(table: pa.Table, start: int, count: int) -> pa.Table:
    # Arrow does not stop at the end of a table that has no columns.
    return table.slice(start, max(min(count, table.num_rows - start), 0))


def _store(batch: Batch, node_id: str, part: Part, blocks: list[dict[str, Any]]) -> None:
    def write(connection: Connection) -> None:
        connection.execute(text("SET CONSTRAINTS block_node_id_fkey DEFERRED"))
        connection.execute(insert(Block), [{"node_id": node_id, "part": part, **block} for block in blocks])

    batch.contents.append(write)


def _encode(table: pa.Table) -> bytes:
    # Here and in `rows_of`: a block is too small for threads to pay.
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(
        sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    ) as writer:
        writer.write_table(table.combine_chunks())
    return bytes(sink.getvalue())


def read_file(connection: Connection, node_id: str) -> Iterator[bytes]:
    for block in _blocks(connection, node_id, "file"):
        yield bytes_of(block.data, block.length)


def bytes_of(data: bytes, length: int) -> bytes:
    """What one block of a file holds."""
    return bytes(pa.decompress(data, length, "zstd", asbytes=True))


def rows_of(data: bytes) -> pa.Table:
    """What one block of a table holds."""
    return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


def read_table(connection: Connection, node_id: str, part: Part = "cells") -> pa.Table:
    return _spelled_out(_decode(_blocks(connection, node_id, part)))


def read_coded(connection: Connection, node_id: str) -> pa.Table:
    """The cells as they are stored, for a writer: a column with few values may be dictionary-encoded."""
    return _decode(_blocks(connection, node_id, "cells"))


def read_rows(connection: Connection, node_id: str, part: Part, start: int, count: int) -> pa.Table:
    """`count` rows from the 0-based row `start`, or as many as there are."""
    own = (col(Block.node_id) == node_id, col(Block.part) == part)
    first = select(func.max(Block.start)).where(*own, col(Block.start) <= start).correlate(None).scalar_subquery()
    blocks = _blocks(connection, node_id, part, col(Block.start) >= first, col(Block.start) < start + max(count, 1))
    return _spelled_out(_slice(_decode(blocks), start - blocks[0].start, count))


def _decode(blocks: list[Any]) -> pa.Table:
    # Not `concat_tables`, which loses the count of rows where there are no columns.
    tables = [rows_of(block.data) for block in blocks]
    return pa.Table.from_batches([batch for table in tables for batch in table.to_batches()], tables[0].schema)


def _blocks(connection: Connection, node_id: str, part: Part, *conditions: ColumnElement[bool]) -> list[Any]:
    query = select(Block).where(col(Block.node_id) == node_id, col(Block.part) == part, *conditions)
    blocks = list(connection.execute(query.order_by(col(Block.start))))
    if not blocks:
        raise Erased(f"The contents of {node_id} were erased.")
    return blocks
