"""What commands cost as whole processes, beside importing pandas and beside the floor of `benchmarks.apply`."""

import os
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.apply import HARMOLOG, Cost, best, floor, measure, write_cohort
from tests.paper_case import ANSWERS, COLUMN_OPTIONS
from tests.shared_data import DATA

_REPEATS = 5


def main() -> None:
    with TemporaryDirectory() as name:
        folder, projects = Path(name), count()
        (folder / "answers.csv").write_text(ANSWERS)
        environment = {k: v for k, v in os.environ.items() if k not in ("HARMOLOG_DATABASE_URL", "HARMOLOG_MODEL")}
        environment["HARMOLOG_HOME"] = str(folder / "home")

        def run(source: Path, *options: str | Path) -> Cost:
            # A project of its own each time, so that memory answers nothing.
            place = ("--project", f"p{next(projects)}", "-o", folder / "out.csv")
            return measure([HARMOLOG, "run", source, "--target", "gdc", *place, *options], environment)

        answers, million = ("--answers", folder / "answers.csv"), write_cohort(folder / "million.csv")
        work: dict[str, Callable[[], Cost]] = {
            "`import pandas`": lambda: measure([sys.executable, "-c", "import pandas"]),
            "`harmolog --help`": lambda: measure([HARMOLOG, "--help"]),
            "`run`, the paper's eleven columns": lambda: run(DATA / "cptac/dou-paper.csv", *COLUMN_OPTIONS, *answers),
            "`run`, all 179 columns of `dou.csv`": lambda: run(DATA / "cptac/dou.csv"),
            "The floor, a million rows": lambda: floor(million),
            "`run`, a million rows": lambda: run(million, *answers),
        }
        # The first round makes the database and fills the cache.
        _, *rounds = ([measured() for measured in work.values()] for _ in range(_REPEATS + 1))
    costs = list(map(best, zip(*rounds, strict=True)))
    print("| Process | Seconds | CPU seconds | Peak MB | Beside its yardstick |\n|---|---|---|---|---|")
    for label, cost, yardstick in zip(work, costs, [costs[0]] * 4 + [costs[4]] * 2, strict=True):
        ratio = cost.seconds / yardstick.seconds
        print(f"| {label} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.megabytes:.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
