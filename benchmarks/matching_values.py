"""Value matching on the CPTAC cohorts and the metagenomics studies: `python -m benchmarks.matching_values`."""

import csv
import json
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from unittest.mock import patch

import pyarrow as pa
from rapidfuzz import fuzz, process
from rapidfuzz.utils import default_process

from harmolog.primitives.matching.results import Candidate, Match
from harmolog.primitives.matching.values.match import match_column_values
from harmolog.primitives.matching.values.retrieve import RULES
from harmolog.primitives.matching.values.score import WEIGHTS
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import profile_column
from tests.shared_data import DATA

Matcher = Callable[[str, Sequence[str], Attribute], Sequence[Match]]
GRID = list(product([step / 100 for step in range(100, 49, -5)], [0.2, 0.1, 0.05, 0.005]))


@dataclass(frozen=True)
class Column:
    cohort: str
    name: str
    attribute: Attribute
    labels: dict[str, list[str]]


@dataclass(frozen=True)
class Outcome:
    cohort: str
    match: Match
    right: bool

    def passes(self, threshold: float, margin: float) -> bool:
        best, second = [*(candidate.score for candidate in self.match.candidates), 0, 0][:2]
        return best >= threshold and best - second >= margin


def _columns(path: str, fields: Sequence[str], attribute: Callable[[str], Attribute]) -> list[Column]:
    labels: dict[tuple[str, str, str], dict[str, list[str]]] = defaultdict(dict)
    with (DATA / path).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            cohort, column, name, value, right = (row[field] for field in fields)
            labels[cohort, column, name][value] = right.split("|")
    return [Column(cohort, column, attribute(name), each) for (cohort, column, name), each in labels.items()]


def cptac() -> list[Column]:
    return _columns("cptac/value-labels.csv", ("cohort", "column", "attribute", "value", "accepted"), gdc().attribute)


def metagenomics() -> list[Column]:
    lists = json.loads((DATA / "metagenomics/permissible-values.json").read_text(encoding="utf-8"))
    fields = ("source_study", "source_column", "target_attribute", "source_value", "target_value")
    return _columns(
        "metagenomics/value-labels.csv", fields, lambda n: Attribute(name=n, type="category", values=lists[n])
    )


def harmolog(method: str = "mix") -> Matcher:
    def matcher(name: str, values: Sequence[str], attribute: Attribute) -> Sequence[Match]:
        column = profile_column(name, pa.chunked_array([values]))
        return match_column_values(column, dict.fromkeys(values, 1), attribute, method=method).matches

    return matcher


def baseline(_: str, values: Sequence[str], attribute: Attribute) -> Sequence[Match]:
    def match(value: str) -> Match:
        found = process.extract(value, attribute.values, scorer=fuzz.WRatio, processor=default_process)
        candidates = tuple(Candidate(target=target, score=score / 100) for target, score, _ in found)
        return Match(source=value, status="accepted", target=candidates[0].target, candidates=candidates)

    return [match(value) for value in values]


def outcomes(columns: Sequence[Column], matcher: Matcher) -> list[Outcome]:
    return [
        Outcome(column.cohort, match, any(c.target in column.labels[match.source] for c in match.candidates[:1]))
        for column in columns
        for match in matcher(column.name, list(column.labels), column.attribute)
    ]


def held_out(results: Sequence[Outcome]) -> list[Outcome]:
    """Those accepted when each cohort's threshold and margin are fitted on the others."""
    accepted = []
    for cohort in dict.fromkeys(each.cohort for each in results):
        limits = _fitted([each for each in results if each.cohort != cohort])
        accepted += [each for each in results if each.cohort == cohort and each.passes(*limits)]
    return accepted


def _fitted(results: Sequence[Outcome]) -> tuple[float, float]:
    """The strictest limits that accept 80% with none wrong, or else those that come nearest."""

    def merit(limits: tuple[float, float]) -> tuple[int, float]:
        passed = [each for each in results if each.passes(*limits)]
        return -sum(not each.right for each in passed), min(len(passed) / len(results), 0.8)

    return max(GRID, key=merit)


def _row(name: str, results: Sequence[Outcome], accepted: Sequence[Outcome] | None = None) -> None:
    if accepted is None:
        accepted = [each for each in results if each.match.status == "accepted"]
    first, share = sum(each.right for each in results) / len(results), len(accepted) / len(results)
    print(f"| {name} | {first:.3f} | {len(accepted)} ({share:.0%}) | {sum(not each.right for each in accepted)} |")


def _heading(title: str) -> None:
    print(f"\n| {title} | First candidate right | Accepted unasked | Of those, wrong |\n|---|---|---|---|")


def _many_values() -> None:
    attribute, chance = gdc().attribute("primary_diagnosis"), random.Random(0)
    values = [f"{chance.choice(attribute.values)} case {number}" for number in range(5000)]
    start = time.process_time()
    harmolog()("diagnosis", values, attribute)
    print(f"\n5,000 open values against primary_diagnosis: {time.process_time() - start:.1f} CPU seconds")


def report() -> None:
    sets = {"CPTAC": cptac(), "Metagenomics": metagenomics()}
    for title, columns in sets.items():
        _heading(title)
        for name, matcher in (("RapidFuzz", baseline), ("Harmolog", harmolog())):
            results = outcomes(columns, matcher)
            _row(name, results)
            if title == "CPTAC":
                _row(f"{name}, limits fitted on the other cohorts", results, held_out(results))
    _heading("Both sets, without")
    both = [column for columns in sets.values() for column in columns]
    _row("nothing", outcomes(both, harmolog()))
    for table, idle in ((RULES, lambda text, lexicon: ()), (WEIGHTS, 0)):
        for left_out in list(table):
            with patch.dict(table, {left_out: idle}):
                _row(left_out, outcomes(both, harmolog()))
    _many_values()


if __name__ == "__main__":
    report()
