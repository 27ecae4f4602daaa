"""Loading a local table and saving an output, for a client that sees the rows of neither."""

from pathlib import Path

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.table import Reading
from harmolog.primitives.tables.write import format_of
from harmolog.server.audit.exports.format import ExportRequest
from harmolog.server.door.access import DEFAULT_PROJECT
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.door.files import Download, File
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.fronts.mcp.folders import Folders
from harmolog.server.operations.exports import export
from harmolog.server.operations.listings import show_run
from harmolog.server.operations.sources import AddDatasetRequest, add_dataset
from harmolog.server.privacy.refusals import OpenRefusal


# It has no `header_row`, by which a client could have any patient's row shown to it as the headers.
class LoadRequest(Request):
    path: str
    """A table's file. A relative path starts in the first folder that is served."""
    name: Name | None = None
    """The dataset's name. By default, the file's stem."""
    project: Name = DEFAULT_PROJECT
    sheet: str | None = None
    """The sheet of a workbook. By default, the first."""


class Loaded(Result):
    dataset: str
    project: str
    version: int
    rows: int
    columns: tuple[str, ...]


def load_file(door: Door, caller: Caller, folders: Folders, request: LoadRequest) -> Loaded:
    """Store a local table as a dataset, and list its columns. To harmonize it, give its name to `run`."""
    file = File.at(folders.source(request.path), request.path)
    reading = Reading(sheet=request.sheet) if request.sheet else None
    adding = AddDatasetRequest(file=file, name=request.name, project=request.project, reading=reading)
    added = door.perform(add_dataset, adding, caller).dataset
    return Loaded(
        dataset=added.name, project=request.project, version=added.version, rows=added.rows, columns=added.columns
    )


class SaveRequest(RunRequest):
    path: str
    """A new file: .csv, .tsv, .parquet or .xlsx for the table, or .json for the spec."""


class Saved(Result):
    path: str
    status: str
    """A `draft` has empty cells where questions are open."""
    questions: int


def save_output(door: Door, caller: Caller, folders: Folders, request: SaveRequest) -> Saved:
    """Write a run's harmonized table, or its spec, to a local file. Its rows are not returned."""
    path, run = folders.destination(request.path), door.perform(show_run, RunRequest(run=request.run), caller)
    if run.status in ("stale", "unfinished"):
        raise OpenRefusal(f"The run is {run.status}. Resume it first.")
    door.perform(save_export, _SaveExportRequest(run=run.run, format=_format(path), path=path), caller)
    folders.saved.add(path)
    return Saved(path=str(path), status=run.status, questions=run.questions)


def _format(path: Path) -> str:
    try:
        return "spec" if path.suffix.lower() == ".json" else format_of(path)
    except InputError as error:
        raise OpenRefusal(f"{error} For the spec, end it with .json.") from None


class _SaveExportRequest(ExportRequest):
    path: Path


@operation(Effect.WRITES, role=Role.CURATOR)
def save_export(work: Work, request: _SaveExportRequest) -> Result:
    """An export whose bytes go to a file, in the transaction that records it, and never to the caller."""
    download = export.function(work, request)
    work.batch.effects.append(lambda connection: _write(download, request.path))
    return Result()


def _write(download: Download, path: Path) -> None:
    try:
        download.save(path)
    except InputError as error:
        raise OpenRefusal(str(error)) from None
