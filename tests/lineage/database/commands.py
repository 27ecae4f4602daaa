"""Other processes that use a home, and ways to watch them."""

import subprocess
import sys
from contextlib import contextmanager

from harmolog.lineage.database.connect import open_database

HOLD = """
import sys
from pathlib import Path
from harmolog.lineage.database.connect import open_database

with open_database(url=None, home=Path(sys.argv[1])):
    print("open", flush=True)
    sys.stdin.read()
"""


@contextmanager
def command(script, *arguments, prefix=(), **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*prefix, sys.executable, "-c", script, *map(str, arguments)], **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def holder(home, **options):
    """A command that has opened the home's database, and keeps it open until its input ends."""
    with command(HOLD, home, **options) as process:
        assert process.stdout.readline() == "open\n", process.stderr.read()
        yield process


def scalar(engine, statement):
    with engine.begin() as connection:
        result = connection.exec_driver_sql(statement)
        return result.scalar() if result.returns_rows else None


def ask(home, statement):
    with open_database(url=None, home=home) as engine:
        return scalar(engine, statement)
