"""All of a query's rows as a file. They pass through memory a batch at a time."""

import hashlib
import shutil
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.guard import Stream
from harmolog.lineage.sql.query import stream_statement
from harmolog.primitives.scratch import scratch_file
from harmolog.primitives.tables.headers import unique_names
from harmolog.primitives.tables.write import write_stream
from harmolog.primitives.wording import counted
from harmolog.server.ask.answer import caveats, record_query
from harmolog.server.ask.scope import Scope
from harmolog.server.door.files import TABLE_MEDIA_TYPES, Body, Download

DOWNLOAD_BYTES = 2**30
"""A download is held in the memory of a server that others share."""
_DOWNLOAD_SECONDS, _FILE_SECONDS = 300, 86_400
_BATCH_CELLS, _BATCH_ROWS = 500_000, 50_000
_TYPES = {
    **dict.fromkeys(("int2", "int4", "int8"), pa.int64()),
    **dict.fromkeys(("float4", "float8", "numeric"), pa.float64()),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}


def answer_file(scope: Scope, sql: str, format: str, for_spreadsheet: bool, sink: BinaryIO | None) -> Download:
    """With a `sink` the file goes there, and the download has no content."""
    with scratch_file(f"rows.{format}") as path, path.open("r+b") as file:
        seconds = _FILE_SECONDS if sink else _DOWNLOAD_SECONDS
        with scope.reading(sql) as prepared, stream_statement(*prepared, seconds) as stream:
            rows = _write(stream, file, format, for_spreadsheet, limited=not sink)
        size = file.tell()
        file.seek(0)
        facts = {"format": format, "sha256": hashlib.file_digest(file, "sha256").hexdigest(), "size": size}
        file.seek(0)
        if sink:
            # The door may attempt an operation again.
            sink.truncate(sink.seek(0))
            shutil.copyfileobj(file, sink)
        shutil.copyfileobj(file, (body := Body()).file)
    query = record_query(scope, sql, {"by": "user", "rows": rows, "cut": False})
    scope.work.add("export", facts).link("wasGeneratedBy", scope.work.activity.id).link("wasDerivedFrom", query)
    notes = (f"The file has {counted(rows, 'row')}.", *caveats(scope, sql))
    return Download(name=f"{query}.{format}", media_type=TABLE_MEDIA_TYPES[format], body=body, notes=notes)


def _write(stream: Stream, file: BinaryIO, format: str, for_spreadsheet: bool, *, limited: bool) -> int:
    """As text a value stays as Postgres wrote it, with all its digits."""
    if not stream.columns:
        raise QueryRefused("The query selects no column, so there is nothing to write.")
    kept = _TYPES if format == "parquet" else {"bool": pa.bool_()}
    schema = pa.schema(zip(unique_names(stream.columns), (kept.get(t, pa.string()) for t in stream.types), strict=True))
    rows = size = 0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal rows, size
        while some := list(islice(stream.rows, min(_BATCH_ROWS, _BATCH_CELLS // len(schema)))):
            batch = pa.record_batch(list(map(_column, zip(*some, strict=True), schema)), schema=schema)
            rows, size = rows + len(some), size + batch.nbytes
            if limited and size > DOWNLOAD_BYTES:
                raise QueryRefused("The rows are too many for a download. Write them with: harmolog sql QUERY -o FILE")
            yield batch

    if format == "parquet":
        import pyarrow.parquet as pq

        with pq.ParquetWriter(file, schema) as writer:
            for batch in batches():
                writer.write_batch(batch)
    else:
        write_stream(
            pa.RecordBatchReader.from_batches(schema, batches()), file, format, for_spreadsheet=for_spreadsheet
        )
    return rows


def _column(texts: tuple[str | None, ...], field: pa.Field) -> pa.Array:
    cells = pa.array(texts, pa.string())
    try:
        return pc.equal(cells, "t") if field.type == pa.bool_() else cells.cast(field.type)
    except pa.ArrowInvalid:
        raise QueryRefused(f"A value of {field.name!r} has no place in Parquet. Cast the column to text.") from None
