"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.cell_text import column_text
from harmolog.primitives.tables.formats.contents import Batch, Contents, Request
from harmolog.primitives.tables.formats.source import Source

_BATCH_ROWS = 32_768


def open_parquet(source: Source, request: Request) -> Contents:
    with _opened(source) as file:
        metadata, fields = file.metadata, list(file.schema_arrow)
        limits.check_shape(source.name, metadata.num_rows, len(fields))
        groups = (metadata.row_group(index) for index in range(metadata.num_row_groups))
        limits.check_bytes(source.name, sum(group.total_byte_size for group in groups), "unpacks to")
        names = [field.name for field in fields]

    def batches() -> Iterator[Batch]:
        # Text stays dictionary-encoded until its size is known: a small file can repeat a long cell a million times.
        encoded = [field.name for field in fields if _is_text(field.type) and names.count(field.name) == 1]
        with _opened(source, encoded) as file:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                batch.validate(full=True)
                limits.check_bytes(source.name, sum(map(_decoded_size, batch.columns)), "unpacks to", streamed=False)
                yield [column_text(column) for column in batch.columns]

    note = "Read as Parquet. Numbers and dates became text, and nulls empty cells."
    return Contents(names, batches, request.reading, [note])


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _decoded_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and _is_text(column.type.value_type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return int(column.nbytes)


@contextmanager
def _opened(source: Source, encoded: list[str] | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with source.unpacked() as path, path.open("rb") as stream:
            options = {"pre_buffer": False, "buffer_size": 2**20, "page_checksum_verification": True}
            yield pq.ParquetFile(stream, read_dictionary=encoded, **options)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{source.name} is damaged or is not a Parquet table ({cause}). Export it again.") from error
