"""Making a bundle's output again, from source files that it holds or that its reader has."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa

from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.engine.local.output import Output, materialize
from harmolog.primitives.engine.spec import Spec, parse_spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.scratch import scratch_file
from harmolog.primitives.tables.parts import SHORT_PARTS, LongTable, coded, part_rows
from harmolog.primitives.tables.read import reopen
from harmolog.primitives.tables.table import Reading
from harmolog.server.audit.bundle.archive import Damaged
from harmolog.server.audit.bundle.bundle import Bundle
from harmolog.server.audit.bundle.locked import Locked, unlock
from harmolog.server.audit.bundle.manifest import LOCKED
from harmolog.server.door.files import File


@dataclass(frozen=True)
class Replayed:
    locked: Locked
    spec: Spec
    tables: dict[str, pa.Table | LongTable]
    made: Output


def replay(bundle: Bundle, given: Sequence[File]) -> Replayed | None:
    """None where there are no sources."""
    if not given and not bundle.manifest.sources:
        return None
    paths = _paths(bundle, given, bundle.resources)
    locked = unlock(bundle.archive.read(LOCKED), map(_chunks, paths.values()))
    if not locked or not locked.spec.opens(bundle.nodes[bundle.output.spec]):
        raise Damaged(f"{LOCKED} does not hold the spec of record {bundle.output.spec}.")
    spec = parse_spec(locked.spec.body["text"])
    tables = {each.name: _cells(paths[each.name], each.reading, bundle.datasets[each.name]) for each in spec.datasets}
    return Replayed(locked, spec, tables, materialize(spec, tables))


def _cells(path: Path, reading: Reading, dataset: Dataset) -> pa.Table | LongTable:
    file = reopen(path, reading, name=dataset.file)
    cells = LongTable(list(dataset.columns), dataset.rows, lambda columns: coded(file.parts(columns)))
    return cells if dataset.rows > SHORT_PARTS * part_rows(len(dataset.columns)) else cells.slice()


def _paths(bundle: Bundle, given: Sequence[File], stack: ExitStack) -> dict[str, Path]:
    """By dataset, in the run's order. A file is known by its bytes, whatever it is called now."""
    wanted, found = {dataset.sha256: dataset.file for dataset in bundle.datasets.values()}, {}
    for file in [*given, *(_unpacked(bundle, name, stack) for name in bundle.manifest.sources.values())]:
        path = stack.enter_context(file.on_disk())
        if (sha256 := _sha256(path, file.name)) not in wanted:
            names = ", ".join(wanted.values())
            raise Damaged(f"{file.name} is not a source of this output: its SHA-256 is not that of {names}.")
        found[sha256] = path
    if lacking := [name for sha256, name in wanted.items() if sha256 not in found]:
        raise InputError(f"A replay needs every source file. Also give {', '.join(lacking)}.")
    return {name: _named(found[d.sha256], d.file, stack) for name, d in bundle.datasets.items()}


def _named(path: Path, name: str, stack: ExitStack) -> Path:
    """The reader goes by a file's extensions."""
    link = stack.enter_context(scratch_file(File(name=name).stored_name))
    link.unlink()
    link.symlink_to(path.resolve())
    return link


def _unpacked(bundle: Bundle, name: str, stack: ExitStack) -> File:
    path = stack.enter_context(scratch_file("source"))
    with path.open("wb") as copy, bundle.archive.open(name) as member:
        shutil.copyfileobj(member, copy)
    return File.at(path, name)


def _sha256(path: Path, name: str) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, 1 << 20), b"")
