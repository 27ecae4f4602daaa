"""Printing. Whatever a cell holds stays text: it is neither markup nor an escape sequence."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from harmolog.primitives.wording import counted

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import Console, RenderableType

    from harmolog.lineage.decisions.decision import Decision
    from harmolog.server.operations.jobs import Job

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@cache
def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    # Into a pipe or a file, lines are not folded.
    width = None if stderr or sys.stdout.isatty() else 10_000
    return Console(markup=False, highlight=False, emoji=False, stderr=stderr, width=width)


def text(value: object) -> str:
    return _CONTROL.sub(lambda found: repr(found.group())[1:-1], "" if value is None else str(value))


def say(line: str = "", style: str = "") -> None:
    console().print(text(line), style=style)


def warn(line: str) -> None:
    console(stderr=True).print(text(line), soft_wrap=True)


def print_notes(notes: Iterable[str], style: str = "dim") -> None:
    for note in notes:
        say(f"Note: {note}", style)


def print_json(result: BaseModel) -> None:
    sys.stdout.buffer.write(result.model_dump_json(indent=2).encode() + b"\n")
    sys.stdout.flush()


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        # An id that is cut or folded cannot be copied.
        table.add_column(text(header), overflow="fold", no_wrap=header in ("Run", "Id"))
    for row in rows:
        table.add_row(*map(text, row))
    print_unpadded(table)


def print_unpadded(shown: RenderableType) -> None:
    with console().capture() as captured:
        console().print(shown)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def when(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S %Z}" if time else ""


def print_remainder(total: int, offset: int, shown: int, noun: str) -> None:
    """Says so when a list is empty, or goes on."""
    if not total:
        say(f"There are no {noun}s.")
    elif offset + shown < total:
        say(f"{shown:,} of {counted(total, noun)}. For more: --offset {offset + shown}")


def print_page(headers: Sequence[str], rows: Sequence[Sequence[object]], total: int, offset: int, noun: str) -> None:
    if rows:
        print_table(headers, rows)
    print_remainder(total, offset, len(rows), noun)


def outcome(decision: Decision) -> str:
    from harmolog.server.runs.sentences import outcome_of

    return outcome_of(decision)


def print_job(job: Job, as_json: bool) -> None:
    if as_json:
        print_json(job)
    else:
        say(f"{job.job} on {job.run} is {job.status}. To watch it: harmolog jobs list")
