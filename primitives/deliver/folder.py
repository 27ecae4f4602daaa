"""A set of files: as a folder that is written whole or not at all."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import BinaryIO

from harmolog.primitives.deliver.tables import MadeTable
from harmolog.primitives.errors import InputError
from harmolog.primitives.scratch import scratch_folder
from harmolog.primitives.tables.write import FORMATS, write_stream

Writer = Callable[[BinaryIO], object]


def written(tables: Mapping[str, MadeTable]) -> list[MadeTable]:
    """Those that have a file."""
    return [made for made in tables.values() if made.rows or not made.table.optional]


def files_of(tables: Mapping[str, MadeTable], *, for_spreadsheet: bool = False) -> dict[str, Writer]:
    return {
        made.table.file: partial(write_stream, made.cells, format=made.table.format, for_spreadsheet=for_spreadsheet)
        for made in written(tables)
    }


def check_folder(path: Path, sources: Iterable[Path | None] = ()) -> None:
    """Refuses, before any work, a place that cannot become the folder."""
    folder = Path(os.path.realpath(path))
    if not folder.is_dir() and (folder.exists() or path.suffix.lower().removeprefix(".") in FORMATS):
        raise InputError(
            f"Cannot write {path}: that names a file, and this output is a folder of tables. Name a folder."
        )
    if not folder.parent.is_dir() or not os.access(folder.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder.parent} is not a folder that you can write to.")
    held = [source for source in [Path.cwd(), *sources] if source and source.resolve().is_relative_to(folder)]
    if held:
        raise InputError(f"Cannot write {path}: it is replaced as a whole, and holds {held[-1]}. Name a new folder.")


def write_folder(files: Mapping[str, Writer | Path], path: Path, replaces: Collection[str] = ()) -> None:
    """An earlier folder stays until the new one is on disk. Then its files named in `replaces` go, and others stay."""
    folder = Path(os.path.realpath(path))
    try:
        check_folder(path)
        kept = _kept(path, {*files, *replaces}) if folder.exists() else []
        with scratch_folder(folder.parent) as staging:
            new, old = staging / "new", staging / "old"
            new.mkdir()
            for name, content in files.items():
                _write(new / name, content)
            for other in kept:
                shutil.copy2(other, new, follow_symlinks=False)
            _exchange(new, folder, old)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _kept(path: Path, ours: Collection[str]) -> list[Path]:
    """A table that is none of ours would be handed in with them."""
    others = [entry for entry in sorted(path.iterdir()) if entry.name not in ours or entry.is_dir()]
    suffixes = {Path(name).suffix for name in ours}
    if strange := [entry.name for entry in others if entry.is_dir() or entry.suffix in suffixes]:
        raise InputError(
            f"Cannot write {path}: it holds {strange[0]}, which is no part of this output. Move that, "
            "or name a new folder."
        )
    return others


def _write(path: Path, content: Writer | Path) -> None:
    """A path is a finished file on the same file system, which is moved."""
    if isinstance(content, Path):
        content.rename(path)
        return
    with path.open("xb") as file:
        content(file)
        file.flush()
        os.fsync(file.fileno())


def _exchange(new: Path, folder: Path, old: Path) -> None:
    try:
        if folder.exists():
            shutil.copymode(folder, new)
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and new.exists():
            old.rename(folder)
