"""What checks add to the CPU time of a run, on a million patients with identifiers, ages, events and measurements."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.apply import HARMOLOG, ROWS, in_own_home, measure
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.spec import Spec, load_spec

_UNITS = {"age_at_diagnosis": "days", "height": "cm", "weight": "kg"}
_UNITS |= dict.fromkeys(("days_to_birth", "days_to_death", "days_to_last_follow_up"), "days")


def cohort(rows: int) -> pa.Table:
    """No two rows are alike, which is the worst case: nothing can be worked out once for many."""
    chance = np.random.default_rng(1)
    age, last = chance.integers(11_000, 28_000, rows), chance.integers(1, 3_000, rows)
    height, bmi, nodes = chance.integers(148, 198, rows), chance.uniform(17, 45, rows), chance.integers(1, 40, rows)
    dead = chance.random(rows) < 0.4
    columns = {
        "submitter_id": [f"PT-{number:07}" for number in range(rows)],
        "gender": chance.choice(["female", "male"], rows),
        "race": chance.choice(["white", "asian"], rows),
        "vital_status": np.where(dead, "Dead", "Alive"),
        "age_at_diagnosis": age,
        "days_to_birth": -age,
        "days_to_death": np.where(dead, last.astype(str), ""),
        "days_to_last_follow_up": last,
        "height": height,
        "weight": np.round(bmi * (height / 100) ** 2, 1),
        "bmi": np.round(bmi, 1),
        "lymph_nodes_tested": nodes,
        "lymph_nodes_positive": chance.integers(0, nodes + 1),
    }
    return pa.table({name: pa.array(cells).cast(pa.string()) for name, cells in columns.items()})


def _seconds(spec: Spec, table: pa.Table) -> float:
    start = process_time()
    materialize(spec, {"cohort": table})
    return process_time() - start


def main() -> None:
    table = cohort(ROWS)
    with TemporaryDirectory() as name:
        source, answers, saved = (Path(name, file) for file in ("cohort.csv", "answers.csv", "spec.json"))
        pyarrow.csv.write_csv(table, source)
        rows = [*(f"column,{c},,{c}" for c in table.column_names), *(f"unit,{c},,{u}" for c, u in _UNITS.items())]
        answers.write_text("\n".join(["kind,column,value,target", *rows]), "utf-8")
        environment = in_own_home(Path(name))
        run = measure([HARMOLOG, "run", source, "--answers", answers, "-o", f"{name}/out.csv"], environment)
        checked = subprocess.check_output([HARMOLOG, "check", "latest", "--json"], env=environment)
        measure([HARMOLOG, "export", "latest", "--format", "spec", "-o", saved], environment)
        spec = load_spec(saved)
    bare = spec.model_copy(update={"steps": tuple(s for at, s in enumerate(spec.steps) if at not in spec.checks)})
    added = min(_seconds(spec, table) for _ in range(3)) - min(_seconds(bare, table) for _ in range(3))
    print(f"A run of {ROWS:,} rows takes {run.cpu_seconds:.1f} CPU seconds, without the database's.")
    print(f"Its {len(json.loads(checked)['checks'])} checks take {added:.2f} of them", end=", ")
    print(f"and so add {added / (run.cpu_seconds - added):.0%}.")


if __name__ == "__main__":
    main()
