"""The labelled sets of values."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import pyarrow as pa

from harmolog.primitives.matching.context import NO_CONTEXT, TableContext, table_context
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.load import load_standard
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile, profile_column, profile_table
from harmolog.primitives.tables.read import read_table
from tests.shared_data import DATA


@dataclass(frozen=True)
class Column:
    cohort: str
    name: str
    attribute: Attribute
    labels: dict[str, list[str]]
    """Each value's right targets; `[""]` where none fits."""
    context: TableContext = NO_CONTEXT

    @property
    def profile(self) -> ColumnProfile:
        return profile_column(self.name, pa.chunked_array([list(self.labels)]))

    @property
    def counts(self) -> dict[str, int]:
        return dict.fromkeys(self.labels, 1)


def cptac() -> list[Column]:
    rows = _rows("cptac/value-labels.csv", "cohort", "column", "attribute", "value", "accepted")
    return [
        Column(cohort, name, gdc().attribute(to), each, _context(cohort)) for cohort, name, to, each in _grouped(rows)
    ]


def metagenomics() -> list[Column]:
    lists = json.loads((DATA / "metagenomics/permissible-values.json").read_text(encoding="utf-8"))
    fields = ("source_study", "source_column", "target_attribute", "source_value", "target_value")
    return [
        Column(study, name, Attribute(name=to, type="category", values=lists[to]), labels)
        for study, name, to, labels in _grouped(_rows("metagenomics/value-labels.csv", *fields))
    ]


def mimic_loinc() -> list[Column]:
    (attribute,) = load_standard(DATA / "matching/mimic-loinc/target.json").attributes
    rows = _rows("matching/mimic-loinc/labels.csv", "table", "value", "target")
    grouped = _grouped((table, attribute.name, attribute.name, value, target) for table, value, target in rows)
    return [Column(table, name, attribute, labels) for table, name, _, labels in grouped]


def read_sets() -> dict[str, list[Column]]:
    return {"CPTAC": cptac(), "metagenomics": metagenomics(), "mimic-loinc": mimic_loinc()}


def _rows(path: str, *fields: str) -> list[tuple[str, ...]]:
    with (DATA / path).open(encoding="utf-8", newline="") as file:
        return [tuple(row[field] for field in fields) for row in csv.DictReader(file)]


def _grouped(rows: Iterable[tuple[str, ...]]) -> Iterator[tuple[str, str, str, dict[str, list[str]]]]:
    labels: dict[tuple[str, str, str], dict[str, list[str]]] = defaultdict(dict)
    for cohort, column, attribute, value, right in rows:
        labels[cohort, column, attribute].setdefault(value, []).extend(right.split("|"))
    return ((*place, each) for place, each in labels.items())


@cache
def _context(cohort: str) -> TableContext:
    return table_context(cohort, profile_table(read_table(DATA / f"cptac/{cohort}.csv")))
