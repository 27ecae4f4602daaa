"""A detached process that runs Postgres for as long as someone uses it.

It is run as a script, on the standard library alone, so that it starts at once and stays small.
"""

import ctypes
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import TypedDict

_FAST_SHUTDOWN = signal.SIGINT
_PR_SET_PDEATHSIG = 1


class Orders(TypedDict):
    command: list[str]
    uid: int | None
    descriptors: list[int]
    users_lock: int
    kept: str
    sockets: str


def keep(orders: Orders) -> None:
    try:
        server = _start(orders)
        signal.signal(signal.SIGTERM, lambda *_: server.send_signal(_FAST_SHUTDOWN))
        threading.Thread(target=_stop_when_unused, args=(server, orders), daemon=True).start()
        server.wait()
    finally:
        shutil.rmtree(orders["sockets"], ignore_errors=True)


def _start(orders: Orders) -> subprocess.Popen[bytes]:
    uid = orders["uid"]
    return subprocess.Popen(
        orders["command"],
        pass_fds=orders["descriptors"],
        user=uid,
        group=uid,
        extra_groups=None if uid is None else [],
        preexec_fn=_stop_with_parent,
    )


def _stop_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(_FAST_SHUTDOWN))


def _stop_when_unused(server: subprocess.Popen[bytes], orders: Orders) -> None:
    lock, kept = orders["users_lock"], Path(orders["kept"])
    fcntl.flock(lock, fcntl.LOCK_EX)
    while kept.exists():
        fcntl.flock(lock, fcntl.LOCK_UN)
        while kept.exists():
            time.sleep(0.2)
        fcntl.flock(lock, fcntl.LOCK_EX)
    # The lock is held to the end, so a newcomer waits and then starts a server of its own.
    # The signal is repeated because a server that has only just been started can miss it.
    while True:
        server.send_signal(_FAST_SHUTDOWN)
        time.sleep(1)


if __name__ == "__main__":
    # The first process ends at once, so the command that started it has no child left to wait for.
    if os.fork() == 0:
        keep(json.loads(sys.argv[1]))
    os._exit(0)
