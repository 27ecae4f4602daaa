"""A dataset in pieces: the files of a folder, which tasks read with the local reader, or a Spark DataFrame."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.functions import lit

from harmolog.primitives.engine.spark.tasks import Batches, Kept
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.cell_text import column_text
from harmolog.primitives.tables.headers import unique_names
from harmolog.primitives.tables.parts import in_parts
from harmolog.primitives.tables.read import OpenTable, reopen
from harmolog.primitives.tables.table import Reading

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_ABSENT = 0, 0
_TABLE_LOGS = ("_delta_log", ".hoodie", "_spark_metadata", "metadata/*.metadata.json", "_temporary")

ReadPiece = Callable[[int, Batches, Sequence[str], list[str]], Iterator[pa.Table]]
"""Gives some columns of a piece as text, and adds the reader's notes to a list."""


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    folders: dict[str, str]
    """The columns that folders such as `site=Oslo` stand for."""
    stamp: tuple[int, int]
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def at(cls, path: Path, root: Path) -> Self:
        pairs = (folder.partition("=") for folder in path.relative_to(root).parent.parts)
        folders = {unquote(name): "" if text == _HIVE_NULL else unquote(text) for name, sign, text in pairs if sign}
        return cls(path.absolute(), str(path), folders, _stamp(path))

    def open(self) -> OpenTable:
        if not self.path.exists() and self.stamp != _ABSENT:
            raise InputError(f"A worker cannot see {self.path}. Put it on a file system that all the workers share.")
        return reopen(self.path, self.reading, name=self.name)

    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.open().columns, *self.folders]))

    def parts(self, columns: Sequence[str], notes: list[str]) -> Iterator[pa.Table]:
        file = self.open()
        added = {name: text for name, text in self.folders.items() if name in columns and name not in file.columns}
        for part in file.parts([name for name in columns if name not in added], may_be_empty=True):
            for name, text in added.items():
                part = part.append_column(name, pa.repeat(text, part.num_rows))
            yield part.select(columns)
        notes += file.notes
        if _stamp(self.path) != self.stamp:
            raise InputError(f"{self.name} changed while it was read. Try again once it is written.")


def _stamp(path: Path) -> tuple[int, int]:
    found = path.stat() if path.exists() else None
    return (found.st_size, found.st_mtime_ns) if found else _ABSENT


def files_in(path: Path) -> list[File]:
    """A file, or all those under a folder by name. Like Spark, it passes over names that start with `_` or a dot."""
    if re.match(r"\w{2,}:/", str(path)) and not path.exists():
        raise InputError(f"{path} is no path. Mount it, or read it with Spark and give that to `apply_to_spark`.")
    if not path.is_dir():
        return [File.at(path, path)]
    if log := next((found for pattern in _TABLE_LOGS for found in path.glob(pattern)), None):
        raise InputError(
            f"{path} holds {log.relative_to(path)}, so its files may not be the table's rows as they stand. Wait until "
            "it is written, or read it with Spark and give the DataFrame to `apply_to_spark`."
        )
    if not (files := [File.at(each, path) for each in _under(path)]):
        raise InputError(f"The folder {path} holds no file.")
    return files


def _under(folder: Path) -> Iterator[Path]:
    try:
        entries = sorted(each for each in folder.iterdir() if "=" in each.name or each.name[0] not in "_.")
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    return chain.from_iterable(_under(each) if each.is_dir() else [each] for each in entries if each.name[0] != ".")


@dataclass
class Source:
    name: str
    columns: Sequence[str]
    frame: DataFrame
    read: ReadPiece
    files: Sequence[File] = ()
    """One for each piece, unless it is a DataFrame."""
    descriptions: dict[str, str] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rows: Mapping[int, int] = field(default_factory=dict)
    """Of each piece, once they are counted."""

    @classmethod
    def of_files(cls, spark: Any, name: str, files: Sequence[File], reading: Reading) -> Self:
        files = [replace(file, reading=reading) for file in files]
        first, frame = files[0].open(), spark.range(len(files), numPartitions=len(files))
        return cls(name, files[0].columns(), frame, partial(_read_file, files), files, first.descriptions, first.groups)

    @classmethod
    def of_frame(cls, kept: Kept, name: str, frame: DataFrame) -> Self:
        columns = unique_names(frame.columns)
        # With a column of its own, it is not taken for the caller's DataFrame, which may be cached too.
        own = frame.toDF(*(f"c{at}" for at in range(len(columns)))).withColumn("own", lit(True))
        return cls(name, columns, kept.keep(own), partial(_read_batches, columns))


def _read_file(
    files: Sequence[File], piece: int, batches: Batches, columns: Sequence[str], notes: list[str]
) -> Iterator[pa.Table]:
    return files[piece].parts(columns, notes)


def _read_batches(
    names: Sequence[str], piece: int, batches: Batches, columns: Sequence[str], notes: list[str]
) -> Iterator[pa.Table]:
    places, schema = [names.index(name) for name in columns], pa.schema([(name, pa.string()) for name in columns])
    texts = (
        pa.record_batch([column_text(batch[at]) for at in places], schema) if places else batch.select([])
        for batch in batches
    )
    return in_parts(texts, schema)
