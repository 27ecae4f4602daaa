"""How far a pass over a large file or table has come, for whoever shows it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count, islice
from typing import TypeVar

T = TypeVar("T")

_watcher: ContextVar[Callable[[float], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(show: Callable[[float], None] | None) -> Iterator[None]:
    """`show` gets the share that is done of the current pass."""
    token = _watcher.set(show)
    try:
        yield
    finally:
        _watcher.reset(token)


def reported(items: Iterable[T], size: Callable[[T], int], total: int) -> Iterator[T]:
    """A pass that feeds this one is not shown as well."""
    show, done, source = _watcher.get(), 0, iter(items)
    for number in count():
        with watching(None):
            following = list(islice(source, 1))
        if not following:
            return
        done += size(following[0])
        yield following.pop()
        # The first alone is no pass: much looks only at the start.
        if show and number:
            show(min(done / total, 1))
