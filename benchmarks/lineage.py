"""`explain` and impact in a graph of a million records, against one of ten thousand.

python -m benchmarks.lineage [RECORDS]
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import text

from harmolog.lineage.database.connect import open_database
from harmolog.server import Client

EXAMPLES = Path(__file__).parent.parent / "examples"
SMALL, LARGE, REPEATS = 10_000, 1_000_000, 25

# Writing a million records through the door would take hours. So two real runs are copied, with new ids, into the same
# project. Agents and the standard stay shared, and gather links as in life. The copies' hashes do not chain.
COPYING = """
SET LOCAL session_replication_role = replica;
CREATE TEMPORARY TABLE original ON COMMIT DROP AS
    SELECT id FROM node WHERE project_id = '{project}' AND seq > {first} AND kind <> 'agent';
CREATE TEMPORARY TABLE copy ON COMMIT DROP AS SELECT n, '-' || n AS tag FROM generate_series(1, {copies}) AS n;
ANALYZE;
INSERT INTO node
    SELECT id || tag, project_id, seq + n * {span}, kind, type, run_id || tag, time, actor, actor_known,
           CASE type WHEN 'dataset' THEN attributes || jsonb_build_object('name', 'site' || tag) ELSE attributes END,
           payload_digest, canonical, previous, hash
    FROM copy, node JOIN original USING (id) ORDER BY n, seq;
INSERT INTO link
    SELECT record_id || tag, position, COALESCE(s.id || tag, subject), relation, COALESCE(o.id || tag, object), role
    FROM copy, link JOIN original AS r ON r.id = record_id
    LEFT JOIN original AS s ON s.id = subject LEFT JOIN original AS o ON o.id = object ORDER BY n;
INSERT INTO payload SELECT node_id || tag, salt, body, about FROM copy, payload JOIN original ON id = node_id;
INSERT INTO block SELECT node_id || tag, part, start, length, data FROM copy, block JOIN original ON id = node_id;
INSERT INTO decision
    SELECT (jsonb_populate_record(decision, jsonb_build_object(
        'id', id || tag, 'run', run || tag, 'reused', reused || tag, 'seq', seq + n * {span}))).*
    FROM copy, decision JOIN original USING (id);
UPDATE project SET seq = seq + {copies} * {span} WHERE id = '{project}';
ANALYZE;
"""

Query = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Graph:
    client: Client
    records: int
    queries: dict[str, Query]

    def milliseconds(self, name: str) -> float:
        operation, fields = self.queries[name]
        started = time.perf_counter()
        self.client.perform(operation, **fields)
        return 1000 * (time.perf_counter() - started)


def two_runs(client: Client, name: str, *, reuse: bool) -> tuple[Any, Any]:
    """One that a person answers, and one that reuses the answers. `reuse` is whether the first may."""
    cohort = EXAMPLES / "cohort.csv"
    first = client.perform("run", files=cohort, names=[name], answers_file=EXAMPLES / "answers.csv", reuse=reuse)
    return first, client.perform("run", files=cohort, names=[f"{name}-again"])


def queries_on(first: Any, second: Any) -> dict[str, Query]:
    answer = next(d for d in first.decisions if d.kind == "column" and d.attribute == "tumor_grade")
    cell = {"run": second.run, "column": "tumor_grade"}
    return {
        "explain a cell, through a precedent": ("explain", cell | {"row": 1}),
        "explain a value": ("explain", cell | {"value": "G1"}),
        "impact of a decision": ("impact", {"decision": answer.id}),
        "impact of a dataset version": ("impact", {"dataset": "probe"}),
        "impact of a person": ("impact", {"person": "probe"}),
        "impact of a source cell": ("cell_impact", {"dataset": "probe", "row": 1, "column": answer.column}),
    }


@contextmanager
def graph_of(records: int) -> Iterator[Graph]:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="harmolog-benchmark-")))
        engine = stack.enter_context(open_database(url=None, home=home))
        client, other = (stack.enter_context(Client(home=home, user=user)) for user in ("probe", "other"))
        queries = queries_on(*two_runs(client, "probe", reuse=True))
        first = client.perform("list_projects").projects[0].seq
        two_runs(other, "site", reuse=False)
        project = client.perform("list_projects").projects[0]
        span = project.seq - first
        with engine.begin() as connection:
            copies = records // (span - 1)  # The other person is not copied.
            connection.exec_driver_sql(COPYING.format(project=project.id, first=first, span=span, copies=copies))
            count = connection.execute(text("SELECT count(*) FROM node")).scalar_one()
        yield Graph(client, count, queries)


def main() -> None:
    with graph_of(SMALL) as small, graph_of(int(sys.argv[1]) if sys.argv[1:] else LARGE) as large:
        print(f"| Query | {small.records:,} records | {large.records:,} records | Ratio |\n|---|---|---|---|")
        for name in small.queries:
            # In turns, so that whatever else the machine does weighs on both alike.
            turns = [(small.milliseconds(name), large.milliseconds(name)) for _ in range(REPEATS)]
            few, many = map(statistics.median, zip(*turns, strict=True))
            print(f"| {name} | {few:.0f} ms | {many:.0f} ms | {many / few:.2f} |", flush=True)


if __name__ == "__main__":
    main()
