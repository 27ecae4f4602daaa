"""`apply --engine spark` on a standalone cluster on loopback: one worker, two, and two of which one is killed.

python -m benchmarks.spark_cluster [ROWS]      It needs `harmolog[spark]`, Java, and Linux with two cores.
"""

import hashlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import numpy as np
import pyarrow as pa

from benchmarks.apply import HARMOLOG, measure
from harmolog.primitives.engine.expressions.tree import Column, call
from harmolog.primitives.engine.spec import dump_spec
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.engine.steps.join import Join
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.write import write_table
from tests.primitives.engine.specs import mapped, spec_with

_HOST, _PARTS = "127.0.0.1", 8
_SETTINGS = {
    "spark.driver.host": _HOST,
    "spark.driver.bindAddress": _HOST,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.master.rest.enabled": "false",
    "spark.sql.shuffle.partitions": _PARTS,
    # Else Spark would make one task of so few rows.
    "spark.sql.adaptive.coalescePartitions.enabled": "false",
}


def _write_inputs(folder: Path, rows: int) -> None:
    """Visits in parts, each of one of a tenth as many patients, to be joined, converted and checked for repeats."""
    chance, people = np.random.default_rng(1), rows // 10
    patients = pa.table({"id": np.arange(people), "sex": chance.integers(1, 3, people)})
    drawn = {"id": chance.integers(0, people, rows), "lb": chance.integers(900, 3000, rows) / 10}
    write_table(patients, folder / "patients.csv")
    write_table(visits := pa.table({"visit": np.arange(rows), **drawn}), folder / "visits.csv")
    (folder / "visits").mkdir()
    for at, batch in enumerate(visits.to_batches(-(-rows // _PARTS))):
        write_table(pa.table(batch), folder / "visits" / f"{at}.csv")
    spec = spec_with(
        Join(dataset="visits", right="patients", keys=("id",), right_keys=("id",), cardinality="many-to-one"),
        mapped("visits.visit", "visit"),
        mapped("visits.lb", "weight", unit="lb"),
        mapped("patients.sex", "sex", values={"1": "male", "2": "female"}),
        Check(name="once", says="It repeats.", attributes=("visit",), condition=call("unique", Column(column="visit"))),
        datasets=["visits", "patients"],
        attributes=[Attribute(name="weight", type="number", unit="kg")],
    )
    (folder / "spec.json").write_text(dump_spec(spec))


def _free_port() -> int:
    with socket.create_server((_HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def _wait(is_met: Callable[[], bool], process: subprocess.Popen[bytes]) -> None:
    while not is_met():
        if process.poll() is not None:
            raise SystemExit(f"It ended too soon: {process.args!r}")
        sleep(0.05)


@contextmanager
def _daemon(
    kind: str, ready: str, log: Path, environment: dict[str, str], core: int, *options: object
) -> Iterator[int]:
    """The id of its process group, which holds a worker's executors too.

    It is held to one core. Else a lone worker's Java and Python would use two, and leave nothing for a second to add.
    """
    start = Path(find_spec("pyspark").origin).parent / "bin" / "spark-class"
    command = ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[core])]
    command += [start, f"org.apache.spark.deploy.{kind}", "--host", _HOST, "--webui-port", "0", *map(str, options)]
    with (
        log.open("wb") as sink,
        subprocess.Popen(command, env=environment, stdout=sink, stderr=sink, start_new_session=True) as process,
    ):
        try:
            _wait(lambda: ready in log.read_text(), process)
            yield process.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _apply(folder: Path, environment: dict[str, str], victim: int | None = None) -> tuple[float, str]:
    """The victim dies once the output is being written, when it holds half of the joined rows."""
    out, start = folder / "spark.csv", perf_counter()
    command = [HARMOLOG, "apply", "spec.json", "visits", "patients.csv", "-o", out, "--engine", "spark"]
    out.unlink(missing_ok=True)
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        if victim:
            _wait(lambda: len(list(folder.glob("harmolog-scratch-*/[!.]*"))) >= 3, process)
            os.killpg(victim, signal.SIGKILL)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return perf_counter() - start, _sha256(out)


def main(rows: int = 10_000_000) -> None:
    with TemporaryDirectory() as name, ExitStack() as running:
        folder, port = Path(name), _free_port()
        _write_inputs(folder, rows)
        files, master = (
            [folder / "spec.json", folder / "visits.csv", folder / "patients.csv"],
            f"spark://{_HOST}:{port}",
        )
        local, expected = (
            measure([HARMOLOG, "apply", *files, "-o", folder / "local.csv"]),
            _sha256(folder / "local.csv"),
        )
        settings = _SETTINGS | {"spark.master": master}
        (folder / "spark-defaults.conf").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        own = {"SPARK_CONF_DIR": name, "SPARK_LOCAL_DIRS": name, "SPARK_LOCAL_IP": _HOST}
        environment = os.environ | own | {"PYSPARK_PYTHON": sys.executable}

        def worker(at: int) -> int:
            options = "--cores", 1, "--memory", "1g", "--work-dir", folder / f"work{at}", master
            ready, log = "Successfully registered", folder / f"{at}.log"
            return running.enter_context(_daemon("worker.Worker", ready, log, environment, at - 1, *options))

        running.enter_context(_daemon("master.Master", "ALIVE", folder / "master.log", environment, -1, "--port", port))
        print(f"| {rows:,} rows | Seconds | Speed-up | The local bytes | Load |\n|---|---|---|---|---|")
        print(f"| The local engine | {local.seconds:.0f} | | | |", flush=True)
        victim, times = worker(1), []
        for at, case in enumerate(["One worker", "Two", "Two, one killed"]):
            if at == 1:
                worker(2)
            seconds, made = _apply(folder, environment, victim if at == 2 else None)
            times.append(seconds)
            facts = f"{seconds:.0f} | {times[0] / seconds:.2f} | {'yes' if made == expected else 'NO'}"
            print(f"| {case} | {facts} | {os.getloadavg()[0]:.0f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
