"""How the steps that merge, group and split rows grow: each replayed on 100,000 and a million rows."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.apply import Cost, best, measure
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.spec import Spec, dump_spec
from harmolog.primitives.engine.steps.choose import Choose
from harmolog.primitives.engine.steps.merge import Merge
from harmolog.primitives.standards.standard import Attribute
from tests.primitives.engine.specs import checked, mapped, spec_with, steps_of

SIZES = 100_000, 1_000_000
_REPEATS = 3
_DRUGS = [f"drug {number}" for number in range(40)]


def visits(rows: int) -> pa.Table:
    """Three rows for each patient, in random order, each with a day of its own and two lists of one to four values."""
    draw = np.random.default_rng(0)
    patients, visit = np.divmod(draw.permutation(rows), 3)
    lengths = draw.integers(1, 5, rows).tolist()
    drugs, doses = (draw.choice(values, (rows, 4)).tolist() for values in (_DRUGS, ["5", "10", "20"]))
    columns = {
        "id": [f"P-{patient:07}" for patient in patients.tolist()],
        "sex": np.where(patients % 2, "female", "male"),
        "day": (visit * 100 + patients % 90).astype(str),
        "weight": draw.integers(45, 120, rows).astype(str),
        "drug": ["|".join(values[:length]) for values, length in zip(drugs, lengths, strict=True)],
        "dose": ["|".join(values[:length]) for values, length in zip(doses, lengths, strict=True)],
    }
    return pa.table(columns)


def specs() -> dict[str, Spec]:
    tables, patient = {"a": visits(10)}, [mapped(f"a.{name}", name) for name in ("id", "sex", "weight")]
    latest = Choose(dataset="a", attribute="weight", rule="last", order=ColumnName(dataset="a", column="day"))
    drugs = Attribute(name="drug", type="category", values=tuple(_DRUGS), many=True)
    found = {
        "Copying three columns, for comparison": spec_with(*patient),
        "`merge`, with `last by`": spec_with(*patient, latest, Merge(dataset="a", attribute="id")),
        "`group`, with `last by`": spec_with(*steps_of(tables, ("group", "id", "last(weight)", "day")), *patient),
        "Mapping a list": spec_with(
            *patient, mapped("a.drug", "drug", values={drug: drug for drug in _DRUGS}), attributes=[drugs]
        ),
        "`split` of two lists into rows": spec_with(
            *steps_of(tables, ("split", "drug | dose", "|", "rows")),
            *patient,
            *(mapped(f"a.{name}", name) for name in ("drug", "dose")),
        ),
    }
    return {name: checked(spec) for name, spec in found.items()}


def _apply(spec: Path, source: Path) -> Cost:
    command = [Path(sys.executable).with_name("harmolog"), "apply", spec, source, "-o", spec.with_name("out.csv")]
    return best([measure(command) for _ in range(_REPEATS)])


def main() -> None:
    print("| Step | CPU seconds, 100,000 rows | A million | Times |\n|---|---|---|---|")
    with TemporaryDirectory() as name:
        spec, sources = Path(name, "spec.json"), [Path(name, f"{rows}.csv") for rows in (10, *SIZES)]
        for source in sources:
            pyarrow.csv.write_csv(visits(int(source.stem)), source)
        for label, each in specs().items():
            spec.write_text(dump_spec(each), "utf-8")
            start, small, large = (_apply(spec, source) for source in sources)
            a, b = (cost.cpu_seconds - start.cpu_seconds for cost in (small, large))
            print(f"| {label} | {a:.2f} | {b:.2f} | {b / a:.0f} |", flush=True)


if __name__ == "__main__":
    main()
