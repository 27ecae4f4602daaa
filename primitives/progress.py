"""How far a pass over a large file or table has come, for whoever shows it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_watcher: ContextVar[Callable[[float], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(show: Callable[[float], None]) -> Iterator[None]:
    """`show` gets the share that is done of the current pass."""
    token = _watcher.set(show)
    try:
        yield
    finally:
        _watcher.reset(token)


def reported(items: Iterable[T], size: Callable[[T], int], total: int) -> Iterator[T]:
    show, done = _watcher.get(), 0
    for item in items:
        # The first alone is no pass: much looks only at the start.
        if show and done:
            show(min(done / total, 1))
        done += size(item)
        yield item
