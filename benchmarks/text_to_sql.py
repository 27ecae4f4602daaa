"""Valid SQL, execution accuracy and test-suite accuracy of `harmolog ask`, on audit questions and on GeoQuery.

python -m benchmarks.text_to_sql                       with no model, and the gold queries themselves
python -m benchmarks.text_to_sql --prompt 1SL ...      with the model that HARMOLOG_MODEL names
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import psycopg

from benchmarks.asking import audit, geoquery
from benchmarks.asking.measures import Suite, Verdict
from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.query import run_statement
from harmolog.lineage.sql.reader import connect_reader
from harmolog.lineage.sql.statement import parse_statement
from harmolog.lineage.sql.views import driver_of
from harmolog.server.ask.answer import Declined
from harmolog.server.ask.examples import Example, filled
from harmolog.server.ask.model import material_of, write_and_run
from harmolog.server.ask.prompts import Material, Prompt
from harmolog.server.ask.rules import translate
from harmolog.server.ask.scope import LIMITS, Scope
from harmolog.server.door.door import Door
from harmolog.server.llm.client import ModelFailed, configured_model
from harmolog.server.settings import Settings
from tests.server.curator import Curator

_DATA = Path(os.environ.get("HARMOLOG_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")) / "text-to-sql"


@dataclass(frozen=True)
class Written:
    sql: str | None
    """None where the question was declined."""
    offers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    name: str
    questions: list[Example]
    suite: Suite
    no_model: Callable[[str], Written]
    material: Callable[[str], Material]


def main() -> None:
    options = _options()
    print(f"{'Questions':19}{'SQL by':12} Asked  Declined   Valid  Execution   Suite   Wrong  In three")
    with (
        tempfile.TemporaryDirectory() as home,
        Door(Settings(home=Path(home), user="auditor")) as door,
        door.engine.connect() as owner,
        closing(connect_reader(driver_of(owner))) as reader,
    ):
        curator = Curator(door, "auditor")
        for task in _tasks(options, curator, reader):
            _measure(task, curator, options)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    sets = [*audit.SETS, "geoquery"]
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--set", nargs="+", choices=sets, default=sets, help="which questions")
    which.add_argument("--file", type=Path, help="audit questions of your own, in the format of the sets")
    parser.add_argument("--prompt", nargs="+", choices=get_args(Prompt), default=[])
    parser.add_argument("--variants", type=int, default=4, help="of each database")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="for each prompt; the order is random")
    parser.add_argument("--reply-tokens", type=int, default=8192)
    parser.add_argument("--show", action="store_true", help="list the questions that were not answered rightly")
    options = parser.parse_args()
    if options.prompt and configured_model() is None:
        parser.error("--prompt needs HARMOLOG_MODEL")
    return options


def _tasks(options: argparse.Namespace, curator: Curator, reader: psycopg.Connection) -> Iterator[Task]:
    def by_rules(question: str) -> Written:
        with audit.work_of(curator) as work:
            try:
                return Written(translate(Scope(work, audit.PROJECT, None, question), question).sql)
            except Declined as declined:
                return Written(None, tuple(offer.sql for offer in declined.refusal.offers))

    def material(question: str) -> Material:
        with audit.work_of(curator) as work:
            return material_of(Scope(work, audit.PROJECT, None, question), question)

    files = [options.file] if options.file else [audit.SETS[name] for name in options.set if name in audit.SETS]
    if files:
        suite = Suite(reader, audit.databases(curator, options.variants), lenient=True)
        for file in files:
            yield Task(file.stem, audit.questions(file), suite, by_rules, material)
            if unanswerable := audit.unanswerable(file):
                yield Task("  to decline", unanswerable, suite, by_rules, material)
    if "geoquery" in options.set and not options.file:
        yield _geoquery(reader, options.variants)


def _geoquery(reader: psycopg.Connection, variants: int) -> Task:
    """Its training questions stand in for the pairs that users confirm."""
    data = geoquery.load(_DATA)
    suite, names, training = (
        Suite(reader, geoquery.databases(data, variants)),
        geoquery.names(data),
        geoquery.questions(_DATA, "train"),
    )
    material = Material(list(data), training, {table.name: rows[:3] for table, rows in data.items()})

    def by_pairs(question: str) -> Written:
        found = filled(question, training, names)
        return Written(found and found.sql)

    return Task("GeoQuery", geoquery.questions(_DATA, "test"), suite, by_pairs, lambda question: material)


def _measure(task: Task, curator: Curator, options: argparse.Namespace) -> None:
    """A question whose gold cannot run stays in the count, and nobody can get it right."""
    writers: dict[str, Callable[[Example], Written]] = {
        prompt: lambda pair, prompt=prompt: Written(
            _by_model(task, curator, prompt, pair.question, options.reply_tokens)
        )
        for prompt in options.prompt
    } or {"gold": _gold, "no model": lambda pair: task.no_model(pair.question)}
    for name, write in writers.items():
        verdicts, misses, deadline = [], [], time.monotonic() + 60 * options.minutes
        for pair in random.Random(0).sample(task.questions, len(task.questions)):
            if time.monotonic() < deadline:
                written = write(pair)
                verdicts.append(task.suite.judge(sql := written.sql, pair.sql, written.offers))
                right = sql is None if pair.sql == audit.DECLINE else verdicts[-1].passes_suite
                misses += [] if right else [f"    {pair.question}\n        {sql or 'declined'}"]
        print(
            f"{task.name:19}{name:12}{_figures(verdicts)}",
            *(misses if options.show or name == "gold" else ()),
            sep="\n",
            flush=True,
        )


def _gold(pair: Example) -> Written:
    return Written(None if pair.sql == audit.DECLINE else pair.sql)


def _figures(verdicts: list[Verdict]) -> str:
    def share(holds: Callable[[Verdict], bool]) -> float:
        return sum(map(holds, verdicts)) / len(verdicts)

    return (
        f"{len(verdicts):6}{share(lambda v: not v.answered):10.1%}{share(lambda v: v.valid):8.1%}"
        f"{share(lambda v: v.same_rows):11.1%}{share(lambda v: v.passes_suite):8.1%}"
        f"{share(lambda v: v.valid and not v.passes_suite):8.1%}{share(lambda v: v.passes_suite or v.offered):10.1%}"
    )


def _by_model(task: Task, curator: Curator, prompt: Prompt, question: str, reply_tokens: int) -> str | None:
    written: list[str | None] = [None]

    def run(sql: str, _reply: object) -> None:
        written.append(sql)
        run_statement(task.suite.reader, parse_statement(sql), task.suite.databases[0], LIMITS)

    with audit.work_of(curator) as work, suppress(Declined, QueryRefused):
        try:
            write_and_run(work, configured_model(), prompt, question, task.material(question), run, reply_tokens)
        except ModelFailed as failure:
            # A reply that was cut off is a bad answer. A server that is not there measures nothing.
            if failure.fault not in ("cut off", "refusal", "bad reply", "overlong"):
                raise
            written.append("")
    return written[-1]


if __name__ == "__main__":
    main()
