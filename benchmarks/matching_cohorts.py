"""The six labelled CPTAC cohorts."""

import csv
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harmolog.primitives.matching.results import Hint
from harmolog.primitives.tables.profile import ColumnProfile, profile_table
from harmolog.primitives.tables.read import read_table

FOLDER = Path(os.environ.get("HARMOLOG_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data") / "cptac"

# Labels that are wrong or too narrow. They count in the MRR, as published, and are never learned from.
ERRATA = {
    ("cao", "pathologic_staging_distant_metastasis_pm"),
    ("dou", "Clin_Stage_Dist_Mets-cM"),
    ("krug", "Ethnicity"),
    ("huang", "tumor_stage"),
    ("vasaikar", "TumorPurity"),
}


@dataclass(frozen=True)
class Cohort:
    name: str
    columns: list[ColumnProfile]
    labels: dict[str, list[str]]

    @property
    def sound_labels(self) -> dict[str, list[str]]:
        return {column: right for column, right in self.labels.items() if (self.name, column) not in ERRATA}


def read_cohorts() -> list[Cohort]:
    if not FOLDER.is_dir():
        raise SystemExit(f"{FOLDER} is absent; set HARMOLOG_TEST_DATA to the folder of public test data.")
    labels: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    with (FOLDER / "column-labels.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            labels[row["cohort"]][row["column"]].append(row["attribute"])
    return [Cohort(name, profile_table(read_table(FOLDER / f"{name}.csv")), dict(labels[name])) for name in labels]


def hints_from(cohorts: list[Cohort]) -> list[Hint]:
    return [
        Hint(source=column, target=right[0]) for each in cohorts for column, right in each.sound_labels.items() if right
    ]
