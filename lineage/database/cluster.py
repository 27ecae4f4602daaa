"""The embedded Postgres of a home. It runs while someone uses it, or from `start_cluster` to `stop_cluster`."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from psycopg import pq

from harmolog.lineage.database.launch import launch
from harmolog.lineage.database.layout import DATABASE, PORT, ROLE, Layout
from harmolog.lineage.database.locks import is_free, locked
from harmolog.lineage.errors import DatabaseUnavailable

# Long enough for crash recovery, or a last checkpoint, on a slow disk.
_PATIENCE_SECONDS = 120
_POLL_SECONDS = 0.005


@dataclass(frozen=True)
class ClusterStatus:
    home: Path
    major_version: int | None  # None until the database is first used.
    running: bool = False
    kept: bool = False  # By `start_cluster`.
    pid: int | None = None
    url: str | None = None


def start_cluster(home: Path) -> str:
    """Keep the server running until `stop_cluster`. Returns a URL for psql and other clients."""
    cluster = Cluster(home)
    with cluster.in_use() as url:
        cluster.layout.kept.touch()
    return url


def stop_cluster(home: Path) -> ClusterStatus:
    """Undo `start_cluster`. A server that commands are still using stops when the last of them ends."""
    cluster = Cluster(home)
    with _explained(home):
        cluster.layout.kept.unlink(missing_ok=True)
        cluster.await_stop()
    return cluster_status(home)


def cluster_status(home: Path) -> ClusterStatus:
    """Starts nothing, and creates no home."""
    layout = Layout(home)
    with _explained(home):
        major = layout.major_version()
        if major is None:
            return ClusterStatus(layout.home, major)
        with locked(layout.gate_lock):
            postmaster = None if is_free(layout.server_lock) else layout.postmaster()
    if postmaster is None:
        return ClusterStatus(layout.home, major)
    url = _url(postmaster.sockets)
    return ClusterStatus(layout.home, major, running=True, kept=layout.kept.exists(), pid=postmaster.pid, url=url)


class Cluster:
    def __init__(self, home: Path) -> None:
        self.layout = Layout(home)

    @contextmanager
    def in_use(self) -> Iterator[str]:
        """The URL of the running server. The last user to leave waits for it to stop, and so leaves a home at rest."""
        with _explained(self.layout.home):
            self._make_folder()
        try:
            with locked(self.layout.users_lock, fcntl.LOCK_SH):
                yield _url(self.ensure_running())
        finally:
            self.await_stop()

    def ensure_running(self) -> Path:
        """Start the server unless it runs, and return the folder of its socket. Call this only within `in_use`."""
        with _explained(self.layout.home), locked(self.layout.gate_lock):
            launched = False
            for _ in _polls():
                if not is_free(self.layout.server_lock):
                    if sockets := self._ready_sockets():
                        return sockets
                elif launched:
                    raise self._failure("stopped while starting")
                else:
                    with locked(self.layout.server_lock) as server_lock:
                        launch(self.layout, server_lock)
                    launched = True
            raise self._failure(f"was not ready after {_PATIENCE_SECONDS} seconds")

    def await_stop(self) -> None:
        """Wait for the keeper to stop the server, unless the server is still wanted."""
        with suppress(FileNotFoundError):  # The home was deleted, or never made.
            for _ in _polls():
                with locked(self.layout.gate_lock):
                    if is_free(self.layout.server_lock) or self.layout.kept.exists() or self._has_users():
                        return

    def _has_users(self) -> bool:
        # Users share the lock; the keeper, when it is stopping the server, holds it alone.
        return not is_free(self.layout.users_lock) and is_free(self.layout.users_lock, fcntl.LOCK_SH)

    def _ready_sockets(self) -> Path | None:
        postmaster = self.layout.postmaster()
        return postmaster.sockets if postmaster and postmaster.ready and _answers(postmaster.sockets) else None

    def _make_folder(self) -> None:
        self.layout.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.layout.folder.mkdir(mode=0o700, exist_ok=True)
        owner = self.layout.folder.stat().st_uid
        if owner != os.geteuid():
            raise DatabaseUnavailable(
                f"The embedded database in {self.layout.home} belongs to another user (id {owner}). "
                "Run Harmolog as that user, or set HARMOLOG_HOME to a folder of your own."
            )
        self.layout.folder.chmod(0o700)
        self.layout.users_lock.touch(mode=0o600)

    def _failure(self, what: str) -> DatabaseUnavailable:
        last_lines = self.layout.log.read_text(errors="replace").splitlines()[-5:]
        return DatabaseUnavailable(
            "\n".join([f"The embedded database {what}. Its log, {self.layout.log}, ends:", *last_lines])
        )


def _answers(sockets: Path) -> bool:
    """A killed server's pid file still says "ready", and so does that of one recovering from a crashed backend."""
    answer = pq.PGconn.ping(f"{_url(sockets)}&hostaddr=&connect_timeout=2".encode())
    # No attempt means a bad PG* setting, which waiting cannot mend and connecting will name.
    return answer in (pq.Ping.OK, pq.Ping.NO_ATTEMPT)


def _url(sockets: Path) -> str:
    return f"postgresql://{ROLE}@/{DATABASE}?host={quote(str(sockets))}&port={PORT}"


def _polls() -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(_POLL_SECONDS)


@contextmanager
def _explained(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DatabaseUnavailable(
            f"Cannot use the embedded database in {home}: {error}. Set HARMOLOG_HOME to a folder that you can write to."
        ) from None
