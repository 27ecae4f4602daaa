"""How exports and `verify` grow with the record, and the record with the rows.

python -m benchmarks.record [RUNS [ROWS]]
"""

import csv
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from harmolog.lineage.graph.batch import Actor
from harmolog.lineage.prov.notations import NOTATIONS
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.door.files import File
from harmolog.server.operations.catalog import all_operations
from harmolog.server.settings import Settings

EXAMPLES = Path(__file__).parent.parent / "examples"
RUNS, ROWS, GROWTH = 10, 1_000_000, 10


@contextmanager
def empty_home() -> Iterator[Door]:
    with tempfile.TemporaryDirectory() as home, Door(Settings(home=Path(home), user="benchmark")) as door:
        yield door


def perform(door: Door, name: str, **fields: Any) -> Any:
    operation = all_operations()[name]
    return door.perform(operation, operation.request(**fields), Caller(Actor("benchmark"), "benchmark"))


def harmonize(door: Door, path: Path, project: str) -> int:
    """Runs the example's answers on a file, and gives the number of records that the project then has."""
    answers = File.at(EXAMPLES / "answers.csv")
    perform(door, "run", files=[File.at(path)], answers_file=answers, project=project, method="lexical")
    return next(int(head.seq) for head in perform(door, "list_projects").projects if head.name == project)


def seconds(door: Door, name: str, **fields: Any) -> float:
    """By the clock, so that Postgres's part counts too. The better of two."""
    times = []
    for _ in range(2):
        started = time.perf_counter()
        perform(door, name, **fields)
        times.append(time.perf_counter() - started)
    return min(times)


def costs(door: Door, runs: int) -> tuple[int, dict[str, float]]:
    """Adds runs to the project. Then its records, and the milliseconds that each task takes for one of them."""
    records = max(harmonize(door, EXAMPLES / "cohort.csv", "default") for _ in range(runs))
    times = {"`verify`": seconds(door, "verify")}
    times |= {f"`{name}`": seconds(door, "export_prov", project="default", format=name) for name in NOTATIONS}
    return records, {task: 1000 * taken / records for task, taken in times.items()}


def records_of_run(rows: int) -> int:
    with (EXAMPLES / "cohort.csv").open(newline="") as file:
        header, *cohort = csv.reader(file)
    with empty_home() as door, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cohort.csv")
        with path.open("w", newline="") as file:
            # Each row gets an identifier of its own, so that distinct values grow with the rows too.
            numbered = ([f"P-{number:07}", *row[1:]] for number, row in enumerate(islice(cycle(cohort), rows)))
            csv.writer(file).writerows([header, *numbered])
        return harmonize(door, path, "default")


def bundle_size(door: Door) -> float:
    """In kB, of the newest run."""
    return len(perform(door, "export", run="latest", format="bundle").content) / 1000


def main(runs: int = RUNS, rows: int = ROWS) -> None:
    with empty_home() as door:
        (few, small), early = costs(door, runs), bundle_size(door)
        (many, large), late = costs(door, runs * (GROWTH - 1)), bundle_size(door)
    print("| Measure | Small | Large | Large / small |\n|---|---|---|---|")
    print(f"| Records in the project | {few:,} | {many:,} | {many / few:.1f} |")
    for task in small:
        print(f"| {task}, ms a record | {small[task]:.2f} | {large[task]:.2f} | {large[task] / small[task]:.2f} |")
    print(f"| A run's bundle, kB | {early:.0f} | {late:.0f} | {late / early:.2f} |")
    short, long = records_of_run(100), records_of_run(rows)
    print(f"| Records of a run on 100 and on {rows:,} rows | {short} | {long} | {long / short:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
