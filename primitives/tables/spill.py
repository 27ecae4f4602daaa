"""Where work goes that outgrows memory: parts set aside in a file with no name, and a database that spills."""

import io
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from harmolog.primitives.errors import InputError
from harmolog.primitives.scratch import scratch_folder
from harmolog.primitives.tables import parts
from harmolog.primitives.tables.buffers import to_numpy

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SPOOLED_IN_MEMORY = 4 * 2**20
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_SORTED, _FETCHED_ROWS = 2**21, 2**12


class Spool:
    """Parts that are written once and read as often as needed. A column that some parts lack is null there."""

    def __init__(self) -> None:
        self.rows = 0
        self._file, self._lock = tempfile.SpooledTemporaryFile(_SPOOLED_IN_MEMORY), threading.Lock()  # noqa: SIM115
        self._types: dict[str, pa.DataType] = {}
        self._parts: list[tuple[int, dict[str, tuple[int, int]]]] = []
        weakref.finalize(self, self._file.close)

    def add(self, part: pa.Table) -> None:
        part = parts.narrowed(part)
        self._parts.append((part.num_rows, {name: self._write(part[name]) for name in part.column_names}))
        self._types |= {field.name: field.type for field in part.schema}
        self.rows += part.num_rows

    def read(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        names = list(self._types if columns is None else columns)
        for rows, places in self._parts:
            found = [self._read(*places[n]) if n in places else pa.nulls(rows, self._types[n]) for n in names]
            yield pa.table(found, names) if names else pa.table({"": pa.nulls(rows)}).select([])

    def table(self) -> parts.LongTable:
        return parts.LongTable(list(self._types), self.rows, self.read)

    def _write(self, column: pa.ChunkedArray) -> tuple[int, int]:
        table, sink = pa.table({"": column}), pa.BufferOutputStream()
        with pa.ipc.new_stream(
            sink, table.schema, options=_COMPRESSED if column.type == pa.string() else None
        ) as writer:
            writer.write_table(table)
        try:
            return self._file.seek(0, io.SEEK_END), self._file.write(sink.getvalue())
        except OSError as error:
            raise _no_room(str(error.strerror or error)) from error

    def _read(self, start: int, size: int) -> pa.ChunkedArray:
        with self._lock:
            self._file.seek(start)
            data = self._file.read(size)
        return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()[0]


def set_aside(source: Iterable[pa.Table]) -> parts.LongTable:
    spool = Spool()
    for part in source:
        spool.add(part)
    return spool.table()


def in_ranges(*tables: parts.LongTable) -> Iterator[list[np.ndarray]]:
    """Of tables with one column of digests: for each of some ranges, the digests of each that lie in it, sorted."""
    ranges = sum(table.num_rows for table in tables) // _SORTED + 1
    for wanted in range(ranges):
        found = [np.concatenate([_in_range(part[0], wanted, ranges) for part in parts.parts_of(t)]) for t in tables]
        for digests in found:
            digests.sort()
        yield found


def _in_range(column: pa.ChunkedArray, wanted: int, ranges: int) -> np.ndarray:
    digests, width = to_numpy(column), (2**64 - 1) // ranges
    low, high = np.uint64(wanted * (width + 1)), np.uint64(min(wanted * (width + 1) + width, 2**64 - 1))
    return digests.compress((digests >= low) & (digests <= high))


def occurrences(wanted: np.ndarray, among: np.ndarray) -> np.ndarray:
    """How often each digest stands among some that are sorted."""
    return np.searchsorted(among, wanted, "right") - np.searchsorted(among, wanted)


def any_repeats(digests: parts.LongTable) -> bool:
    return any((found[1:] == found[:-1]).any() for [found] in in_ranges(digests))


class Database:
    """DuckDB, in a private folder and a fixed amount of memory. Its queries hold no text of a user's."""

    def __init__(self, connection: "DuckDBPyConnection", megabytes: int) -> None:
        self._connection, self._megabytes = connection, megabytes

    def load(self, name: str, source: Iterator[pa.Table]) -> None:
        """From at least one part, on the calling thread, which may be the only one that can read them."""
        first = parts.spelled_out(next(source))
        self._connection.from_arrow(first.slice(0, 0)).create(name)
        # After each small commit DuckDB would compress the table, which takes three times as long as loading it.
        self._connection.begin()
        for part in chain([first], map(parts.spelled_out, source)):
            self._connection.from_arrow(part).insert_into(name)
        self._connection.commit()

    def row(self, query: str) -> tuple[int, ...]:
        return self._connection.execute(query).fetchall()[0]

    def parts(self, query: str) -> Iterator[pa.Table]:
        """A query that cannot spill its way through gets more memory."""
        import duckdb

        for times in (2, 4):
            try:
                return self._parts(query)
            except duckdb.OutOfMemoryException:
                self._connection.execute(f"SET memory_limit = '{times * self._megabytes}MB'")
        return self._parts(query)

    def _parts(self, query: str) -> Iterator[pa.Table]:
        reader = self._connection.sql(query).to_arrow_reader(_FETCHED_ROWS)
        return parts.in_parts(reader, reader.schema)


@contextmanager
def spilling(megabytes: int = 200) -> Iterator[Database]:
    import duckdb

    settings = {"memory_limit": f"{megabytes}MB", "threads": "1", "autoinstall_known_extensions": "false"}
    with scratch_folder() as folder:
        try:
            with duckdb.connect(config={**settings, "temp_directory": str(folder / "spill")}) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield Database(connection, megabytes)
        except duckdb.IOException as error:
            raise _no_room(str(error).splitlines()[0]) from error
        except duckdb.OutOfMemoryException as error:
            raise InputError("The rows do not fit in the memory for a join or group. Split the files.") from error


def _no_room(cause: str) -> InputError:
    return InputError(
        f"Cannot set rows aside in {tempfile.gettempdir()} ({cause}). Set TMPDIR to a folder with more room."
    )
