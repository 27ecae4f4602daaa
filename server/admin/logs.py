"""Logs as JSON lines on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

_FIELDS = ("method", "route", "status", "seconds", "job")


class _JsonLines(logging.Formatter):
    """Writes a message's template without its arguments, and an error without its text: either may quote a cell."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": _event(record),
        }
        line |= {name: value for name in _FIELDS if isinstance(value := getattr(record, name, None), str | int | float)}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__name__
            line["trace"] = [f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} {f.name}" for f in frames[-12:]]
        return json.dumps(line)


def _event(record: logging.LogRecord) -> str:
    """Other libraries build some messages from an error's text. Of those, only the place in the code is kept."""
    fixed = record.name.startswith(("harmolog", "uvicorn")) and isinstance(record.msg, str)
    return str(record.msg).strip() if fixed else str(getattr(record, "action", f"{record.funcName}:{record.lineno}"))


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("harmolog").setLevel(logging.INFO)
    logging.captureWarnings(True)
