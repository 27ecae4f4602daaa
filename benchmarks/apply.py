"""`apply` and `run` on ten million rows, beside a Polars script and the floor: pyarrow copying the file as text.

python -m benchmarks.apply [ROWS [ROUNDS]]
"""

import csv
import filecmp
import io
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.paper_case import ANSWERS, COLUMNS
from tests.shared_data import DATA

ROWS, LONG = 1_000_000, 10_000_000
HARMOLOG = Path(sys.executable).with_name("harmolog")

_SCRIPT = Path(__file__).with_name("polars_script.py")
_FLOOR = """
import sys, pyarrow, pyarrow.csv as csv
source, out, *names = sys.argv[1:]
as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string()))
with csv.open_csv(source, convert_options=as_text) as batches, csv.CSVWriter(out, batches.schema) as writer:
    for batch in batches:
        writer.write_batch(batch)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_cohort(path: Path, rows: int = ROWS) -> Path:
    """The eleven columns of the paper's table, repeated to so many rows."""
    with (DATA / "cptac" / "dou-paper.csv").open(encoding="utf-8", newline="") as source:
        cohort = [[row[column] for column in COLUMNS] for row in csv.DictReader(source)]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([COLUMNS, *cohort])
    header, *lines = text.getvalue().encode().splitlines(keepends=True)
    with path.open("wb") as sink:
        sink.writelines(chain([header], repeat(b"".join(lines), rows // len(lines)), lines[: rows % len(lines)]))
    return path


def measure(command: Sequence[str | Path], environment: dict[str, str] | None = None) -> Cost:
    """What a whole process costs. Exit status 3, done with questions open, is no failure."""
    start = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 3):
        raise subprocess.CalledProcessError(process.returncode, command)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e6)


def floor(cohort: Path) -> Cost:
    return measure([sys.executable, "-c", _FLOOR, cohort, cohort.with_name("floor.csv"), *COLUMNS])


def best(costs: Sequence[Cost]) -> Cost:
    """The least time, which other work on the machine disturbed least, and the most memory."""
    return Cost(min(c.seconds for c in costs), min(c.cpu_seconds for c in costs), max(c.megabytes for c in costs))


def in_own_home(folder: Path) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name != "HARMOLOG_DATABASE_URL"}
    return environment | {"HARMOLOG_HOME": str(folder / "home")}


def _run(cohort: Path, *options: str | Path) -> Cost:
    """Into an empty database that has been laid out, so that nothing of the table is stored yet."""
    with TemporaryDirectory() as name:
        (answers := Path(name, "answers.csv")).write_text(ANSWERS, "utf-8")
        environment = in_own_home(Path(name))
        measure([HARMOLOG, "runs"], environment)
        cost = measure([HARMOLOG, "run", cohort, "--answers", answers, "--accept-suggestions", *options], environment)
        measure([HARMOLOG, "export", "latest", "--format", "spec", "-o", cohort.with_suffix(".json")], environment)
    return cost


def _script(cohort: Path, spec: Path) -> Cost:
    steps = json.loads(spec.read_text("utf-8"))["steps"]
    lookups = cohort.with_name("lookups.json")
    lookups.write_text(json.dumps({step["column"]: step["values"] for step in steps if "values" in step}))
    return measure([sys.executable, _SCRIPT, lookups, cohort, cohort.with_name("scripted.csv")])


def main(rows: int = LONG, rounds: int = 3) -> None:
    with TemporaryDirectory() as name:
        long, tenth = write_cohort(Path(name, "long.csv"), rows), write_cohort(Path(name, "tenth.csv"), rows // 10)
        spec, applied, recorded = tenth.with_suffix(".json"), Path(name, "applied.csv"), Path(name, "recorded.csv")
        work = {
            "`run`, a tenth of the rows": lambda: _run(tenth),
            "The floor": lambda: floor(long),
            "The Polars script": lambda: _script(long, spec),
            "`apply`": lambda: measure([HARMOLOG, "apply", spec, long, "-o", applied]),
            "`run`, with `-o`": lambda: _run(long, "-o", recorded),
            "`run`": lambda: _run(long),
        }
        measured = [[each() for each in work.values()] for _ in range(rounds)]
        same = all(filecmp.cmp(applied, other, shallow=False) for other in (recorded, Path(name, "scripted.csv")))
    costs = dict(zip(work, map(best, zip(*measured, strict=True)), strict=True))
    print("| Process | Seconds | CPU seconds | Times the floor | Peak MB |\n|---|---|---|---|---|")
    for label, cost in costs.items():
        times = cost.cpu_seconds / costs["The floor"].cpu_seconds
        print(f"| {label} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {times:.2f} | {cost.megabytes:.0f} |")
    print(f"\nThe script, `apply` and `run` wrote {'the same' if same else 'DIFFERENT'} bytes.")
    sys.exit(not same)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
