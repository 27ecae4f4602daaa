"""Operations on files that need no database, and are not recorded."""

import shutil
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from harmolog.primitives.applying import apply_spec
from harmolog.primitives.engine.spec import load_spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.scratch import scratch_folder
from harmolog.primitives.standards.redcap_export import columns_described
from harmolog.primitives.tables.read import OpenTable, read_table, reopen
from harmolog.primitives.tables.table import Reading, Table
from harmolog.server.door.files import TABLE_MEDIA_TYPES, Body, Download, File, with_names, zipped
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.sources.reading import reading_of

if TYPE_CHECKING:
    from harmolog.server.door.work import Work


class PreviewRequest(Request):
    file: File
    rows: int = Field(default=10, ge=0)
    reading: Reading | None = None
    """How to read the file, where that is not to be detected."""
    dictionary: File | None = None
    """The REDCap dictionary that the file's codes belong to."""
    quick: bool = False
    """Read only the top of a large file. Its rows are then not counted, and a fault further down is not found."""


class Preview(Result):
    holds_rows = True

    columns: list[str]
    row_count: int | None
    rows: list[list[str]]
    notes: list[str]
    descriptions: dict[str, str]
    reading: Reading
    describes: list[str] = []
    """If the file is a REDCap dictionary, the columns of its export."""


@operation(Effect.READS, "POST /preview", role=Role.VIEWER)
def preview(work: "Work", request: PreviewRequest) -> Preview:
    """Show how a file is read."""
    file, reading = request.file, reading_of(request.reading, request.dictionary) or Reading()
    only_top = request.quick and file.is_large
    with file.on_disk() as path:
        if only_top:
            table = _top(reopen(path, reading, name=file.name))
        else:
            table = read_table(path, reading, name=file.name, may_be_long=True)
    shown = table.cells.slice(0, min(request.rows, table.cells.num_rows))
    return Preview(
        columns=table.cells.column_names,
        row_count=None if only_top else table.cells.num_rows,
        rows=[list(row.values()) for row in shown.to_pylist()],
        notes=list(table.notes),
        descriptions=table.descriptions,
        reading=table.reading,
        describes=columns_described(table),
    )


def _top(opened: OpenTable) -> Table:
    cells = next(opened.parts(opened.columns, may_be_empty=True))
    return Table(cells, opened.reading, opened.descriptions, tuple(opened.notes))


class ApplyRequest(Request):
    spec: File
    files: list[File]
    """Bound to the spec's datasets by name."""
    names: list[str] = []
    """The dataset of each file, in order, where the files' own names do not tell."""
    format: Literal["csv", "tsv", "parquet", "xlsx"] = "csv"
    partial: bool = False
    """Leave empty the cells that the spec does not cover, instead of refusing."""
    for_spreadsheet: bool = False


@operation(Effect.READS, "POST /apply", role=Role.VIEWER)
def apply(work: "Work", request: ApplyRequest) -> Download:
    """Replay a spec on files. A submission's tables come zipped."""
    with ExitStack() as stack:
        files = {stack.enter_context(file.on_disk()): file for file in (request.spec, *request.files)}
        spec_path, *paths = files
        names = request.names or [file.base_name for file in request.files]
        try:
            spec = load_spec(spec_path)
            out = stack.enter_context(scratch_folder()) / ("output" if spec.tables else f"output.{request.format}")
            done = apply_spec(spec, paths, names, out, partial=request.partial, for_spreadsheet=request.for_spreadsheet)
        except InputError as error:
            raise InputError(with_names(str(error), files)) from None
        draft = [f"This is a draft. Still open: {'; '.join(done.open)}."] if done.open else []
        notes = tuple(with_names(note, files) for note in [*draft, *done.notes])
        made = sorted(out.iterdir()) if spec.tables else [out]
        bodies = {path.name: Body(partial(shutil.copyfileobj, stack.enter_context(path.open("rb")))) for path in made}
        if spec.tables:
            return Download(name="output.zip", media_type="application/zip", body=zipped(bodies), notes=notes)
        return Download(name=out.name, media_type=TABLE_MEDIA_TYPES[request.format], body=bodies[out.name], notes=notes)
