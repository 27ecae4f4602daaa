"""Exports of a run's table, spec and questions."""

from functools import partial
from typing import BinaryIO

import pyarrow as pa

from harmolog.lineage.decisions.lookup import IS_OPEN, MOST_ROWS_FIRST, find_decisions, of_run
from harmolog.lineage.queries.standards import get_standard
from harmolog.primitives.deliver.folder import files_of
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.write import write_stream
from harmolog.primitives.wording import counted, quoted
from harmolog.server.audit.exports.format import ExportRequest, Format, Rendered
from harmolog.server.door.access import enter_run
from harmolog.server.door.files import TABLE_MEDIA_TYPES, Body, zipped
from harmolog.server.door.work import Work
from harmolog.server.runs.answers_file import questions_table
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.tables import tables_of
from harmolog.server.runs.view import is_stale
from harmolog.server.sources.standards import load_stored


def _written(cells: pa.Table, format: str, for_spreadsheet: bool = False, sink: BinaryIO | None = None) -> Body:
    return Body(partial(write_stream, cells, format=format, for_spreadsheet=for_spreadsheet), sink)


def _staleness(stored: StoredOutput) -> list[str]:
    note = f"The run's decisions have changed since this output. For a new one: harmolog resume {stored.run.id}"
    return [note] if is_stale(stored.connection, stored.node) else []


def _cells(stored: StoredOutput, table: str | None) -> pa.Table:
    return tables_of(stored, table)[0].made.cells if table else stored.cells


def _values(stored: StoredOutput, table: str | None) -> pa.Table:
    return tables_of(stored, table)[0].values() if table else _cells(stored, None)


def _attributes(stored: StoredOutput, table: str | None) -> dict[str, Attribute]:
    return dict(tables_of(stored, table)[0].attributes()) if table else stored.spec.standard.by_name


def _caveats(stored: StoredOutput) -> list[str]:
    """In a file, nothing tells what awaits an answer from what the source never had."""
    asked, cells = [d for d in stored.decisions if d.status == "open"], stored.output.open_cells
    columns = dict.fromkeys(d.column for d in asked if d.maps)
    attributes = dict.fromkeys(d.attribute for d in asked if d.attribute in stored.output.columns and not d.maps)
    where = f" Questions are open on {quoted(map(str, attributes))}." if attributes else ""
    notes = [f"The output is a draft: {counted(cells, 'cell')} empty for want of an answer.{where}"] * bool(cells)
    missing = f"This draft lacks {counted(len(columns), 'source column')} with no attribute yet: {quoted(columns)}."
    return _staleness(stored) + notes + [missing] * bool(columns)


def _table(work: Work, request: ExportRequest) -> Rendered:
    stored = StoredOutput.find(work, request.run, request.output)
    work.caller.progress(f"Writing {stored.output.rows:,} rows")
    content = _written(_cells(stored, request.table), request.format, request.for_spreadsheet, request._sink)
    return Rendered(content, [stored.node.id], _caveats(stored))


def _typed(work: Work, request: ExportRequest) -> Rendered:
    from harmolog.primitives.deliver.typed import typed_table, write_typed

    stored = StoredOutput.find(work, request.run, request.output)
    work.caller.progress(f"Writing {stored.output.rows:,} rows")
    batches, notes = typed_table(_values(stored, request.table), _attributes(stored, request.table))
    return Rendered(Body(partial(write_typed, batches)), [stored.node.id], _caveats(stored) + notes)


def _origin(stored: StoredOutput) -> str:
    standard = stored.spec.standard
    return f"Harmonized to {standard.name} {standard.version} by Harmolog, in {stored.run.id} as {stored.node.id}."


def _data_package(work: Work, request: ExportRequest) -> Rendered:
    from harmolog.primitives.deliver.data_package import CSV, DESCRIPTOR, descriptor

    stored = StoredOutput.find(work, request.run, request.output)
    cells, attributes = _values(stored, request.table), _attributes(stored, request.table)
    work.caller.progress(f"Writing {stored.output.rows:,} rows")
    csv = _written(cells, "csv")
    about = descriptor(cells, attributes, stored.node.id, _origin(stored), csv.size, csv.sha256())
    files = {CSV: csv, DESCRIPTOR: Body(about)}
    return Rendered(zipped(files), [stored.node.id], _caveats(stored), tuple(files))


def _cbioportal(work: Work, request: ExportRequest) -> Rendered:
    from harmolog.primitives.deliver.cbioportal import Study, cbioportal_files, study_id

    stored = StoredOutput.find(work, request.run, request.output)
    if request.table:
        raise InputError("A cBioPortal study is made of the whole output, so name no table.")
    cells, names = _cells(stored, None), list(stored.datasets)
    study = Study(request.study or study_id(names[0]), request.cancer_type.lower(), ", ".join(names), _origin(stored))
    files, notes = cbioportal_files(cells, _attributes(stored, None), study)
    content = zipped({name: Body(text) for name, text in files.items()})
    return Rendered(content, [stored.node.id], _caveats(stored) + notes, tuple(files))


def _submission(work: Work, request: ExportRequest) -> Rendered:
    stored = StoredOutput.find(work, request.run, request.output)
    if not stored.run.submission:
        raise InputError(f"Run {stored.run.id} made one flat table. For a submission, run its files with --submission.")
    standard = load_stored(work.connection, get_standard(work.connection, stored.run.standard_id))
    files = files_of(stored.made, for_spreadsheet=request.for_spreadsheet)
    content = zipped({name: Body(write) for name, write in files.items()})
    return Rendered(content, [stored.node.id], _caveats(stored), tuple(table.file for table in standard.tables))


def _spec(work: Work, request: ExportRequest) -> Rendered:
    stored = StoredOutput.find(work, request.run, request.output)
    return Rendered(stored.spec_text.encode(), [stored.output.spec], _staleness(stored))


def _questions(work: Work, request: ExportRequest) -> Rendered:
    run = enter_run(work, request.run)
    questions = find_decisions(work.connection, of_run(run.id), IS_OPEN, order=MOST_ROWS_FIRST)
    if any(question.erased for question in questions):
        raise InputError(f"The questions of run {run.id} were erased with its dataset.")
    format = "xlsx" if request.format.endswith("xlsx") else "csv"
    return Rendered(_written(questions_table(questions), format, True), [question.id for question in questions])


FORMATS = {
    **{name: Format(f".{name}", media_type, _table) for name, media_type in TABLE_MEDIA_TYPES.items()},
    "submission": Format(".zip", "application/zip", _submission, is_folder=True),
    "parquet-typed": Format(".typed.parquet", TABLE_MEDIA_TYPES["parquet"], _typed),
    "datapackage": Format(".datapackage.zip", "application/zip", _data_package, is_folder=True),
    "cbioportal": Format(".cbioportal.zip", "application/zip", _cbioportal, is_folder=True),
    "spec": Format(".spec.json", "application/json", _spec),
    "questions": Format(".questions.csv", "text/csv", _questions),
    "questions-xlsx": Format(".questions.xlsx", TABLE_MEDIA_TYPES["xlsx"], _questions),
}
