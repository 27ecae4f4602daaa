"""Workers as processes. `serve` keeps its own in one, so that a long job never slows a request."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from harmolog.server.admin.logs import log_as_json
from harmolog.server.door.door import Door
from harmolog.server.settings import Settings

_STOP_SECONDS = 30
_NICENESS = 10


def work_forever(settings: Settings, stop: threading.Event | None = None) -> None:
    # Imported here so that `serve`, which only starts this as a process, does not load the queue.
    from harmolog.server.fronts.worker.worker import work_until

    stopping = stop or threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    log_as_json()
    with Door(settings) as door:
        door.engine.connect().close()
        work_until(door, stopping)


@contextmanager
def own_worker() -> Iterator[None]:
    """A worker that lasts as long as the block, and is started again if it dies."""
    stop = threading.Event()
    keeper = threading.Thread(target=_keep_running, args=(stop,))
    keeper.start()
    try:
        yield
    finally:
        stop.set()
        keeper.join()


def _keep_running(stop: threading.Event) -> None:
    while not stop.is_set():
        command = [sys.executable, "-P", "-m", __name__]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0) as worker:
            while worker.poll() is None and not stop.wait(0.2):
                pass
            worker.terminate()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_STOP_SECONDS)
            worker.kill()
        stop.wait(1)


def _work_for_parent() -> None:
    """Standard input closes when the server ends, however it ends, and the worker then ends too."""
    stop = threading.Event()

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()

    threading.Thread(target=watch, daemon=True).start()
    os.nice(_NICENESS)
    work_forever(Settings.from_environment(), stop)


if __name__ == "__main__":
    _work_for_parent()
