"""The metagenomics studies in alphabetical order, each question answered from the curators' labels."""

import csv
import io
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from benchmarks.matching_cohorts import FOLDER
from benchmarks.memory_plot import questions_plot
from benchmarks.memory_session import Session
from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.memory.sameness import is_bare_code
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.primitives.tables.table import Reading
from harmolog.server.door.files import File
from harmolog.server.operations import runs, sources
from harmolog.server.runs.answers import Answer

DATA = FOLDER.parent / "metagenomics"
PLOT = Path(__file__).parents[1] / "docs" / "memory-questions.svg"
CONFLICTS = 20


@dataclass(frozen=True)
class Label:
    study: str
    column: str
    value: str
    attribute: str
    target: str

    @property
    def question(self) -> tuple[str, str]:
        return self.attribute, self.value.casefold()


Outcomes = dict[Label, Decision]


def report(session: Session) -> None:
    permissible = json.loads((DATA / "permissible-values.json").read_text(encoding="utf-8"))
    attributes = [{"name": name, "type": "category", "values": values} for name, values in permissible.items()]
    standard = json.dumps({"name": "metagenomics", "version": "1", "attributes": attributes})
    session.do(sources.add_standard, file=File(name="metagenomics.json", text=standard))
    studies = _studies()
    cold: Outcomes = {}
    warm: Outcomes = {}
    for labels in studies.values():
        cold |= _run(session, labels, reuse=False)
        warm |= _run(session, labels, reuse=True)
    _report_repeats(cold, warm)
    _report_conflicts(session, warm, permissible)
    asked = [[sum(_asked(each, label) for label in labels) for labels in studies.values()] for each in (cold, warm)]
    print(f"Questions on values: {sum(asked[0])} without memory, {sum(asked[1])} with it")
    PLOT.write_text(questions_plot(*asked), encoding="utf-8")


def _studies() -> dict[str, list[Label]]:
    studies = defaultdict(list)
    with (DATA / "value-labels.csv").open(encoding="utf-8", newline="") as file:
        for row in list(csv.reader(file))[1:]:
            studies[row[0]].append(Label(*row[:5]))
    return dict(sorted(studies.items(), key=lambda study: study[0].casefold()))


def _table(labels: Sequence[Label]) -> File:
    """The labels hold no rows, so each column lists its values, twice."""
    columns: dict[str, dict[str, None]] = defaultdict(dict)
    for label in labels:
        columns[label.column][label.value] = None
    text = io.StringIO()
    csv.writer(text).writerows([columns, *zip_longest(*([*values] * 2 for values in columns.values()), fillvalue="")])
    return File(name=f"{labels[0].study}.csv", text=text.getvalue())


def _run(session: Session, labels: Sequence[Label], *, reuse: bool, overrule: bool = False) -> Outcomes:
    """What became of each value before anybody answered. The columns' attributes are given."""
    columns = dict.fromkeys(Answer(kind="column", column=label.column, target=label.attribute) for label in labels)
    fields = {"target": "metagenomics", "project": "warm" if reuse else "cold", "reuse": reuse, "write_output": False}
    view = session.do(runs.run, files=[_table(labels)], reading=Reading(separator=","), answers=list(columns), **fields)
    made = {(d.column, d.value, d.attribute): d for d in view.decisions if d.kind == "value"}
    outcomes = {label: made[label.column, label.value, label.attribute] for label in labels}
    answers = [Answer(question=d.id, target=label.target) for label, d in outcomes.items() if overrule or not d.by]
    if reuse and answers:
        session.do(runs.answer, run=view.run, answers=answers, write_output=False)
    return outcomes


def _asked(outcomes: Outcomes, label: Label) -> bool:
    return outcomes[label].status == "open"


def _report_repeats(cold: Outcomes, warm: Outcomes) -> None:
    first: dict[tuple[str, str], Label] = {}
    repeats = [each for each in warm if first.setdefault(each.question, each).study != each.study]
    needed = [label for label in repeats if _asked(cold, label)]
    rest = [label for label in needed if _asked(warm, label)]
    saved = len(needed) - len(rest)
    print(f"{len(repeats)} of {len(warm)} mappings repeat an earlier study's; without memory {len(needed)} are asked")
    print(f"Answered without a person: {saved} of {len(needed)} ({saved / len(needed):.1%})")
    for by in ("precedent", "rule"):
        decided = {label: decision for label, decision in warm.items() if decision.by == by}
        wrong = [label for label, decision in decided.items() if decision.target != label.target]
        print(f"Decided by {by}: {len(decided)}, of which {len(wrong)} wrong", *wrong[:10], sep="\n  ")
    print("Still asked:")
    for (why, column, value), count in Counter((_why(a, warm), a.column, a.value) for a in rest).most_common():
        print(f"  {count} x {value!r} in {column}: {why}")


def _why(label: Label, warm: Outcomes) -> str:
    if is_bare_code(label.value):
        return "a bare code"
    earlier = [e for e in warm if e.question == label.question and _asked(warm, e)]
    if earlier[0] == label:
        return "a rule settled it before, so no person had"
    return "its meaning depends on the header, which is new" if depends_on_column(label.value) else warm[label].reason


def _report_conflicts(session: Session, warm: Outcomes, permissible: dict[str, list[str]]) -> None:
    """Another target is given for values that precedents had answered, and then each is met again."""
    reused = {label.question: label for label, d in warm.items() if d.by == "precedent"}
    chosen = list(reused.values())[:CONFLICTS]
    shown = 0
    for number, label in enumerate(chosen):
        other = next(value for value in permissible[label.attribute] if value != label.target)
        planted = Label(f"planted {number}", label.column, label.value, label.attribute, other)
        _run(session, [planted], reuse=True, overrule=True)
        again = Label(f"met {number}", label.column, label.value, label.attribute, label.target)
        question = _run(session, [again], reuse=True)[again]
        shown += question.status == "open" and {c.target for c in question.candidates[:2]} == {label.target, other}
    print(f"Planted conflicts that became a question with both answers on top: {shown} of {len(chosen)}")
