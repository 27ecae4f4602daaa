"""Writing a file whole or not at all. Until it is whole nobody else can read it, and a kill leaves nothing of it."""

import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_PARTIAL = ".harmolog-{}.partial"
_DESCRIPTORS = Path("/proc/self/fd")


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on disk.

    It has no name meanwhile. Where the system cannot do that, the next write to the folder removes what a kill left.
    """
    _sweep(path.parent)
    partial = path.with_name(_PARTIAL.format(secrets.token_hex(6)))
    mode = 0o600 if private else _usual_mode(path, partial)
    with os.fdopen(_create(partial), "w+b") as file:
        try:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if not partial.exists():
                # Only when given a descriptor does Python call linkat, which follows the link in /proc.
                os.link(_DESCRIPTORS / str(file.fileno()), partial, src_dir_fd=file.fileno())
            with suppress(PermissionError):  # Some file systems have no modes.
                partial.chmod(mode)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _create(partial: Path) -> int:
    if hasattr(os, "O_TMPFILE") and _DESCRIPTORS.exists():
        with suppress(OSError):
            return os.open(partial.parent, os.O_TMPFILE | os.O_RDWR, 0o600)
    return os.open(partial, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600)


def _usual_mode(path: Path, unused: Path) -> int:
    """That of the file which is replaced, or else what a new file gets here. Reading the umask would change it."""
    if path.exists():
        return stat.S_IMODE(path.stat().st_mode)
    unused.touch(exist_ok=False)
    mode = stat.S_IMODE(unused.stat().st_mode)
    unused.unlink()
    return mode


def _sweep(folder: Path) -> None:
    for partial in folder.glob(_PARTIAL.format("*")):
        # An empty one holds nothing, and may be so new that its writer has not locked it yet.
        with suppress(OSError):
            if partial.lstat().st_uid == os.geteuid() and partial.stat().st_size:
                with partial.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    partial.unlink()
