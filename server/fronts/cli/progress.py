"""What a command is doing, and a bar for each pass over a long table. Only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from harmolog.primitives.progress import watching
from harmolog.server.fronts.cli.terminal import console, text


@contextmanager
def progress_bar(doing: str = "Working") -> Iterator[Callable[[str], None]]:
    """Gives a function that takes what is done next."""
    if not sys.stderr.isatty():
        yield lambda doing: None
        return
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:

        def begin(doing: str) -> None:
            # Only a new task can be without a total again.
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(text(doing), total=None)

        begin(doing)
        with watching(lambda share: bar.update(bar.task_ids[0], completed=share, total=1)):
            yield begin
