"""The files of an embedded cluster."""

from dataclasses import dataclass
from pathlib import Path

ROLE = "harmolog"
DATABASE = "postgres"
PORT = 5432  # Only part of the socket's name: nothing listens on the network.


@dataclass(frozen=True)
class Postmaster:
    """What a server says of itself in postmaster.pid."""

    pid: int
    sockets: Path
    ready: bool


class Layout:
    def __init__(self, home: Path) -> None:
        self.home = home.absolute()
        self.folder = self.home / "postgres"
        self.data = self.folder / "data"
        self.unfinished_data = self.folder / "data.new"
        self.pid_file = self.data / "postmaster.pid"
        self.log = self.folder / "server.log"
        # Present while the server is to outlive its users.
        self.kept = self.folder / "kept"
        # Shared by every command that uses the server. The keeper waits to have it alone.
        self.users_lock = self.folder / "users.lock"
        # Inherited by initdb, the keeper and every server process, so it is free only when all are gone.
        self.server_lock = self.folder / "server.lock"
        # Held while starting the server or testing the other two locks, so that no test is mistaken for a holder.
        self.gate_lock = self.folder / "gate.lock"

    def major_version(self) -> int | None:
        try:
            return int((self.data / "PG_VERSION").read_text())
        except (FileNotFoundError, ValueError):
            return None

    def postmaster(self) -> Postmaster | None:
        try:
            lines = self.pid_file.read_text().split("\n")
            return Postmaster(pid=int(lines[0]), sockets=Path(lines[4]), ready=lines[7].strip() == "ready")
        except (FileNotFoundError, IndexError, ValueError):
            return None
