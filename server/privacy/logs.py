"""What a log may hold."""

import logging
import traceback
from pathlib import Path

_FIELDS = ("method", "route", "status", "seconds", "job")


def loggable(record: logging.LogRecord) -> dict[str, object]:
    """A message's template without its arguments, and an error without its text: either may quote a cell."""
    line: dict[str, object] = {"event": _event(record)}
    line |= {name: value for name in _FIELDS if isinstance(value := getattr(record, name, None), str | int | float)}
    if record.exc_info and (error := record.exc_info[1]):
        frames = traceback.extract_tb(error.__traceback__)
        line["error"] = type(error).__name__
        line["trace"] = [f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} {f.name}" for f in frames[-12:]]
    return line


def _event(record: logging.LogRecord) -> str:
    """Other libraries build some messages from an error's text. Of those, only the place in the code is kept."""
    fixed = record.name.startswith(("harmolog", "uvicorn")) and isinstance(record.msg, str)
    return str(record.msg).strip() if fixed else str(getattr(record, "action", f"{record.funcName}:{record.lineno}"))
