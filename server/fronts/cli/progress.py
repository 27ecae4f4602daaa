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
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}{task.fields[again]}", markup=False)
    columns = SpinnerColumn(), label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        bar.add_task(text(doing), total=None, again="")
        (task,), passes = bar.tasks, 1

        def begin(doing: str) -> None:
            nonlocal passes
            task.description, task.total, task.completed, task.fields["again"], passes = text(doing), None, 0, "", 1

        def advance(share: float) -> None:
            """A step may go over its table several times. Between the passes it is unknown how much is left."""
            nonlocal passes
            if share < task.completed / 2:
                task.completed, task.fields["again"] = 0, f", pass {(passes := passes + 1)}"
            task.completed = max(task.completed, share)
            task.total = 1 if task.completed < 1 else None

        with watching(advance):
            yield begin
