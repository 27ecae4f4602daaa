"""The sets of labelled columns."""

import csv
import random
import uuid
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from benchmarks.matching_cohorts import FOLDER, Cohort, read_cohorts
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.load import load_standard
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.profile import profile_column, profile_table
from harmolog.primitives.tables.read import read_table

_ROWS = 80


@dataclass(frozen=True)
class LabelledSet:
    name: str
    standard: Standard
    tables: list[Cohort]
    complete: bool = True
    """Whether the labels also say which columns fit nothing."""


def read_sets() -> list[LabelledSet]:
    published = [_published(name) for name in ("mimic-omop", "alzheimer", "parkinson")]
    return [LabelledSet("cptac", gdc(), read_cohorts(), complete=False), *published, registry()]


def _published(name: str) -> LabelledSet:
    folder = FOLDER.parent / "matching" / name
    labels: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            labels[row["table"]][row["column"]] += filter(None, [row["attribute"]])
    tables = [
        Cohort(Path(table).stem, profile_table(read_table(folder / "sources" / table)), dict(right))
        for table, right in labels.items()
    ]
    return LabelledSet(name, load_standard(folder / "target.json"), tables)


def registry() -> LabelledSet:
    """The only set that has cells and also says which columns fit nothing."""
    tables: dict[str, Cohort] = {}
    lines = Path(__file__).with_name("matching_registry.txt").read_text(encoding="utf-8").splitlines()
    for line in (line for line in lines if not line.startswith("#")):
        names, header, values, right, description = map(str.strip, line.split(";"))
        for name in names.split():
            table = tables.setdefault(name, Cohort(name, [], {}))
            table.columns.append(profile_column(header, pa.chunked_array([_cells(values)]), description))
            if right != "?":
                table.labels[header] = list(filter(None, right.split("|")))
    return LabelledSet("registry", gdc(), list(tables.values()))


def _cells(values: str) -> list[str]:
    chance = random.Random(values)
    if values == "id":
        return [f"REG-A2-{row:04}" for row in range(_ROWS)]
    if values == "uuid":
        return [str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(_ROWS)]
    return [_cell(values, chance) if row % 8 else "[Not Available]" for row in range(_ROWS)]


def _cell(values: str, chance: random.Random) -> str:
    if values == "date":
        return f"{chance.randint(2010, 2014)}-{chance.randint(1, 12)}-{chance.randint(1, 28)}"
    if ".." not in values:
        return chance.choice(values.split("|"))
    low, high = values.split("..")
    return f"{chance.uniform(float(low), float(high)):.{int('.' in low)}f}"
