"""Temporary files that may hold cells. Only their owner can read them, and a sweep removes what a kill left."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "harmolog-scratch-"
# Held while the folder is in use. The kernel lets go of it however the process ends.
_LOCK = ".lock"


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """By default in the temporary folder. What is to be renamed into place must be on the same file system."""
    sweep_scratch(within)
    # It gets the name that a sweep looks for only once it is locked.
    new = Path(tempfile.mkdtemp(prefix=f".{_PREFIX}", dir=within))
    with (new / _LOCK).open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder = new.rename(new.with_name(new.name.removeprefix(".")))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_file(name: str) -> Iterator[Path]:
    """An empty file of that name."""
    with scratch_folder() as folder:
        (folder / name).touch(mode=0o600)
        yield folder / name


def sweep_scratch(within: Path | None = None) -> None:
    """Removes this user's scratch folders whose process has ended."""
    for folder in Path(within or tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.geteuid():
                with (folder / _LOCK).open("ab") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
