"""Shaping long tables once for all the actions that follow each other, since a join may take a minute."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import pyarrow as pa

from harmolog.primitives.engine.local.prepared import Prepared, prepare
from harmolog.primitives.engine.steps.step import Step

_last: ContextVar[dict[str, Prepared]] = ContextVar("last")


@contextmanager
def keeping_prepared() -> Iterator[None]:
    """Their cells are on disk until it ends, and no longer."""
    token = _last.set(_last.get({}))
    try:
        yield
    finally:
        _last.reset(token)


def prepared_once(dataset_ids: Sequence[str], steps: Sequence[Step], tables: Mapping[str, pa.Table]) -> Prepared:
    # With no step they are the sources themselves, which may be tied to this action's connection.
    last, key = _last.get({}) if steps else {}, repr((dataset_ids, steps))
    if key not in last:
        last.clear()
        last[key] = prepare(steps, tables)
    return last[key]
