"""Storing a file as a version of a dataset, and getting its table back."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection

from harmolog.lineage.contents import blocks
from harmolog.lineage.errors import Conflict, Erased
from harmolog.lineage.graph.reading import read_payload
from harmolog.lineage.queries.datasets import Dataset, export_with_hash, latest_version, list_datasets
from harmolog.primitives.errors import InputError
from harmolog.primitives.scratch import scratch_file
from harmolog.primitives.tables import parts
from harmolog.primitives.tables.parts import LongTable, part_rows, parts_of
from harmolog.primitives.tables.read import no_rows_error, read_table
from harmolog.primitives.tables.table import Doubt, Reading, Table
from harmolog.server.door.files import File
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.recent import Recent

MAX_NAME = 200
_HELD_BYTES = 64 * 2**20
# Each of the agent's actions needs the same tables again. A version never changes, so they can be kept.
_recent: Recent[Table] = Recent(4)


def default_name(file: File) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", file.base_name)).stem[:MAX_NAME] or "dataset"


def add_dataset(work: Work, file: File, name: str, reading: Reading | None) -> tuple[Dataset, Table]:
    if not name.strip() or len(name) > MAX_NAME:
        raise InputError(f"A dataset's name needs 1 to {MAX_NAME} characters.")
    work.caller.progress(f"Reading {file.base_name}")
    with file.on_disk() as path:
        with work.call("read_table", {"file": file.base_name}) as call:
            table = read_table(path, reading, name=file.name, may_be_long=True)
            if not table.cells.num_rows:
                raise no_rows_error(file.name)
        record = work.add("dataset", {}, payload=_details(table))
        work.caller.progress(f"Storing {file.base_name}")
        with path.open("rb") as bytes_read:
            stored = blocks.store_file(work.batch, record.id, bytes_read)
        store_cells(work, record.id, "cells", table.cells)
    previous = latest_version(work.connection, work.project_id, name)
    dataset = Dataset(
        id=record.id,
        name=name,
        version=previous.version + 1 if previous else 1,
        file=file.base_name,
        sha256=stored.sha256,
        size=stored.size,
        rows=table.cells.num_rows,
        columns=tuple(table.cells.column_names),
        author=work.caller.actor.name,
    )
    record.attributes = dataset.model_dump(mode="json", exclude={"id", "author", "time", "erased"})
    record.about = (record.id,)
    record.link("wasGeneratedBy", call.id).link(
        "wasAttributedTo", work.batch.agent(work.project_id, work.caller.person)
    )
    if previous:
        record.link("wasRevisionOf", previous.id)
    if export := export_with_hash(work.connection, work.project_id, stored.sha256):
        record.link("wasDerivedFrom", export, role="export")
    work.about.add(record.id)
    work.batch.checks.append(lambda connection: _require_latest(connection, work.project_id, name, previous))
    return dataset, _kept(record.id, table)


def _kept(id: str, table: Table) -> Table:
    """A long table holds on to a connection or to room on disk, and costs nothing to open again."""
    return table if isinstance(table.cells, LongTable) else _recent.put(id, table)


def store_cells(work: Work, id: str, part: blocks.Part, cells: pa.Table | LongTable) -> None:
    blocks.store_table(work.batch, id, part, parts_of(cells) if isinstance(cells, LongTable) else cells)


def stored_cells(
    connection: Connection, id: str, columns: Sequence[str], rows: int, size: int = 0
) -> pa.Table | LongTable:
    """Many stay in the database, and are read through this connection when they are needed."""
    if rows <= parts.SHORT_PARTS * part_rows(len(columns)) and size <= _HELD_BYTES:
        return blocks.read_table(connection, id)
    return LongTable(list(columns), rows, partial(blocks.read_parts, connection, id, "cells"))


def _require_latest(connection: Connection, project_id: str, name: str, expected: Dataset | None) -> None:
    if latest_version(connection, project_id, name) != expected:
        raise Conflict(f"Dataset {name} got another version meanwhile.")


def find_dataset(work: Work, name: str) -> Dataset:
    """A version in the operation's project: by its id, as `NAME@VERSION`, or the newest of that name."""
    datasets = list_datasets(work.connection, work.project_id)
    for dataset in datasets:
        if name in (dataset.id, dataset.name, f"{dataset.name}@{dataset.version}"):
            return dataset
    place = f"project {work.project.name}" if work.project else ""
    raise NotFound("dataset", name, {dataset.name for dataset in datasets}, place=place)


def load_table(connection: Connection, dataset: Dataset) -> Table:
    table = _recent.get(dataset.id)
    if dataset.erased:
        _recent.forget(dataset.id)
        raise Erased(f"Version {dataset.version} of dataset {dataset.name} was erased.")
    if table is None:
        details = read_payload(connection, dataset.id)
        table = Table(
            stored_cells(connection, dataset.id, dataset.columns, dataset.rows, dataset.size),
            Reading(**details["reading"]),
            details["descriptions"],
            tuple(details["notes"]),
            # Release 0.1 stored neither of these.
            details.get("groups", {}),
            tuple(Doubt(**doubt) for doubt in details.get("doubts", ())),
        )
    return _kept(dataset.id, table)


def _details(table: Table) -> dict[str, Any]:
    return {
        "reading": table.reading.model_dump(mode="json"),
        "descriptions": table.descriptions,
        "notes": list(table.notes),
        "groups": table.groups,
        "doubts": [doubt.model_dump(mode="json") for doubt in table.doubts],
    }


@contextmanager
def stored_copy(connection: Connection, id: str, name: str) -> Iterator[Path]:
    """A record's stored file, in a private folder for as long as it is needed."""
    with scratch_file(File(name=name).stored_name) as path:
        with path.open("wb") as file:
            file.writelines(blocks.read_file(connection, id))
        yield path
