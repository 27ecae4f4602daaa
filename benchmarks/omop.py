"""A million Synthea events to OMOP, beside the floor: pyarrow reading the same files as text and writing them back."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.apply import HARMOLOG, best, measure
from tests.shared_data import DATA, ROOT

EVENTS = 1_000_000
FILES = ("patients", "encounters", "conditions", "medications", "procedures", "observations")
_REPEATS = 3
_FLOOR = """
import sys, pyarrow, pyarrow.csv as csv
for source in sys.argv[1:]:
    names = open(source).readline().strip().split(",")
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string()))
    csv.write_csv(csv.read_csv(source, convert_options=as_text), source + ".copy")
"""


def write_export(folder: Path, events: int = EVENTS) -> list[Path]:
    """The public patients again and again, each time with other identifiers, and with their lives moved in time."""
    tables = {name: _as_text(DATA / "omop" / "synthea" / f"{name}.csv") for name in FILES}
    copies = -(-events // sum(tables[name].num_rows for name in FILES[2:]))
    for name, table in tables.items():
        copy, rows = np.divmod(np.arange(copies * table.num_rows), table.num_rows)
        columns = {header: _varied(header, table[header].take(rows), copy) for header in table.column_names}
        csv.write_csv(
            pa.table(columns), folder / f"{name}.csv", csv.WriteOptions(quoting_style="none", quoting_header="none")
        )
    return [folder / f"{name}.csv" for name in FILES]


def _as_text(path: Path) -> pa.Table:
    types = dict.fromkeys(csv.open_csv(path).schema.names, pa.string())
    return csv.read_csv(
        path, convert_options=csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)
    )


def _varied(header: str, cells: pa.ChunkedArray, copy: np.ndarray) -> pa.ChunkedArray:
    if header in ("Id", "PATIENT", "ENCOUNTER"):
        return pc.binary_join_element_wise(
            pc.utf8_slice_codeunits(cells, 0, 30), pa.array(copy + 100_000).cast(pa.string()), ""
        )
    if not header.endswith(("DATE", "START", "STOP")):
        return cells
    timed = pc.any(pc.ends_with(cells, "Z"), min_count=0).as_py()
    moments = pc.utf8_rtrim(cells, "Z").cast(pa.timestamp("s"))
    moved = pc.subtract(moments, pa.array(copy * (86_400 - timed), pa.duration("s")))
    return pc.strftime(moved, "%Y-%m-%dT%H:%M:%SZ" if timed else "%Y-%m-%d")


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        environment = {key: value for key, value in os.environ.items() if key != "HARMOLOG_DATABASE_URL"}
        environment["HARMOLOG_HOME"] = str(folder / "home")
        files, spec = write_export(folder), folder / "spec.json"
        measure([HARMOLOG, "vocabularies", "add", DATA / "omop" / "vocabulary"], environment)
        options = ("--target", "omop", "--answers", ROOT / "examples" / "synthea-omop.csv", "-o", folder / "omop")
        run = measure([HARMOLOG, "run", *files, *options], environment)
        measure([HARMOLOG, "export", "latest", "--format", "spec", "-o", spec], environment)
        commands = ([sys.executable, "-c", _FLOOR, *files], [HARMOLOG, "apply", spec, *files, "-o", folder / "again"])
        floor, apply = map(
            best, zip(*([measure(command) for command in commands] for _ in range(_REPEATS)), strict=True)
        )
    print("| Process | Seconds | CPU seconds | Peak MB | CPU, beside the floor |\n|---|---|---|---|---|")
    for label, cost in (("The floor", floor), ("`apply`", apply), ("`run`", run)):
        ratio = cost.cpu_seconds / floor.cpu_seconds
        print(f"| {label} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {cost.megabytes:.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
