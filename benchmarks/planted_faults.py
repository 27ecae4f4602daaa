"""Faults planted in a next delivery of each CPTAC cohort: `python -m benchmarks.planted_faults [DRAWS]`.

The first delivery has 85% of the rows, with the labelled columns given and every question answered. The next has the
rest too, loses 3%, and corrects three cells. Each fault is planted alone in that one, by a seeded draw over all the
mapped columns. It is caught if a question about its column is open that the clean delivery does not have. One that is
not asked about and leaves the output as it was is no fault, and another is drawn.
"""

import csv
import io
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.matching_cohorts import FOLDER, Cohort, read_cohorts
from benchmarks.memory_session import Session, open_session
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.units.numbers import parse_number
from harmolog.server.door.files import File
from harmolog.server.operations import runs, sources
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.view import RunView

Rows = list[dict[str, str]]
FACTORS = {"kg": 2.2046, "cm": 1 / 2.54, "mm": 0.1, "years": 12, "months": 1 / 12, "days": 1 / 30.44}
OTHER_FACTOR = 10
# A row that has the second attribute gets this value for the first.
CONTRADICTIONS = (
    ("vital_status", "Alive", "days_to_death"),
    ("vital_status", "Alive", "cause_of_death"),
    ("gender", "male", "figo_stage"),
    ("lymph_nodes_positive", "97", "lymph_nodes_tested"),
    ("tobacco_smoking_status", "Lifelong Non-Smoker", "pack_years_smoked"),
    ("tobacco_smoking_status", "Lifelong Non-Smoker", "cigarettes_per_day"),
    ("bmi", "58", "weight"),
    ("days_to_death", "-40", "vital_status"),
    ("days_to_last_follow_up", "-40", "vital_status"),
)


@dataclass
class Study:
    session: Session
    name: str
    draw: random.Random
    mappings: list[tuple[str, Attribute]]
    decisions: list[RunDecision]

    def deliver(self, rows: Rows, **fields: object) -> RunView:
        text = io.StringIO()
        csv.writer(text).writerows([rows[0], *(row.values() for row in rows)])
        file = File(name=f"{self.name}.csv", text=text.getvalue())
        return self.session.do(runs.run, files=[file], project=self.name, **fields)

    def deliver_after(self, first: Rows, rows: Rows) -> RunView:
        """A delivery that raised no doubt would be the measure of the next, so the first is put back."""
        view = self.deliver(rows)
        if not any(d.context.changed for d in questions(view)):
            self.finish(self.deliver(first))
        return view

    def finish(self, view: RunView) -> RunView:
        """Leaves out the columns that have no label, and otherwise takes the first candidate."""
        while asked := questions(view):
            columns = [Answer(question=d.id) for d in asked if d.maps]
            first = [d for d in asked if d.kind == asked[0].kind]
            targets = ("keep" if d.kind == "check" else d.candidates[0].target if d.candidates else "" for d in first)
            rest = [
                Answer(question=d.id, target=t, reason="As delivered.") for d, t in zip(first, targets, strict=True)
            ]
            view = self.session.do(runs.answer, run=view.run, answers=columns or rest)
        return view

    def shuffled(self, *types: str) -> list[str]:
        columns = sorted({column for column, attribute in self.mappings if not types or attribute.type in types})
        return self.draw.sample(columns, len(columns))


Faults = Iterator[tuple[str, Rows]]


def units(study: Study, rows: Rows) -> Faults:
    for column in study.shuffled("integer", "number"):
        unit = next((d.target for d in study.decisions if (d.kind, d.column) == ("unit", column)), "")
        factor = FACTORS.get(unit or "", OTHER_FACTOR)
        yield column, [row | {column: _times(row[column], factor)} for row in rows]


def _times(text: str, factor: float) -> str:
    number = parse_number(text)
    return text if number is None else f"{float(number) * factor:.{2 * ('.' in text)}f}"


def codes(study: Study, rows: Rows) -> Faults:
    """The values of two rows trade places throughout the column."""
    for column in study.shuffled("category"):
        cells = [row[column] for row in rows if row[column]]
        if len(set(cells)) > 1:
            a = study.draw.choice(cells)
            b = study.draw.choice([cell for cell in cells if cell != a])
            yield column, [row | {column: {a: b, b: a}.get(row[column], row[column])} for row in rows]


def renames(study: Study, rows: Rows) -> Faults:
    for column in study.shuffled():
        name = study.draw.choice([f"{column}_v2", f"q{study.draw.randrange(100)}"])
        yield column, [{name if old == column else old: cell for old, cell in row.items()} for row in rows]


def contradictions(study: Study, rows: Rows) -> Faults:
    """In one row."""
    source = {attribute.name: column for column, attribute in study.mappings}
    for attribute, value, beside in study.draw.sample(CONTRADICTIONS, len(CONTRADICTIONS)):
        if attribute in source and beside in source:
            column, other = source[attribute], source[beside]
            text = next((d.value for d in study.decisions if (d.column, d.target) == (column, value)), None) or value
            blank = {"", *(d.value for d in study.decisions if d.column == other and _says_nothing(d))}
            if able := [row for row in rows if row[other] not in blank and row[column] != text]:
                chosen = study.draw.choice(able)
                yield column, [row | {column: text} if row is chosen else row for row in rows]


def _says_nothing(decision: RunDecision) -> bool:
    return (decision.target or "unknown").lower() in ("unknown", "not reported")


KINDS: dict[str, Callable[[Study, Rows], Faults]] = {
    "unit swapped": units,
    "codes swapped": codes,
    "column renamed": renames,
    "contradiction": contradictions,
}


def questions(view: RunView) -> list[RunDecision]:
    return [decision for decision in view.decisions if decision.status == "open"]


def _outcome(clean: RunView, faulty: RunView, column: str) -> str:
    def asked(view: RunView) -> set[tuple[str, str, str | None, int]]:
        return {(d.kind, d.column, d.value, d.rows * d.about_rows) for d in questions(view)}

    if any(about == column or kind == "check" for kind, about, *_ in asked(faulty) - asked(clean)):
        return "caught"
    return "harmless" if faulty.output and clean.output and faulty.output.sha256 == clean.output.sha256 else "missed"


def measure(session: Session, cohort: Cohort, draws: int, tally: Counter[tuple[str, str]]) -> None:
    study = Study(session, cohort.name, random.Random(cohort.name), [], [])
    every: Rows = read_table(FOLDER / f"{cohort.name}.csv").cells.to_pylist()
    first = [row for row in every if study.draw.random() < 0.85]
    given = [Answer(kind="column", column=column, target=right[0]) for column, right in cohort.sound_labels.items()]
    study.decisions = list(study.finish(study.deliver(first, answers=given)).decisions)
    for mapping in (d for d in study.decisions if d.maps and d.target):
        shown = session.do(sources.show_standard, standard="gdc", attribute=mapping.target)
        study.mappings.append((mapping.column, shown.attributes[0]))
    rows = [dict(row) for row in every if study.draw.random() > 0.03]
    for row, column in zip(study.draw.sample(rows, 3), study.shuffled("category", "integer", "number"), strict=False):
        row[column] = study.draw.choice(rows)[column]

    deliver = partial(study.deliver_after, first)
    clean = deliver(rows)
    for d in questions(clean):
        new = d.kind == "value" and all(row[d.column] != d.value for row in first)
        tally["clean", "new value" if new else "other"] += 1
        if not new:
            print(f"  {cohort.name}, clean: {d.subject()}: {d.reason}")
    for kind, faults in KINDS.items():
        planted = 0
        for column, faulty in faults(study, rows):
            outcome = _outcome(clean, deliver(faulty), column)
            tally[kind, outcome] += 1
            if outcome == "missed":
                print(f"  {cohort.name}, missed: {kind} in {column}", flush=True)
            if (planted := planted + (outcome != "harmless")) == draws:
                break


def main() -> None:
    tally: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory(prefix="harmolog-") as home, open_session(Path(home)) as session:
        for cohort in read_cohorts():
            measure(session, cohort, int(sys.argv[1]) if sys.argv[1:] else 5, tally)
    for name, kinds in (*((kind, [kind]) for kind in KINDS), ("In all", list(KINDS))):
        caught, missed, harmless = (sum(tally[k, each] for k in kinds) for each in ("caught", "missed", "harmless"))
        share = caught / (caught + missed or 1)
        print(f"{name}: {caught} of {caught + missed} caught ({share:.1%}); {harmless} more left the output as it was")
    print(f"Clean deliveries: {tally['clean', 'new value']} questions on new values, {tally['clean', 'other']} others")


if __name__ == "__main__":
    main()
