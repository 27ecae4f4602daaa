"""Recording a file of mappings in a project's memory: all of it, or none."""

import hashlib
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import find_decisions
from harmolog.lineage.decisions.records import add_decision
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.batch import Agent
from harmolog.lineage.graph.reading import among
from harmolog.lineage.memory.sameness import question_key
from harmolog.lineage.memory.shelves import on_shelves
from harmolog.primitives.errors import InputError
from harmolog.primitives.scratch import scratch_file
from harmolog.primitives.tables.read import read_table
from harmolog.server.door.files import File
from harmolog.server.door.operation import Result
from harmolog.server.door.work import Work
from harmolog.server.memory.sssom_file import MappingSet, parse_sssom
from harmolog.server.memory.sssom_import import ImportedRow, RowReader
from harmolog.server.memory.staleness import stale_concepts
from harmolog.server.memory.usagi import is_usagi, read_usagi
from harmolog.server.sources.standards import BUILT_IN, find_standard

MAX_BYTES = 100 << 20
_FAULTS_SHOWN = 10


class Imported(Result):
    id: str
    rows: int
    precedents: int
    suggestions: int
    rejections: int
    known: int
    """Rows that an earlier import brought. They are not added again, so one that was retracted alone stays so."""
    notes: list[str]


@dataclass(frozen=True)
class _Read:
    format: str
    rows: list[ImportedRow]
    notes: Callable[[Sequence[Decision]], list[str]]
    """On the new decisions that are no rejections."""
    about: Mapping[str, Any] = field(default_factory=dict)


def _usagi(work: Work, file: File, content: bytes, target: str | None, attribute: str | None) -> _Read:
    standard = find_standard(work, target or "omop")
    with scratch_file(file.stored_name) as path:
        path.write_bytes(content)
        table = read_table(path, name=file.name)
    decisions, notes = read_usagi(table, file.base_name, standard, standard.attribute(attribute) if attribute else None)
    if stale := stale_concepts(work.connection, standard, decisions):
        notes.append(
            f"{len(stale):,} of the mappings are stale, and will be asked. To list them: harmolog memory stale omop"
        )
    return _Read("usagi", [ImportedRow(decision, {}, {}) for decision in decisions], lambda _: notes)


def _sssom(work: Work, file: File, content: bytes, target: str | None, attribute: str | None) -> _Read:
    standard, mappings = find_standard(work, target or BUILT_IN), parse_sssom(content, file.base_name)
    reader = RowReader(
        mappings.prefixes, standard, standard.attribute(attribute) if attribute else None, zlib.crc32(content)
    )
    return _Read("sssom", _read_all(mappings, reader, file.base_name), _notes, mappings.about)


def import_mappings(work: Work, file: File, target: str | None, attribute: str | None) -> Imported:
    content = _content(file)
    read = (_usagi if is_usagi(content) else _sssom)(work, file, content, target, attribute)
    rows = read.rows
    work.queue_for(f"imports of {work.project_id}")
    known = _imported_before(work.connection, work.project_id, rows)
    new = [row for row in rows if _gist(row.decision) not in known]
    facts = {
        "file": file.base_name,
        "format": read.format,
        "sha256": hashlib.sha256(content).hexdigest(),
        "rows": len(rows),
    }
    record = work.add("import", facts, payload={"metadata": read.about}).link("wasGeneratedBy", work.activity.id)
    for row in new:
        _add(work, row, record.id)
    affirmed = [row.decision for row in new if not row.decision.context.rejection]
    return Imported(
        id=record.id,
        rows=len(rows),
        precedents=sum(decision.by == "user" for decision in affirmed),
        suggestions=sum(decision.by != "user" for decision in affirmed),
        rejections=len(new) - len(affirmed),
        known=len(rows) - len(new),
        notes=read.notes(affirmed),
    )


def _content(file: File) -> bytes:
    try:
        with file.on_disk() as path, path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file.name}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{file.name} is over {MAX_BYTES >> 20} MiB. Split it into several files.")
    return content


def _read_all(mappings: MappingSet, reader: RowReader, name: str) -> list[ImportedRow]:
    rows, faults = [], []
    for line, row in mappings.rows.items():
        try:
            rows.append(reader.read(row, f"{name}, line {line}"))
        except InputError as error:
            faults.append(f"{name}, line {line}: {error}")
    if faults:
        summary = f"Nothing was imported: {len(faults):,} of {len(mappings.rows):,} rows cannot be used."
        raise InputError("\n".join([summary, *faults[:_FAULTS_SHOWN]]))
    return rows


def _imported_before(connection: Connection, project_id: str, rows: Sequence[ImportedRow]) -> set[tuple[object, ...]]:
    same = among(DecisionRow.key, {question_key(row.decision) or "" for row in rows})
    return set(map(_gist, find_decisions(connection, on_shelves([project_id]), same, col(DecisionRow.run).is_(None))))


def _gist(d: Decision) -> tuple[object, ...]:
    return d.column, d.value, d.attribute, d.target, d.by, d.author, d.context.rejection, d.context.standard


def _add(work: Work, row: ImportedRow, import_id: str) -> None:
    record = add_decision(work.batch, work.project_id, row.decision)
    record.payload = {**(record.payload or {}), "sssom": row.slots, "prefixes": row.prefixes}
    if row.decision.time:
        record.attributes["decided"] = row.decision.time.isoformat()
    name = row.decision.author or ""
    author = Agent("primitive" if name == row.slots.get("mapping_tool") else "person", name)
    record.link("wasGeneratedBy", work.activity.id).link("wasDerivedFrom", import_id)
    record.link("wasAttributedTo", work.batch.agent(work.project_id, author))


def _notes(decisions: Sequence[Decision]) -> list[str]:
    notes = []
    if any(decision.by != "user" for decision in decisions):
        notes.append("Only exact matches that a person made (semapv:ManualMappingCuration) are precedents.")
    if unplaced := sum(decision.kind == "value" and not decision.attribute for decision in decisions):
        notes.append(
            f"{unplaced:,} of the rows name no attribute. They can be searched and exported, but answer no question. "
            "To use them, import the file again and name their attribute (in a command, --attribute)."
        )
    return notes
