"""One use of a primitive."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from harmolog.lineage.graph.batch import new_id


@dataclass
class Call:
    name: str
    version: str
    parameters: dict[str, Any]
    result: dict[str, Any] | None = None
    """What it returned. It is kept as a payload, so it may quote cells."""
    facts: dict[str, Any] = field(default_factory=dict)
    """More attributes of the record. Like the parameters they cannot be erased, so they never quote cells."""
    result_id: str = field(default_factory=lambda: new_id("result"))
    id: str = field(default_factory=lambda: new_id("call"))
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0.0
    status: str = "failed"

    @contextmanager
    def timed(self) -> Iterator[None]:
        clock = time.perf_counter()
        try:
            yield
            self.status = "done"
        finally:
            self.seconds = round(time.perf_counter() - clock, 6)

    def attributes(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "version": self.version,
            "parameters": self.parameters,
            "status": self.status,
            "started": self.started.isoformat(),
            "seconds": self.seconds,
            "result": self.result_id if self.result is not None else None,
            **self.facts,
        }
