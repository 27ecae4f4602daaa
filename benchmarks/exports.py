"""The memory of taking a long output out, at several lengths: python -m benchmarks.exports [ROWS...]"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.apply import HARMOLOG, in_own_home, measure

_CHOICES = {
    "gender": ["female", "male"],
    "race": ["white", "asian", "not reported"],
    "ethnicity": ["hispanic or latino", "unknown"],
    "bmi": [f"{n / 10}" for n in range(170, 450)],
    "tumor_grade": ["G1", "G2", "G3"],
}
_ANSWERS = "kind,column,value,target\n" + "".join(f"column,{name},,{name}\n" for name in ("submitter_id", *_CHOICES))
_FORMATS = {"csv": "a.csv", "parquet": "a.parquet", "parquet-typed": "b.parquet", "datapackage": "package"}


def write_patients(folder: Path, rows: int) -> None:
    chance = np.random.default_rng(1)
    drawn = {name: pa.array(texts).take(chance.integers(0, len(texts), rows)) for name, texts in _CHOICES.items()}
    ids = pa.array(chance.permutation(rows) + 10**8).cast(pa.string())
    pyarrow.csv.write_csv(pa.table({"submitter_id": ids, **drawn}), folder / "patients.csv")
    (folder / "answers.csv").write_text(_ANSWERS)


def _commands(folder: Path) -> dict[str, list[str | Path]]:
    exporting, bundle = ["export", "latest", "--format"], folder / "bundle.zip"
    return {
        "run": ["run", folder / "patients.csv", "--answers", folder / "answers.csv"],
        **{f"export {format}": [*exporting, format, "-o", folder / name] for format, name in _FORMATS.items()},
        "export bundle": [*exporting, "bundle", "--with-sources", "-o", bundle],
        "verify --bundle": ["verify", "--bundle", bundle],
        "backup": ["backup", "-o", folder / "backup.zip"],
        "restore": ["restore", folder / "backup.zip"],
    }


def main(*lengths: int) -> None:
    print("| Rows | Command | CPU seconds | Peak MB |\n|---|---|---|---|")
    for rows in lengths or (500_000, 2_000_000):
        with TemporaryDirectory() as name, TemporaryDirectory() as empty:
            # Apart, since a command's peak counts what its parent held.
            with ProcessPoolExecutor(1) as apart:
                apart.submit(write_patients, folder := Path(name), rows).result()
            for title, command in _commands(folder).items():
                cost = measure([HARMOLOG, *command], in_own_home(Path(empty) if title == "restore" else folder))
                print(f"| {rows:,} | `{title}` | {cost.cpu_seconds:.1f} | {cost.megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
