"""Running a native parser in a process of its own.

The parsers of workbooks and statistical files can crash or exhaust memory on a damaged file. Apart, they take down
only themselves. The child writes a `Parsed` as one line of JSON, and then each column as another.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from tempfile import TemporaryFile

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits

_REFUSED = 3


@dataclass(frozen=True)
class Job:
    path: str
    name: str
    format: str
    version: int | None
    sheet: str | None = None
    earlier_sheet: str | None = None
    encoding: str | None = None
    columns: Sequence[str] = ()
    """Those of another export of the table. They lead to its sheet."""


@dataclass(frozen=True)
class Parsed:
    notes: list[str]
    sheet: str | None = None
    encoding: str | None = None
    headers: list[str] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)
    labels: list[dict[str, str]] = field(default_factory=list)
    percentages: list[list[str]] = field(default_factory=list)
    merged: list[list[int]] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)


Result = tuple[Parsed, Iterable[list[str]]]


@contextmanager
def parsed_apart(module: str, job: Job, kind: str) -> Iterator[Result]:
    """Runs `module`, which calls `serve`. `kind` is what messages call such a file."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with TemporaryFile() as output:
        try:
            child = subprocess.run(
                [sys.executable, "-P", "-W", "ignore", "-m", module],
                input=json.dumps(asdict(job)).encode(),
                stdout=output,
                stderr=subprocess.PIPE,
                env=environment,
                timeout=limits.MAX_PARSER_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise InputError(f"{job.name} was not read within {error.timeout:g} seconds. Save it as CSV.") from error
        if child.returncode:
            raise _failure(job, kind, child.returncode, child.stderr.decode(errors="replace"))
        output.seek(0)
        yield Parsed(**json.loads(output.readline())), map(json.loads, output)


def serve(parse: Callable[[Job], Result]) -> None:
    _limit_resources()
    try:
        parsed, columns = parse(Job(**json.load(sys.stdin)))
        print(json.dumps(asdict(parsed)))
        for column in columns:
            print(json.dumps(column))
    except InputError as error:
        print(json.dumps(str(error)), file=sys.stderr)
        sys.exit(_REFUSED)


def _limit_resources() -> None:
    # Not every system has these limits, and a lower one may be in force already.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (limits.MAX_PARSER_MEMORY, limits.MAX_PARSER_MEMORY))


def _failure(job: Job, kind: str, status: int, errors: str) -> InputError:
    last = errors.strip().rpartition("\n")[2]
    if status == _REFUSED:
        return InputError(json.loads(last))
    if "memory allocation" in errors or "MemoryError" in last:
        return InputError(
            f"{job.name} needs more memory to read than the limit allows. It may be damaged, or have a stray cell "
            "far from the table. Save the table alone as CSV."
        )
    cause = last.partition(": ")[2][:200] if status > 0 else "its parser crashed"
    return InputError(f"{job.name} is damaged or is not {kind} ({cause or last}). Export it again, or save it as CSV.")
