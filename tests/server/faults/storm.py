"""A server, a worker and a curator at work, with seeded faults striking in the middle of it."""

import hashlib
import os
import random
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
from sqlalchemy.exc import OperationalError

from harmolog.lineage.database.cluster import cluster_status
from harmolog.lineage.database.connect import open_database
from harmolog.lineage.errors import DatabaseUnavailable
from tests.server.command_line import CommandLine
from tests.server.web_server import SECRET, http_client
from tests.waiting import eventually

FAULTS = ("kill the server", "kill the worker", "kill Postgres", "fail a write")
ANSWERS_PER_RUN = 3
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


class Storm:
    def __init__(self, folder, seed, rows=3000):
        self.rows = rows
        self.home, self.random = Path(folder, "home"), random.Random(seed)
        self.harmolog = CommandLine(
            folder, HARMOLOG_HOME=str(self.home), HARMOLOG_EMBEDDINGS="off", HARMOLOG_TOKEN=SECRET
        )
        self.processes = {}
        self.struck, self.acknowledged, self.resent = Counter(), {}, 0
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    @contextmanager
    def running(self):
        with ExitStack() as stack:
            self.engine = stack.enter_context(open_database(url=None, home=self.home))
            address = f"http://127.0.0.1:{self.port}"
            self.client = stack.enter_context(http_client(address, timeout=300))
            stack.callback(lambda: [self._kill(name) for name in list(self.processes)])
            self._keep_up()
            self.request("GET", "/ready")
            self.sql(_FAILING_WRITE)
            yield self

    def blow(self, count):
        """Strikes `count` times, each kind in turn, while a curator starts runs and answers their questions."""
        calm, errors = threading.Event(), []
        curator = threading.Thread(target=self._curate, args=(calm, errors))
        curator.start()
        try:
            for number in range(count):
                self._strike(FAULTS[number % len(FAULTS)], errors)
        finally:
            calm.set()
            eventually(lambda: self._keep_up() or not curator.is_alive(), 600)
        assert not errors, errors

    def _strike(self, fault, errors):
        answered = len(self.acknowledged)
        eventually(lambda: self._keep_up() or errors or len(self.acknowledged) > answered, 600)
        if fault == "kill the worker":
            eventually(lambda: self._keep_up() or errors or self._worker_is_busy(), 600)
        else:
            time.sleep(self.random.uniform(0, 0.3))
        if fault == "fail a write":
            self.sql(f"SELECT setval('writes_left', {self.random.randint(1, 10)})")
            eventually(lambda: errors or self.sql("SELECT last_value <= 0 FROM writes_left")[0][0], 600)
        elif fault == "kill Postgres":
            self._kill_postgres()
        else:
            self._kill(fault.split()[-1])
        self.struck[fault] += 1

    def _worker_is_busy(self):
        newest = "(SELECT max(id) FROM harmolog_jobs.procrastinate_workers)"
        return self.sql(
            f"SELECT 1 FROM harmolog_jobs.procrastinate_jobs WHERE status = 'doing' AND worker_id = {newest}"
        )

    def _keep_up(self):
        commands = {"server": ("serve", "--no-worker", "--port", self.port), "worker": ("worker",)}
        for name, command in commands.items():
            if name not in self.processes or self.processes[name].poll() is not None:
                self.processes[name] = self.harmolog.start(
                    *command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )

    def _kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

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

        response = eventually(attempt, 600)
        assert response.is_success, response.text
        return response

    def _curate(self, calm, errors):
        try:
            number = 0
            while not calm.is_set():
                self._one_run(number := number + 1)
        except Exception as error:
            errors.append(error)

    def _one_run(self, number):
        values = [f"planet {number} moon {index}" for index in range(ANSWERS_PER_RUN)]
        table = {"name": f"cohort-{number}.csv", "text": "race\n" + "\n".join(values * (self.rows // len(values)))}
        start = {"files": [table], "answers": [{"kind": "column", "column": "race", "target": "race"}]}
        run = self.request("POST", "/v1/jobs/run", f"run {number}", json=start).json()["run"]
        for value in values:
            answer = {"kind": "value", "column": "race", "value": value, "target": "other"}
            self.request("POST", f"/v1/runs/{run}/answers", value, json={"answers": [answer], "write_output": False})
            self.acknowledged[value] = run
        self.request("POST", "/v1/jobs/resume", f"resume {number}", json={"run": run})

    def damage(self):
        """Waits for the jobs, and lists all that is wrong."""
        unfinished = "SELECT 1 FROM harmolog_jobs.procrastinate_jobs WHERE status IN ('todo', 'doing')"
        eventually(lambda: self._keep_up() or not self.sql(unfinished), 1800)
        stored = Counter(self.sql("SELECT value, run FROM decision WHERE kind = 'value' AND \"by\" = 'user'"))
        found = [
            f"{answer} is there {stored[answer]} times" for answer in self.acknowledged.items() if stored[answer] != 1
        ]
        runs = self.request("GET", "/v1/runs", params={"limit": 100_000}).json()["runs"]
        found += [
            f"{run['run']} was never acknowledged" for run in runs if run["run"] not in self.acknowledged.values()
        ]
        found += [f"{run['run']} is {run['status']}" for run in runs if run["status"] != "done"]
        whole = hashlib.sha256(b"race\n" + b"other\n" * self.rows).hexdigest()
        found += [f"{run['run']} has a wrong output" for run in runs if (run["output"] or {}).get("sha256") != whole]
        return found + self.request("GET", "/v1/verification").json()["faults"]
