"""The matching figures with the configured model, beside the rules alone: `python -m benchmarks.model [COHORT...]`.

Each figure comes from whole runs in a new, empty database, so it includes all that the evaluator does and refuses.
"""

import csv
import io
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

from benchmarks.matching_cohorts import FOLDER, Cohort, read_cohorts
from benchmarks.matching_value_sets import Column, cptac
from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.graph.batch import Actor
from harmolog.lineage.queries.runs import nodes_of_run
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.door.files import File
from harmolog.server.llm.settings import configured_model
from harmolog.server.operations.runs import StartRequest, run
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.view import RunView
from harmolog.server.settings import Settings

_CALLER = Caller(Actor("benchmark"), "benchmark", operator=True)


@dataclass
class Tally:
    reciprocal_ranks: list[float] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)

    def figures(self) -> dict[str, str]:
        return {"columns: MRR at 10": f"{mean(self.reciprocal_ranks):.3f}"} | {
            n: f"{c:,}" for n, c in self.counts.items()
        }

    def count_accepted(self, what: str, decision: Decision, right: Sequence[str]) -> None:
        accepted = decision.status == "accepted"
        self.counts[f"{what}: labelled"] += 1
        self.counts[f"{what}: first candidate right"] += _reciprocal_rank(decision, right) == 1
        self.counts[f"{what}: accepted unasked"] += accepted
        self.counts[f"{what}: accepted and wrong"] += accepted and decision.target not in right
        self.counts[f"{what}: decided by the model"] += decision.by == "llm"


def _reciprocal_rank(decision: Decision, right: Sequence[str]) -> float:
    ranked = list(dict.fromkeys(filter(None, [decision.target, *(c.target for c in decision.candidates)])))[:10]
    return next((1 / rank for rank, target in enumerate(ranked, 1) if target in right), 0)


def _run(door: Door, tally: Tally, request: StartRequest) -> RunView:
    view = door.perform(run, request, _CALLER)
    with door.engine.connect() as connection:
        calls = [node.attributes for node in nodes_of_run(connection, view.run, "call")]
    asked = [call for call in calls if "model" in call]
    tally.counts["model calls"] += len(asked)
    tally.counts["model calls: most in one run"] = max(len(asked), tally.counts["model calls: most in one run"])
    for kind in ("prompt", "completion"):
        tally.counts[f"{kind} tokens"] += sum(call.get(f"{kind}_tokens", 0) for call in asked)
    tally.faults.update(call["fault"] for call in calls if "reviewed" in call and "fault" in call)
    return view


def _columns(door: Door, tally: Tally, cohort: Cohort) -> None:
    view = _run(door, tally, StartRequest(files=[File.at(FOLDER / f"{cohort.name}.csv")], reuse=False))
    found = {decision.column: decision for decision in view.decisions if decision.kind == "column"}
    tally.reciprocal_ranks.append(mean(_reciprocal_rank(found[name], right) for name, right in cohort.labels.items()))
    for name, right in cohort.sound_labels.items():
        tally.count_accepted("columns, errata aside", found[name], right)


def _values(door: Door, tally: Tally, columns: Sequence[Column]) -> None:
    """The labelled values of one cohort, each column given its attribute and declared categorical."""
    text, rows = io.StringIO(), max(len(column.labels) for column in columns)
    cells = zip(*(islice(cycle(column.labels), rows) for column in columns), strict=True)
    csv.writer(text).writerows([[column.name for column in columns], *cells])
    answers = [Answer(kind="column", column=column.name, target=column.attribute.name) for column in columns]
    answers += [Answer(kind="categorical", column=column.name, target="yes") for column in columns]
    view = _run(
        door, tally, StartRequest(files=[File(name="values.csv", text=text.getvalue())], answers=answers, reuse=False)
    )
    found = {(decision.column, decision.value): decision for decision in view.decisions if decision.kind == "value"}
    for column in columns:
        for value, right in column.labels.items():
            tally.count_accepted("values", found[column.name, value], right)


def measure(door: Door, cohorts: Sequence[Cohort]) -> Tally:
    tally = Tally()
    for cohort in cohorts:
        print(f"{cohort.name} ...", file=sys.stderr)
        _columns(door, tally, cohort)
        if columns := [column for column in cptac() if column.cohort == cohort.name]:
            _values(door, tally, columns)
    return tally


@contextmanager
def _model_off() -> Iterator[None]:
    name = os.environ.pop("HARMOLOG_MODEL")
    try:
        yield
    finally:
        os.environ["HARMOLOG_MODEL"] = name


def main() -> None:
    model, cohorts = configured_model(), [c for c in read_cohorts() if c.name in sys.argv[1:] or not sys.argv[1:]]
    if model is None or not cohorts:
        raise SystemExit("Set HARMOLOG_MODEL, and OPENAI_BASE_URL or OPENAI_API_KEY. Name only labelled cohorts.")
    with tempfile.TemporaryDirectory(prefix="harmolog-") as home, Door(Settings(Path(home), "benchmark")) as door:
        with _model_off():
            alone = measure(door, cohorts).figures()
        helped = measure(door, cohorts)
    print(f"{'':<50}{'rules':>10}  {model.name}")
    for name, figure in sorted(helped.figures().items()):
        print(f"{name:<50}{alone[name]:>10}  {figure}")
    print("Reviews that stopped:", ", ".join(f"{fault} ({n})" for fault, n in helped.faults.items()) or "none")


if __name__ == "__main__":
    main()
