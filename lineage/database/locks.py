"""File locks. The kernel drops them when their last holder dies, so they are never stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def opened(path: Path, flags: int = os.O_RDWR | os.O_CREAT) -> Iterator[int]:
    first = os.open(path, flags, 0o600)
    # With a standard stream closed, the descriptor would take its number and be overwritten in a child.
    descriptor = fcntl.fcntl(first, fcntl.F_DUPFD_CLOEXEC, 3)
    os.close(first)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[int]:
    """Hold a lock. A child process that is handed the descriptor goes on holding it."""
    with opened(path) as descriptor:
        fcntl.flock(descriptor, mode)
        yield descriptor


def is_free(path: Path, mode: int = fcntl.LOCK_EX) -> bool:
    with opened(path) as descriptor:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        # Closing alone would not do if another thread forked meanwhile.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        return True
