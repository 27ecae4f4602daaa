"""Where work goes that outgrows memory: parts set aside in a file with no name, and a database that spills."""

import io
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING

import pyarrow as pa

from harmolog.primitives.errors import InputError
from harmolog.primitives.scratch import scratch_folder
from harmolog.primitives.tables import parts

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SPOOLED_IN_MEMORY = 4 * 2**20


class Spool:
    """Parts that are written once and read as often as needed."""

    def __init__(self) -> None:
        self.rows = 0
        self._file = tempfile.SpooledTemporaryFile(_SPOOLED_IN_MEMORY)  # noqa: SIM115
        self._places: list[dict[str, tuple[int, int]]] = []
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._places)

    def add(self, part: pa.Table) -> None:
        """It has at least one column."""
        self._places.append({name: self._write(part.select([name])) for name in part.column_names})
        self.rows += part.num_rows

    def read(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        for places in self._places:
            names = list(places if columns is None else columns)
            yield pa.table([self._read(*places[name]) for name in names or places], names or [*places]).select(names)

    def _write(self, column: pa.Table) -> tuple[int, int]:
        start, sink = self._file.seek(0, io.SEEK_END), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, column.schema) as writer:
            writer.write_table(column)
        try:
            self._file.write(sink.getvalue())
        except OSError as error:
            raise _no_room(str(error.strerror or error)) from error
        return start, self._file.tell() - start

    def _read(self, start: int, size: int) -> pa.ChunkedArray:
        self._file.seek(start)
        return pa.ipc.open_stream(self._file.read(size)).read_all()[0]


class Database:
    """DuckDB, in a private folder and a fixed amount of memory. Its queries hold no text of a user's."""

    def __init__(self, connection: "DuckDBPyConnection") -> None:
        self._connection = connection

    def load(self, name: str, source: Iterator[pa.Table]) -> None:
        """From at least one part, on the calling thread, which may be the only one that can read them."""
        first = parts.spelled_out(next(source))
        self._connection.from_arrow(first.slice(0, 0)).create(name)
        for part in chain([first], map(parts.spelled_out, source)):
            self._connection.from_arrow(part).insert_into(name)

    def row(self, query: str) -> tuple[int, ...]:
        return self._connection.execute(query).fetchall()[0]

    def parts(self, query: str) -> Iterator[pa.Table]:
        reader = pa.RecordBatchReader.from_stream(self._connection.sql(query).__arrow_c_stream__())
        return parts.in_parts(reader, reader.schema)


@contextmanager
def spilling(megabytes: int) -> Iterator[Database]:
    import duckdb

    settings = {"memory_limit": f"{megabytes}MB", "threads": "1", "autoinstall_known_extensions": "false"}
    with scratch_folder() as folder:
        try:
            with duckdb.connect(config={**settings, "temp_directory": str(folder / "spill")}) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield Database(connection)
        except duckdb.IOException as error:
            raise _no_room(str(error).splitlines()[0]) from error


def _no_room(cause: str) -> InputError:
    return InputError(
        f"Cannot set rows aside in {tempfile.gettempdir()} ({cause}). Set TMPDIR to a folder with more room."
    )
