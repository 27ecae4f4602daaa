"""The memory of work on tables that it could not hold: a join of ten million rows to as many, and a 5 GB file.

python -m benchmarks.long_tables [join|file]      It needs 20 GB of disk.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.apply import HARMOLOG, LONG, ROWS, in_own_home, measure, write_cohort
from tests.paper_case import ANSWERS

_FILE_ROWS = 58_000_000
_PATIENTS = {"gender": ["female", "male"], "race": ["white", "asian"], "ethnicity": ["hispanic or latino", "unknown"]}
_TUMORS = {"bmi": [f"{n / 10}" for n in range(170, 450)], "tumor_grade": ["G1", "G2", "G3"]}
_JOIN = "kind,dataset,column,value,target\njoin,patients,submitter_id,tumors: pid,one-to-one\ncolumn,tumors,pid,,\n"
_JOIN += "".join(f"column,patients,{name},,{name}\n" for name in ("submitter_id", *_PATIENTS))
_JOIN += "".join(f"column,tumors,{name},,{name}\n" for name in _TUMORS)


def _write(path: Path, key: str, numbers: np.ndarray, choices: dict[str, list[str]]) -> Path:
    chance = np.random.default_rng(1)
    with pyarrow.csv.CSVWriter(path, pa.schema((name, pa.string()) for name in (key, *choices))) as writer:
        for some in np.split(numbers, len(numbers) // ROWS):
            ids = pc.utf8_replace_slice(pc.utf8_lpad(pa.array(some).cast(pa.string()), 8, "0"), 0, 0, "PT-")
            drawn = {
                name: pa.array(texts).take(chance.integers(0, len(texts), ROWS)) for name, texts in choices.items()
            }
            writer.write(pa.table({key: ids, **drawn}))
    return path


def _inputs(case: str, folder: Path) -> tuple[list[Path], str]:
    if case == "file":
        return [write_cohort(folder / "cohort.csv", _FILE_ROWS)], ANSWERS
    patients = _write(folder / "patients.csv", "submitter_id", np.arange(LONG), _PATIENTS)
    return [patients, _write(folder / "tumors.csv", "pid", np.random.default_rng(2).permutation(LONG), _TUMORS)], _JOIN


def main(*cases: str) -> None:
    print("| Case | GB of CSV | Command | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    for case in cases or ("join", "file"):
        with TemporaryDirectory() as name:
            (files, answers), folder = _inputs(case, Path(name)), Path(name)
            (folder / "answers.csv").write_text(answers)
            size = sum(file.stat().st_size for file in files) / 1e9
            for command in (["run", *files, "--answers", folder / "answers.csv"], ["verify"]):
                cost = measure([HARMOLOG, *command], in_own_home(folder))
                print(
                    f"| {case} | {size:.1f} | `{command[0]}` | {cost.cpu_seconds:.0f} | {cost.megabytes:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
