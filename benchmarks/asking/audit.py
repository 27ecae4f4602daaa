"""The audit questions' database: one history, and others like it as its variants."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.asking.history import make_history
from benchmarks.asking.measures import holding
from harmolog.lineage.sql.tables import Table
from harmolog.server.ask.examples import Example, parse_examples
from harmolog.server.ask.output import POOLED
from harmolog.server.ask.scope import Scope
from harmolog.server.door.work import Work
from harmolog.server.operations import asking
from tests.server.curator import Curator

PROJECT = "trial-0"
SETS = {path.stem.removeprefix("audit-"): path for path in sorted(Path(__file__).parent.glob("audit-*.txt"))}
DECLINE = "DECLINE"
"""Stands for the gold query of a question to which any answer is wrong."""
_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+\+00")
_FIRST_DAY, _DAYS = datetime(2026, 1, 5, tzinfo=UTC), 170


def questions(file: Path) -> list[Example]:
    return [pair for pair in parse_examples(file.read_text()) if pair.sql != DECLINE]


def unanswerable(file: Path) -> list[Example]:
    return [pair for pair in parse_examples(file.read_text()) if pair.sql == DECLINE]


def work_of(curator: Curator) -> Work:
    return Work(curator.door, curator.caller, asking.ask, asking.AskRequest(question="?"))


def databases(curator: Curator, variants: int) -> list[list[Table]]:
    """Made by real runs, so that the views agree with each other in every variant."""
    texts = []
    for seed in range(variants + 1):
        make_history(curator, f"trial-{seed}", seed)
        with work_of(curator) as work:
            scope = Scope(work, f"trial-{seed}", None, text="")
            tables = [*scope.views(), scope.output_table(), scope.output_table(POOLED)]
            runs = [run.id for run in scope.runs]
            texts.append((runs, {table: b"".join(table.csv(table.column_names)).decode() for table in tables}))
    return [_snapshot(dumps, dict(zip(runs, texts[0][0], strict=True))) for runs, dumps in texts]


def _snapshot(dumps: dict[Table, str], run_ids: dict[str, str]) -> list[Table]:
    """Runs get the ids that they have in the first history, and the times are spread in order over half a year."""
    times = sorted({time for text in dumps.values() for time in _TIME.findall(text)}, key=datetime.fromisoformat)
    spread = {time: str(_FIRST_DAY + timedelta(_DAYS * place / len(times))) for place, time in enumerate(times)}
    changed = re.compile(f"{_TIME.pattern}|{'|'.join(run_ids)}")
    return [
        holding(table, list(csv.reader(io.StringIO(changed.sub(lambda found: (spread | run_ids)[found[0]], text)))))
        for table, text in dumps.items()
    ]
