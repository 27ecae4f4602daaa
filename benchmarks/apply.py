"""`harmolog apply` on a million rows, beside the floor: pyarrow reading the same file as text and writing it back."""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.paper_case import ANSWERS, COLUMNS
from tests.shared_data import DATA

ROWS = 1_000_000
HARMOLOG = Path(sys.executable).with_name("harmolog")

_REPEATS = 5
_FLOOR = """
import sys, pyarrow, pyarrow.csv as csv
source, out, *names = sys.argv[1:]
as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string()))
csv.write_csv(csv.read_csv(source, convert_options=as_text), out)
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
    with path.open("w", encoding="utf-8", newline="") as sink:
        writer = csv.writer(sink, lineterminator="\n")
        writer.writerow(COLUMNS)
        writer.writerows(islice(cycle(cohort), rows))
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


def _write_spec(folder: Path) -> Path:
    """The spec of a real run on the paper's rows."""
    answers, spec = folder / "answers.csv", folder / "spec.json"
    answers.write_text(ANSWERS, "utf-8")
    environment = os.environ | {"HARMOLOG_HOME": str(folder / "home")}
    environment.pop("HARMOLOG_DATABASE_URL", None)
    run = [HARMOLOG, "run", write_cohort(folder / "paper.csv", 104), "--target", "gdc", "--answers", answers]
    done = subprocess.run([*run, "--accept-suggestions", "--json"], env=environment, stdout=subprocess.PIPE)
    measure([HARMOLOG, "export", json.loads(done.stdout)["run"], "--format", "spec", "-o", spec], environment)
    return spec


def _apply(spec: Path, cohort: Path) -> Cost:
    return measure([HARMOLOG, "apply", spec, cohort, "-o", cohort.with_name("applied.csv")])


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        spec = _write_spec(folder)
        whole, tenth = write_cohort(folder / "whole.csv"), write_cohort(folder / "tenth.csv", ROWS // 10)
        rounds = [(floor(whole), _apply(spec, whole), _apply(spec, tenth)) for _ in range(_REPEATS)]
    low, large, small = map(best, zip(*rounds, strict=True))
    print("| Process | Rows | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    for label, rows, cost in (("The floor", ROWS, low), ("`apply`", ROWS, large), ("`apply`", ROWS // 10, small)):
        print(f"| {label} | {rows:,} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.megabytes:.0f} |")
    print(f"\nTime: {large.seconds / low.seconds:.2f} times the floor", end="; ")
    print(f"in CPU seconds, {large.cpu_seconds / low.cpu_seconds:.2f} times.")
    print(f"Memory: {large.megabytes / small.megabytes:.2f} times that at a tenth of the rows.")


if __name__ == "__main__":
    main()
