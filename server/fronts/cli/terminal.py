"""Printing. Whatever a cell holds stays text: it is neither markup nor an escape sequence."""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harmolog.primitives.wording import counted

# Into a pipe or a file, lines are not folded.
console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 10_000)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True)
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def text(value: object, style: str = "") -> Text:
    shown = "" if value is None else str(value)
    return Text(_CONTROL.sub(lambda found: repr(found.group())[1:-1], shown), style=style)


def say(line: str = "", style: str = "") -> None:
    console.print(text(line, style))


def warn(line: str) -> None:
    errors.print(text(line), soft_wrap=True)


def print_notes(notes: Iterable[str], style: str = "dim") -> None:
    for note in notes:
        say(f"Note: {note}", style)


def print_json(result: BaseModel) -> None:
    sys.stdout.buffer.write(result.model_dump_json(indent=2).encode() + b"\n")
    sys.stdout.flush()


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        # An id that is cut or folded cannot be copied.
        table.add_column(text(header), overflow="fold", no_wrap=header in ("Run", "Id"))
    for row in rows:
        table.add_row(*map(text, row))
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def when(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S %Z}" if time else ""


def print_remainder(total: int, offset: int, shown: int, noun: str) -> None:
    """Says so when a list is empty, or goes on."""
    if not total:
        say(f"There are no {noun}s.")
    elif offset + shown < total:
        say(f"{shown:,} of {counted(total, noun)}. For more: --offset {offset + shown}")
