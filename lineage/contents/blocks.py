"""Files and tables, stored in blocks so that one row or page costs the same in a table of any length."""

import hashlib
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import pyarrow as pa
from sqlalchemy import Connection, func, select
from sqlmodel import col

from harmolog.lineage.contents.pieces import Packed, read_blocks, write_blocks
from harmolog.lineage.contents.tables import Block
from harmolog.lineage.graph.batch import Batch

Part = str
"""`file`, `cells`, `origins`, or what `table_part` gives."""
BLOCK_BYTES = 4 << 20
BLOCK_ROWS = 4096
"""The fewest that a table is cut into. Narrow ones get multiples of it."""
_BLOCK_CELLS, _MOST_ROWS = 2**20, 2**16
# Below these, sharing pieces would cost more than it saves.
_SHARED_CELLS, _SHARED_BYTES = 2**15, 2**18
# A block is too small for threads to pay.
_WRITING = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)


@dataclass(frozen=True)
class StoredFile:
    sha256: str
    size: int


def table_part(name: str) -> Part:
    """For one of the tables that an output lists."""
    return f"table {name}"


def store_file(batch: Batch, node_id: str, file: BinaryIO) -> StoredFile:
    """It is read at once, and waits for the batch compressed, in a file with no name."""
    digest, size, places = hashlib.sha256(), 0, []
    waiting = tempfile.SpooledTemporaryFile(BLOCK_BYTES)  # noqa: SIM115
    weakref.finalize(batch, waiting.close)
    while chunk := file.read(BLOCK_BYTES):
        places.append((size, len(chunk), waiting.write(pa.compress(chunk, "zstd"))))
        digest.update(chunk)
        size += len(chunk)

    def blocks() -> Iterator[Packed]:
        waiting.seek(0)
        for start, length, compressed in places:
            data = waiting.read(compressed)
            yield Packed(start, length, data) if length < _SHARED_BYTES else Packed(start, length, pieces=[("", data)])

    _store(batch, node_id, "file", blocks)
    return StoredFile(digest.hexdigest(), size)


def store_table(batch: Batch, node_id: str, part: Part, table: pa.Table | Iterable[pa.Table]) -> None:
    """A table, or its blocks, at least one. They are read only as the batch is appended."""
    _store(batch, node_id, part, lambda: _packed(_cut(table) if isinstance(table, pa.Table) else table))


def _store(batch: Batch, node_id: str, part: Part, blocks: Callable[[], Iterator[Packed]]) -> None:
    batch.contents.append(lambda connection: write_blocks(connection, node_id, part, blocks()))


def _cut(table: pa.Table) -> Iterator[pa.Table]:
    size = min(max(_BLOCK_CELLS >> max(table.num_columns - 1, 0).bit_length(), BLOCK_ROWS), _MOST_ROWS)
    return (_slice(table, start, size) for start in range(0, max(table.num_rows, 1), size))


def _packed(tables: Iterable[pa.Table]) -> Iterator[Packed]:
    start = 0
    for table in tables:
        if table.num_rows:
            # Each block repeats a coded column's texts, which pays only while they are few.
            yield _block(start, _spelled_out(table, keep=table.num_rows // 2))
            start += table.num_rows
    if not start:
        # A table of no rows still gets one block, which holds its columns.
        yield _block(0, _spelled_out(table))


def _block(start: int, rows: pa.Table) -> Packed:
    if rows.num_rows * rows.num_columns < _SHARED_CELLS:
        return Packed(start, rows.num_rows, _encode(rows))
    # Under no name, so that a column which is copied under another is still the same piece.
    pieces = [(name, _encode(pa.table({"": rows[name]}))) for name in rows.column_names]
    return Packed(start, rows.num_rows, pieces=pieces)


def _spelled_out(table: pa.Table, keep: int = -1) -> pa.Table:
    """With plain columns for the coded ones that have more than `keep` texts."""
    for index, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if pa.types.is_dictionary(column.type) and sum(len(c.dictionary) for c in column.chunks) > keep:
            table = table.set_column(index, name, column.cast(column.type.value_type))
    return table


def _slice(table: pa.Table, start: int, count: int) -> pa.Table:
    # Arrow does not stop at the end of a table that has no columns.
    return table.slice(start, max(min(count, table.num_rows - start), 0))


def _encode(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_WRITING) as writer:
        writer.write_table(table.combine_chunks())
    return bytes(sink.getvalue())


def read_file(connection: Connection, node_id: str) -> Iterator[bytes]:
    for block in read_blocks(connection, node_id, "file"):
        yield bytes_of(block.data or block.pieces[0][1], block.length)


def bytes_of(data: bytes, length: int) -> bytes:
    """What one block of a file holds."""
    return bytes(pa.decompress(data, length, "zstd", asbytes=True))


def rows_of(data: bytes) -> pa.Table:
    """What one block or piece of a table holds."""
    return pa.ipc.open_stream(data, options=_READING).read_all()


def table_of(block: Packed) -> pa.Table:
    if block.data:
        return rows_of(block.data)
    columns = {name: rows_of(data)[0] for name, data in block.pieces}
    return pa.table(columns) if columns else pa.table({"": pa.nulls(block.length)}).select([])


def read_parts(
    connection: Connection, node_id: str, part: Part = "cells", columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """A block at a time, as it is stored: any column may be coded. Origins lack those that they have no use for."""
    tables = map(table_of, read_blocks(connection, node_id, part, names=columns))
    return tables if columns is None else (table.select(columns) for table in tables)


def read_table(connection: Connection, node_id: str, part: Part = "cells") -> pa.Table:
    return _joined(read_parts(connection, node_id, part))


def read_rows(connection: Connection, node_id: str, part: Part, start: int, count: int) -> pa.Table:
    """`count` rows from the 0-based row `start`, or as many as there are."""
    own = (col(Block.node_id) == node_id, col(Block.part) == part)
    first = select(func.max(Block.start)).where(*own, col(Block.start) <= start).correlate(None).scalar_subquery()
    within = (col(Block.start) >= first, col(Block.start) < start + max(count, 1))
    return _joined(
        _slice(table_of(block), max(start - block.start, 0), count - max(block.start - start, 0))
        for block in read_blocks(connection, node_id, part, *within)
    )


def _joined(parts: Iterable[pa.Table]) -> pa.Table:
    tables = list(map(_spelled_out, parts))
    if not tables[0].num_columns:
        # `concat_tables` would lose the count of rows.
        return pa.Table.from_batches([batch for table in tables for batch in table.to_batches()], tables[0].schema)
    return pa.concat_tables(tables, promote_options="permissive")
