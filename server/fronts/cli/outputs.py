"""Writing files, but never over what they came from."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.deliver.folder import check_folder
from harmolog.primitives.errors import InputError
from harmolog.primitives.replacing import replacing
from harmolog.server.audit.exports.format import ExportRequest
from harmolog.server.door.files import TABLE_MEDIA_TYPES, Download, Saved
from harmolog.server.door.operation import In, Operation
from harmolog.server.door.requests import ProjectFilter, RunRequest
from harmolog.server.fronts.cli.session import Session
from harmolog.server.fronts.cli.terminal import warn
from harmolog.server.operations.browsing import summarize_run
from harmolog.server.operations.listings import show_run


def check_destination(out: Path, inputs: Iterable[Path | None] = (), datasets: Iterable[Dataset] = ()) -> None:
    """Refuses, before any work, a place that cannot be written or that holds one of the sources."""
    try:
        if out.is_dir():
            raise InputError(f"Cannot write {out}: it is a folder. Name a file.")
        if not out.parent.is_dir():
            raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")
        if not os.access(out if out.exists() else out.parent, os.W_OK):
            raise InputError(f"Cannot write {out}: permission denied.")
        if out.is_file() and (any(_same(out, path) for path in inputs) or any(_holds(out, d) for d in datasets)):
            raise InputError(f"The output {out} would replace its own source. Name another file.")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None


def check_folder_destination(out: Path, inputs: Iterable[Path | None] = (), datasets: Iterable[Dataset] = ()) -> None:
    """The same for an output of several files, which a name that ends in .zip takes as one."""
    if out.suffix.lower() == ".zip":
        return check_destination(out, inputs, datasets)
    sources = (path for each in datasets for path in [out / each.file] if path.is_file() and _holds(path, each))
    return check_folder(out, [*inputs, *sources])


def _check_run_destination(session: Session, run: str, out: Path) -> None:
    datasets = session.perform(show_run, RunRequest(run=run)).datasets if os.path.isfile(out) else []  # noqa: PTH113
    check_destination(out, datasets=datasets)


def _same(out: Path, source: Path | None) -> bool:
    return source is not None and source.exists() and out.samefile(source)


def _holds(out: Path, dataset: Dataset) -> bool:
    """The record keeps no paths, so a source is known by its name and its bytes."""
    if out.resolve().name != dataset.file and out.name != dataset.file:
        return False
    with out.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == dataset.sha256


def save(session: Session, operation: Operation[In, Download], request: In, out: Path) -> Download:
    """The file appears only once its export is in the record."""
    is_device = out.exists() and not out.is_file()
    if isinstance(request, Saved) and getattr(request, "format", None) in TABLE_MEDIA_TYPES and not is_device:
        try:
            with replacing(out.resolve()) as sink:
                made = session.perform(operation, request.into(sink))
        except OSError as error:
            raise InputError(f"Cannot write {out}: {error.strerror}.") from None
    else:
        (made := session.perform(operation, request)).save(out)
    warn_of(made)
    return made


def warn_of(made: Download) -> None:
    for note in made.notes:
        warn(f"Note: {note}")


def download(
    session: Session, operation: Operation[In, Download], request: In, out: Path, run: str | None = None
) -> Download:
    """Performs an export of a run, or else of a whole project, and saves it."""
    if run and isinstance(request, ExportRequest) and request.makes_folder:
        check_folder_destination(out, datasets=session.perform(summarize_run, RunRequest(run=run)).datasets)
    elif run:
        _check_run_destination(session, run, out)
    else:
        from harmolog.server.operations.sources import list_datasets

        check_destination(out, datasets=session.perform(list_datasets, ProjectFilter()).datasets)
    return save(session, operation, request, out)
