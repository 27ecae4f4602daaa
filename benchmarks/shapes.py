"""How the steps that merge, group and split rows grow: each replayed on 100,000 and a million rows."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from timeit import repeat

import numpy as np
import pyarrow as pa
import pyarrow.csv

from harmolog.primitives.engine.local.replay import replay
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.spec import Spec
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


def _seconds(spec: Spec, source: Path) -> float:
    """In this process, since the time that one takes to start varies by as much as 100,000 rows cost."""
    out = source.with_name("out.csv")
    return min(repeat(lambda: replay(spec, [source], out), timer=process_time, number=1, repeat=_REPEATS))


def main() -> None:
    print("| Step | CPU seconds, 100,000 rows | A million | Times |\n|---|---|---|---|")
    with TemporaryDirectory() as name:
        sources = [Path(name, f"{rows}.csv") for rows in SIZES]
        for source, rows in zip(sources, SIZES, strict=True):
            pyarrow.csv.write_csv(visits(rows), source)
        for label, spec in specs().items():
            small, large = (_seconds(spec, source) for source in sources)
            print(f"| {label} | {small:.2f} | {large:.2f} | {large / small:.0f} |", flush=True)


if __name__ == "__main__":
    main()
