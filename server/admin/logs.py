"""Logs as JSON lines on standard error."""

import json
import logging
from datetime import UTC, datetime

from harmolog.server.privacy.logs import loggable


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return json.dumps({"time": time, "level": record.levelname.lower(), "logger": record.name} | loggable(record))


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("harmolog").setLevel(logging.INFO)
    logging.captureWarnings(True)
