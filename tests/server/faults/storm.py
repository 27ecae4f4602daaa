"""A server, a worker and two curators at work, with seeded faults striking in the middle of it."""

import hashlib
import os
import random
import signal
import socket
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from multiprocessing.sharedctypes import RawValue
from pathlib import Path

import httpx
from sqlalchemy.exc import OperationalError

from harmolog.lineage.database.cluster import cluster_status
from harmolog.lineage.database.connect import open_database
from harmolog.lineage.errors import DatabaseUnavailable
from harmolog.primitives.tables import parts
from harmolog.server.door.files import LARGE_BYTES
from tests.server.command_line import CommandLine
from tests.server.web_server import SECRET, http_client
from tests.waiting import eventually

FAULTS = ("kill the server", "kill Postgres", "fail a write", "kill the worker")
TARGETS = ("white", "asian", "other")
SHORT_ROWS, LONG_ROWS = 300, parts.SHORT_PARTS * parts.part_rows(2) + 1000
# In one round of so many, the faults wait until the worker is amid a long table, and has read at most so many parts.
_AIMED_ROUNDS, _MOST_PARTS = 3, 40
_PATIENCE = 3600
_JOBS = "job JOIN harmolog_jobs.procrastinate_jobs queued ON queued.id = queue_id"
_UNFINISHED = f"SELECT 1 FROM {_JOBS} WHERE status IN ('todo', 'doing')"
# The sequence is not rolled back, so exactly one statement fails each time that it is set.
_FAILING_WRITE = """
CREATE SEQUENCE writes_left INCREMENT -1 MAXVALUE 100 START -1;
CREATE FUNCTION fail_write() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF nextval('writes_left') = 0 THEN RAISE 'No space left on device' USING ERRCODE = 'disk_full'; END IF;
    RETURN NULL;
END $$;
""" + "".join(
    f"CREATE TRIGGER fail AFTER INSERT ON {table} EXECUTE FUNCTION fail_write();"
    for table in ("node", "link", "payload", "block", "piece", "block_piece", "decision")
)


def _stop_amid_long_tables(parts_left):
    """In the worker. It counts down between two parts of any `LongTable`, and waits for as long as the count is 0."""
    reported = parts.reported

    def stopping(*arguments):
        for number, part in enumerate(reported(*arguments)):
            if number and parts_left.value > 0:
                parts_left.value -= 1
                while not parts_left.value:
                    time.sleep(0.01)
            yield part

    parts.reported = stopping


class Storm:
    def __init__(self, folder, seed):
        self.seed, self.home, self.random = seed, Path(folder, "home"), random.Random(seed)
        self.harmolog = CommandLine(
            folder, HARMOLOG_HOME=str(self.home), HARMOLOG_EMBEDDINGS="off", HARMOLOG_TOKEN=SECRET
        )
        self.processes, self.parts_left, self.errors = {}, RawValue("i", -1), []
        self.struck, self.amid_stream, self.amid_storing = Counter(), Counter(), Counter()
        self.acknowledged, self.expected, self.resent, self.given_up = {}, {}, 0, set()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    @contextmanager
    def running(self):
        with ExitStack() as stack:
            self.engine = stack.enter_context(open_database(url=None, home=self.home))
            address = f"http://127.0.0.1:{self.port}"
            self.client = stack.enter_context(http_client(address, timeout=_PATIENCE))
            stack.callback(lambda: [self._kill(name) for name in list(self.processes)])
            self._keep_up()
            self.request("GET", "/ready")
            self.sql(_FAILING_WRITE)
            yield self

    def blow(self, faults, tell=lambda: None):
        """Strikes each kind in turn, while the curators start runs and answer their questions."""
        calm = threading.Event()
        curators = [
            threading.Thread(target=self._curate, args=(calm, rows), daemon=True) for rows in (SHORT_ROWS, LONG_ROWS)
        ]
        for curator in curators:
            curator.start()
        try:
            for number in range(faults):
                round, kind = divmod(number, len(FAULTS))
                self._strike(FAULTS[kind], aimed=kind and not round % _AIMED_ROUNDS)
                tell()
        finally:
            calm.set()
        self._until(lambda: not any(curator.is_alive() for curator in curators))

    def _until(self, look):
        eventually(lambda: self._keep_up() or self.errors or look(), _PATIENCE)
        assert not self.errors, self.errors

    def _strike(self, fault, aimed):
        answered = len(self.acknowledged)
        if aimed:
            self._stop_worker(fault)
        else:
            self._until(lambda: len(self.acknowledged) > answered)
            if fault == "kill the worker":
                self._until(self._worker_is_busy)
            else:
                time.sleep(self.random.uniform(0, 0.3))
        if fault == "fail a write":
            self.sql(f"SELECT setval('writes_left', {self.random.randint(1, 10)})")
        elif fault == "kill Postgres":
            self._kill_postgres()
        else:
            self._kill(fault.split()[-1])
        self.parts_left.value = -1
        self._until(lambda: self.sql("SELECT last_value <= 0 FROM writes_left")[0][0])
        self.struck[fault] += 1

    def _stop_worker(self, fault):
        self.parts_left.value = self.random.randint(1, _MOST_PARTS)
        self._until(lambda: not self.parts_left.value)
        self.amid_stream[fault] += 1
        # The lock of a transaction that has written pieces. No short table has any.
        self.amid_storing[fault] += bool(
            self.sql("SELECT 1 FROM pg_locks WHERE relation = 'piece'::regclass AND mode = 'RowExclusiveLock'")
        )

    def _worker_is_busy(self):
        newest = "(SELECT max(id) FROM harmolog_jobs.procrastinate_workers)"
        return self.sql(
            f"SELECT 1 FROM harmolog_jobs.procrastinate_jobs WHERE status = 'doing' AND worker_id = {newest}"
        )

    def _keep_up(self):
        commands = {"server": ("serve", "--no-worker", "--port", self.port), "worker": ("worker",)}
        for name, command in commands.items():
            if name not in self.processes or not self.processes[name].is_alive():
                first = partial(_stop_amid_long_tables, self.parts_left) if name == "worker" else int
                self.processes[name] = self.harmolog.fork(*command, first=first)

    def _kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.join()

    def _kill_postgres(self):
        backends = [pid for (pid,) in self.sql("SELECT pid FROM pg_stat_activity")]
        for pid in (cluster_status(self.home).pid, *backends):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def sql(self, statement):
        def attempt():
            try:
                with self.engine.begin() as connection:
                    result = connection.exec_driver_sql(statement)
                    return [list(map(tuple, result)) if result.returns_rows else None]
            except (OperationalError, DatabaseUnavailable):
                return None

        return eventually(attempt)[0]

    def request(self, method, path, key=None, **options):
        """Sends it until it is acknowledged, as a careful client does."""

        def attempt():
            with suppress(httpx.TransportError):
                response = self.client.request(method, path, headers={"Idempotency-Key": key} if key else {}, **options)
                if not response.is_server_error:
                    return response
            self.resent += 1
            time.sleep(0.2)
            return None

        response = eventually(attempt, _PATIENCE)
        assert response.is_success, response.text
        return response

    def _curate(self, calm, rows):
        """Long runs cost much, so one starts only when a fault waits for it. Short ones do not outrun the worker."""

        def is_wanted():
            if rows == SHORT_ROWS:
                return self.parts_left.value <= 0 and len(self.sql(_UNFINISHED)) < 6
            return self.parts_left.value > 0 and not self.sql(f"{_UNFINISHED} AND run = '{run}'")

        try:
            run = None
            for number in count():
                eventually(lambda: calm.is_set() or is_wanted(), _PATIENCE)
                if calm.is_set():
                    return
                run = self._one_run(f"{rows}-{number}", rows)
        except Exception as error:
            self.errors.append(error)

    def _one_run(self, name, rows):
        """No two have a piece in common, and a long one is so large that the worker reads it."""
        draw = random.Random(f"{self.seed} {name}")
        targets = {f"planet {name} moon {index}": target for index, target in enumerate(TARGETS)}
        width = LARGE_BYTES // LONG_ROWS // 2
        cells = [(f"P{draw.getrandbits(4 * width):x}", value) for value in draw.choices(list(targets), k=rows)]
        table = "id,race\n" + "".join(f"{id},{value}\n" for id, value in cells)
        output = "submitter_id,race\n" + "".join(f"{id},{targets[value]}\n" for id, value in cells)
        columns = "kind,column,value,target\ncolumn,id,,submitter_id\ncolumn,race,,race\n"
        files = {"files": (f"cohort-{name}.csv", table.encode()), "answers_file": ("answers.csv", columns.encode())}
        run = self.request("POST", "/v1/jobs/run", name, files=files).json()["run"]
        self.expected[run] = hashlib.sha256(output.encode()).hexdigest()
        eventually(lambda: self._retry_jobs() or self.sql(f"SELECT 1 FROM node WHERE id = '{run}'"), _PATIENCE)
        for value, target in targets.items():
            answer = {"kind": "value", "column": "race", "value": value, "target": target}
            self.request("POST", f"/v1/runs/{run}/answers", value, json={"answers": [answer], "write_output": False})
            self.acknowledged[value] = run
        self.request("POST", "/v1/jobs/resume", f"resume {name}", json={"run": run})
        return run

    def _retry_jobs(self):
        """A job that was struck on each of its tries is given up, and waits for a person to retry it."""
        failed = self.sql(f"SELECT job.id FROM {_JOBS} WHERE status = 'failed' AND ending IS NULL")
        for job in {id for (id,) in failed} - self.given_up:
            self.given_up.add(job)
            self.request("POST", f"/v1/jobs/{job}/retry", job, json={})

    def damage(self):
        """Waits for the jobs, and lists all that is wrong."""
        self._until(lambda: not self.sql(_UNFINISHED) and not self._retry_jobs() and not self.sql(_UNFINISHED))
        stored = Counter(self.sql("SELECT value, run FROM decision WHERE kind = 'value' AND \"by\" = 'user'"))
        found = [
            f"{answer} is there {stored[answer]} times" for answer in self.acknowledged.items() if stored[answer] != 1
        ]
        runs = {run["run"]: run for run in self.request("GET", "/v1/runs", params={"limit": 100_000}).json()["runs"]}
        found += [f"{id} is lost, or was never acknowledged" for id in runs.keys() ^ self.expected.keys()]
        found += [f"{id} is {run['status']}" for id, run in runs.items() if run["status"] != "done"]
        made = {id: (run["output"] or {}).get("sha256") for id, run in runs.items()}
        found += [f"{id} has a wrong output" for id, sha256 in made.items() if sha256 != self.expected.get(id)]
        datasets = self.request("GET", "/v1/datasets").json()["datasets"]
        found += [f"{dataset['name']} was stored twice" for dataset in datasets if dataset["version"] > 1]
        found += [f"{id} was refused" for (id,) in self.sql("SELECT id FROM job WHERE ending IS NOT NULL")]
        return found + self.request("GET", "/v1/verification").json()["faults"]
