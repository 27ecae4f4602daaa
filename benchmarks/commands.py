"""What commands cost as whole processes, beside importing pandas."""

import os
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.apply import HARMOLOG, Cost, best, measure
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

        answers = "--answers", folder / "answers.csv"
        work: dict[str, Callable[[], Cost]] = {
            "`import pandas`": lambda: measure([sys.executable, "-c", "import pandas"]),
            "`harmolog --help`": lambda: measure([HARMOLOG, "--help"]),
            "`run`, the paper's eleven columns": lambda: run(DATA / "cptac/dou-paper.csv", *COLUMN_OPTIONS, *answers),
            "`run`, all 179 columns of `dou.csv`": lambda: run(DATA / "cptac/dou.csv"),
        }
        # The first round makes the database and fills the cache.
        _, *rounds = ([measured() for measured in work.values()] for _ in range(_REPEATS + 1))
    costs = list(map(best, zip(*rounds, strict=True)))
    print("| Process | Seconds | CPU seconds | Peak MB | Times pandas |\n|---|---|---|---|---|")
    for label, cost in zip(work, costs, strict=True):
        ratio = cost.seconds / costs[0].seconds
        print(f"| {label} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.megabytes:.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
