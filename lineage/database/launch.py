"""Creating a cluster's files, and handing its server to a keeper."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from harmolog.lineage.database.account import Account, server_account
from harmolog.lineage.database.binaries import copy_binaries, find_binaries
from harmolog.lineage.database.layout import PORT, ROLE, Layout
from harmolog.lineage.database.locks import opened
from harmolog.lineage.errors import DatabaseUnavailable

if TYPE_CHECKING:
    from harmolog.lineage.database.keeper import Orders

# Trust is safe because the only way in is a socket in a private folder. The C locale exists on every machine.
_INITDB = (f"--username={ROLE}", "--encoding=UTF8", "--locale=C", "--auth-local=trust", "--auth-host=reject")
_SETTINGS = (
    "listen_addresses=",
    f"port={PORT}",
    "unix_socket_permissions=0700",
    "jit=off",
    # A recycled segment of the log keeps its old rows, also after an erasure.
    "wal_recycle=off",
    # A failed statement can quote patient data, which the log must not keep.
    "log_min_messages=log",
    "log_min_error_statement=panic",
)


def launch(layout: Layout, server_lock: int) -> None:
    """Start the server, without waiting for it. The caller holds `server_lock`, so no other is running."""
    binaries = find_binaries(layout.major_version())
    account = server_account(binaries)
    if not layout.data.exists():
        _create_data(layout, binaries, account.for_initdb(), server_lock)
    _forget_last_server(layout)
    account.take(layout.data)
    sockets = _make_socket_folder(server_lock)
    binaries = _runnable(binaries, account, sockets)
    account.take(sockets)
    with _short_path(layout.data) as (data, descriptor), opened(layout.users_lock) as users_lock:
        settings = [f"--{setting}" for setting in (*_SETTINGS, f'unix_socket_directories="{sockets}"')]
        orders: Orders = {
            "command": [*account.prefix, str(binaries / "postgres"), "-D", data, *settings],
            "uid": account.uid,
            "descriptors": [server_lock, descriptor],
            "users_lock": users_lock,
            "kept": str(layout.kept),
            "sockets": str(sockets),
        }
        _start_keeper(orders, layout.log)


def _create_data(layout: Layout, binaries: Path, account: Account, server_lock: int) -> None:
    """Build the data folder under another name, so that a half-made one is never taken for a database."""
    shutil.rmtree(layout.unfinished_data, ignore_errors=True)
    layout.unfinished_data.mkdir()
    account.take(layout.unfinished_data)
    with _short_path(layout.unfinished_data) as (data, descriptor), tempfile.TemporaryDirectory() as scratch:
        initdb = _runnable(binaries, account, Path(scratch)) / "initdb"
        account.take(Path(scratch))
        command = [str(initdb), "-D", data, *_INITDB]
        result = account.run(command, pass_fds=[server_lock, descriptor], env=_environment())
    if result.returncode != 0:
        cause = " ".join(result.stderr.decode(errors="replace").split()) or f"initdb ended with {result.returncode}"
        raise DatabaseUnavailable(f"Cannot create the embedded database in {layout.home}: {cause}")
    layout.unfinished_data.rename(layout.data)
    with opened(layout.folder, os.O_RDONLY) as folder:
        os.fsync(folder)


def _runnable(binaries: Path, account: Account, scratch: Path) -> Path:
    """A virtual environment under /root is closed to root's stand-in, and must stay closed."""
    return binaries if account.uid is None or account.can_run(binaries) else copy_binaries(binaries, scratch)


def _forget_last_server(layout: Layout) -> None:
    """Postgres would believe a stale or copied pid file whenever some other process has that pid."""
    if postmaster := layout.postmaster():
        with suppress(OSError):
            if layout.data.samefile(f"/proc/{postmaster.pid}/cwd"):
                raise DatabaseUnavailable(
                    f"A Postgres that Harmolog did not start (process {postmaster.pid}) is using {layout.data}. "
                    "Stop it, or set HARMOLOG_DATABASE_URL to its address."
                )
    layout.pid_file.unlink(missing_ok=True)
    layout.kept.unlink(missing_ok=True)


def _make_socket_folder(server_lock: int) -> Path:
    """Outside the home, since a socket's path is limited to about 100 bytes and a socket cannot be copied.

    The name is the same at every start, so saved connections go on working, and differs for a copy of the home.
    """
    identity = os.fstat(server_lock)
    parent = "/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir()
    folder = Path(parent, f"harmolog-{identity.st_dev:x}-{identity.st_ino:x}")
    shutil.rmtree(folder, ignore_errors=True)
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:
        return Path(tempfile.mkdtemp(prefix="harmolog-", dir=parent))
    return folder


@contextmanager
def _short_path(folder: Path) -> Iterator[tuple[str, int]]:
    """A path to the folder, and the descriptor that it needs.

    On Linux the path goes through the descriptor, so it is short and needs no access to the folder's parents.
    """
    with opened(folder, os.O_RDONLY) as descriptor:
        shortcut = Path(f"/proc/self/fd/{descriptor}")
        yield str(shortcut if shortcut.exists() else folder), descriptor


def _start_keeper(orders: "Orders", log: Path) -> None:
    with log.open("wb") as output:
        subprocess.run(
            [sys.executable, "-I", "-S", Path(__file__).with_name("keeper.py"), json.dumps(orders)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[*orders["descriptors"], orders["users_lock"]],
            cwd="/",
            env=_environment(),
            start_new_session=True,
            check=False,
        )


def _environment() -> dict[str, str]:
    """No API key reaches the server, and no PG* setting that was meant for another one."""
    needed = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
    return {name: os.environ[name] for name in needed if name in os.environ} | {"LC_ALL": "C", "TZ": "UTC"}
