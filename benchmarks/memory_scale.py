"""What a run costs with 100,000 precedents, against the same run on a database with none."""

import random
import string
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.matching_cohorts import FOLDER
from benchmarks.memory_session import Session, open_session
from harmolog.lineage.decisions.decision import Decision
from harmolog.server.door.files import File
from harmolog.server.memory import sssom_terms as terms
from harmolog.server.memory.sssom_file import Row, write_sssom
from harmolog.server.operations import memory, runs
from harmolog.server.runs.view import RunView

PRECEDENTS = 100_000
ON_ITS_QUESTIONS = 20_000
_PER_FILE = 10_000
_ROUNDS = 9


def report(session: Session) -> None:
    with tempfile.TemporaryDirectory(prefix="harmolog-") as home, open_session(Path(home)) as empty:
        # Memory repeats what the rules decide, so that both runs settle the same columns and match the same values.
        settled = [d for d in _run(empty).decisions if d.kind in ("column", "value") and d.target]
        _load(session, list(_others(settled, PRECEDENTS - ON_ITS_QUESTIONS)))
        _compare(f"{PRECEDENTS - ON_ITS_QUESTIONS:,} precedents on other questions", empty, session)
        same = islice(cycle(settled), ON_ITS_QUESTIONS)
        _load(session, [_row(d, d.value or d.column or "", number) for number, d in enumerate(same)])
        _compare(f"{PRECEDENTS:,}, with {ON_ITS_QUESTIONS:,} on {len(settled)} of its questions", empty, session)


def _run(session: Session) -> RunView:
    return session.do(runs.run, files=[File.at(FOLDER / "dou-paper.csv")])


def _others(settled: Sequence[Decision], count: int) -> Iterator[Row]:
    """Made-up headers and values for the run's own attributes, so that all of them could be its hints."""
    chance = random.Random(0)
    for number, decision in enumerate(islice(cycle(settled), count)):
        words = ("".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9))) for _ in range(2))
        yield _row(decision, " ".join(words), number)


def _row(like: Decision, source: str, number: int) -> Row:
    row = {"subject_label": source, "predicate_id": terms.EXACT_MATCH, "object_label": like.target or ""}
    row |= {"mapping_justification": terms.MANUAL, "author_label": f"curator {number // 1000}"}
    if like.kind == "column":
        return row | {"object_type": terms.PROPERTY}
    return row | {"subject_category": like.column or "", "object_category": like.attribute or ""}


def _load(session: Session, rows: Sequence[Row]) -> None:
    for start in range(0, len(rows), _PER_FILE):
        text = write_sssom({}, {}, rows[start : start + _PER_FILE]).decode()
        assert not session.do(memory.import_memory, file=File(name="precedents.sssom.tsv", text=text)).known


def _compare(label: str, empty: Session, full: Session) -> None:
    """Wall time, which counts Postgres too. The two take turns, after a run that is not timed."""
    reused = sum(decision.by == "precedent" for decision in _run(full).decisions)
    none, many = map(median, zip(*((_seconds(empty), _seconds(full)) for _ in range(_ROUNDS)), strict=True))
    print(f"{label}: {many:.2f} s against {none:.2f} s, {many / none:.2f} times; {reused} reused", flush=True)


def _seconds(session: Session) -> float:
    start = time.perf_counter()
    _run(session)
    return time.perf_counter() - start
