"""An output that tasks write in parts, and that the driver then puts in place, whole or not at all."""

import hashlib
import os
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from harmolog.primitives.deliver.folder import check_folder, write_folder
from harmolog.primitives.engine.local.replay import check_paths
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.write import write_stream

PART_FORMATS = ("parquet", "csv", "tsv")


class Part(NamedTuple):
    path: Path
    rows: int
    sha256: str


@dataclass(frozen=True)
class Staging:
    """Each try of a task writes a file of its own. Only those that Spark reports become the output."""

    folder: Path
    schema: pa.Schema
    format: str | None
    """With none, the parts are for `batches`."""
    for_spreadsheet: bool

    def write(self, batches: Iterator[pa.RecordBatch]) -> Part:
        path, sizes = self.folder / secrets.token_hex(8), []

        def counted() -> Iterator[pa.RecordBatch]:
            for batch in batches:
                sizes.append(batch.num_rows)
                yield batch

        if not self.folder.is_dir():
            raise InputError(f"A worker cannot see {self.folder.parent}. Write to a file system that they all share.")
        with path.open("xb") as file:
            if self.format:
                reader = pa.RecordBatchReader.from_batches(self.schema, counted())
                write_stream(reader, file, self.format, for_spreadsheet=self.for_spreadsheet)
            else:
                with pa.ipc.new_stream(file, self.schema) as writer:
                    for batch in counted():
                        writer.write_batch(batch)
            file.flush()
            os.fsync(file.fileno())
        return Part(path, sum(sizes), sha256_of(path))

    def batches(self, parts: Sequence[Part]) -> pa.RecordBatchReader:
        def read() -> Iterator[pa.RecordBatch]:
            for part in parts:
                with part.path.open("rb") as file:
                    yield from pa.ipc.open_stream(file)

        return pa.RecordBatchReader.from_batches(self.schema, read())

    def place(self, parts: Sequence[Part], out: Path) -> list[Part]:
        """As a folder, in which they take the place of all earlier parts. One with no rows still gives the columns."""
        filled = [part for part in parts if part.rows] or [self.write(iter(()))]
        digits = max(5, len(str(len(filled))))
        named = {f"part-{at:0{digits}}.{self.format}": part for at, part in enumerate(filled)}
        earlier = [path.name for format in PART_FORMATS for path in out.glob(f"part-*.{format}")]
        earlier = [name for name in earlier if Path(name).stem.removeprefix("part-").isdigit()]
        write_folder({name: part.path for name, part in named.items()}, out, earlier)
        return [part._replace(path=out / name) for name, part in named.items()]


def check_out(out: Path, sources: Sequence[Path], *, is_folder: bool = False) -> None:
    """Before the work, which may be long."""
    if held := [path for path in sources if path.is_dir() and out.resolve().is_relative_to(path.resolve())]:
        raise InputError(f"The output {out} would become part of its own source {held[0]}. Name another place.")
    if is_folder:
        return check_folder(out, sources)
    if out.is_dir() or not os.access(out.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write {out}. Name a file in a folder that you can write to.")
    return check_paths(sources, out)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
