"""A shared server on loopback: twenty curators beside a large run, and a batch of runs on one worker and on two."""

import os
import random
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.apply import write_cohort
from tests.paper_case import ANSWERS
from tests.server.command_line import CommandLine
from tests.server.web_server import http_client
from tests.shared_data import DATA
from tests.waiting import eventually

CURATORS, PAUSE, ANSWERS_EACH, BATCH = 20, 2.0, 15, 16
PASSWORD = "only for this benchmark"


@contextmanager
def _server(harmolog: CommandLine, *options: str) -> Iterator[httpx.Client]:
    with (
        harmolog.serving(*options, stderr=subprocess.DEVNULL) as address,
        http_client(address, timeout=600) as client,
    ):
        yield client


def _post(client: httpx.Client, path: str, **options: object) -> dict:
    return client.post(f"/v1{path}", **options).raise_for_status().json()


def _unfinished(client: httpx.Client) -> int:
    jobs = client.get("/v1/jobs").json()["jobs"]
    assert not [job for job in jobs if job["status"] == "failed"]
    return sum(job["status"] != "done" for job in jobs)


class _Curator:
    """Logs in, and has a run of their own in the shared project."""

    def __init__(self, admin: httpx.Client, name: str, stack: ExitStack) -> None:
        _post(admin, "/users", json={"name": name, "password": PASSWORD})
        _post(admin, "/members", json={"project": "study", "account": name, "role": "curator"})
        self.client = stack.enter_context(httpx.Client(base_url=admin.base_url, timeout=600, trust_env=False))
        _post(self.client, "/login", json={"name": name, "password": PASSWORD})
        table = {"name": f"{name}.csv", "text": "race\n" + "".join(f"{name} word {n}x\n" for n in range(40))}
        answers = [{"kind": "column", "column": "race", "target": "race"}]
        view = _post(self.client, "/runs", json={"files": [table], "answers": answers, "project": "study"})
        self.run, self.questions = view["run"], [d["id"] for d in view["decisions"] if d["status"] == "open"]
        self.given = 0

    def answer(self, pause: float) -> list[float]:
        time.sleep(random.Random(self.run).uniform(0, pause))
        seconds = []
        for question in self.questions[self.given : self.given + ANSWERS_EACH]:
            start = time.perf_counter()
            answer = {"answers": [{"question": question, "target": "other"}], "write_output": False}
            _post(self.client, f"/runs/{self.run}/answers", json=answer)
            seconds.append(time.perf_counter() - start)
            time.sleep(max(0, pause - seconds[-1]))
        self.given += len(seconds)
        return seconds

    def lost(self) -> int:
        decisions = self.client.get(f"/v1/runs/{self.run}").json()["decisions"]
        return self.given - sum(d["kind"] == "value" and d["by"] == "user" for d in decisions)


def _large_run(admin: httpx.Client, million: Path | None) -> None:
    """On a file that is uploaded now, or else on the stored one, whose answers are precedents by then."""
    if million:
        with million.open("rb") as file:
            uploads = {"files": file, "answers_file": ("answers.csv", ANSWERS)}
            _post(admin, "/jobs/run", files=uploads, data={"project": "study"})
    else:
        _post(admin, "/jobs/run", json={"datasets": ["million"], "project": "study"})
    while _unfinished(admin):
        time.sleep(0.5)


def _beside(admin: httpx.Client, curators: list[_Curator], million: Path | None, lone: float) -> None:
    with ThreadPoolExecutor(CURATORS) as pool:
        answering, large_runs = [pool.submit(curator.answer, PAUSE) for curator in curators], 0
        while not all(future.done() for future in answering):
            _large_run(admin, million)
            large_runs += 1
    seconds = [second for future in answering for second in future.result()]
    p95, lost = statistics.quantiles(seconds, n=20)[-1], sum(curator.lost() for curator in curators)
    runs = f"{large_runs} runs of a million rows, {'each uploaded' if million else 'stored before'}"
    print(f"{len(seconds)} answers beside {runs}: no error, {lost} lost.")
    print(f"  95th percentile: {p95 * 1000:.0f} ms, {p95 / lone:.1f} times a lone answer's {lone * 1000:.0f} ms.")


def curators_beside_a_large_run(folder: Path) -> None:
    million = write_cohort(folder / "million.csv")
    with _server(CommandLine(folder, HARMOLOG_HOME=str(folder / "shared"))) as admin, ExitStack() as stack:
        _post(admin, "/users", json={"name": "admin", "password": PASSWORD, "admin": True})
        del admin.headers["Authorization"]
        _post(admin, "/login", json={"name": "admin", "password": PASSWORD})
        _post(admin, "/projects", json={"project": "study"})
        alone, *curators = (_Curator(admin, f"curator{n}", stack) for n in range(CURATORS + 1))
        _large_run(admin, million)
        lone = statistics.median(alone.answer(0.1))
        _beside(admin, curators, None, lone)
        _beside(admin, curators, million, lone)


def _batch_seconds(harmolog: CommandLine, client: httpx.Client, cores: list[int]) -> float:
    """The workers are warmed up, and then held until the whole batch is in the queue."""

    def submit(number: int) -> None:
        for _ in range(number):
            with (DATA / "cptac" / "dou.csv").open("rb") as file:
                _post(client, "/jobs/run", files={"files": file}, data={"project": f"batch{len(cores)}"})

    with ExitStack() as stack:
        workers = [stack.enter_context(harmolog.start("worker", stderr=subprocess.DEVNULL)) for _ in cores]
        for worker, core in zip(workers, cores, strict=True):
            os.sched_setaffinity(worker.pid, {core})
            stack.callback(worker.terminate)
        eventually(lambda: client.get("/ready").json()["workers"] == len(cores))
        submit(2 * len(cores))
        eventually(lambda: not _unfinished(client), 600)
        with _paused(workers):
            submit(BATCH)
        start = time.perf_counter()
        while _unfinished(client):
            time.sleep(0.25)
        return time.perf_counter() - start


@contextmanager
def _paused(workers: list[subprocess.Popen]) -> Iterator[None]:
    for worker in workers:
        worker.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for worker in workers:
            worker.send_signal(signal.SIGCONT)


def one_worker_and_two(folder: Path) -> None:
    harmolog, cores = CommandLine(folder, HARMOLOG_HOME=str(folder / "batch")), sorted(os.sched_getaffinity(0))
    with _server(harmolog, "--no-worker") as client:
        one, two = (_batch_seconds(harmolog, client, cores[:count]) for count in (1, 2))
    print(f"{BATCH} runs of dou.csv: {one:.1f} s on one worker, {two:.1f} s on two, {one / two:.2f} times as fast.")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        curators_beside_a_large_run(Path(name))
        one_worker_and_two(Path(name))
