"""Who the server runs as. Postgres refuses to run as root, so root needs a stand-in."""

import os
import pwd
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Account:
    """A command prefix, or a user id to switch to. With neither, it is the caller's own account."""

    prefix: tuple[str, ...] = ()
    uid: int | None = None

    def take(self, folder: Path) -> None:
        """Make a folder private to this account, whoever made or copied it."""
        owner = os.geteuid() if self.uid is None else self.uid
        if folder.stat().st_uid != owner:
            # The folder itself goes last, so that an interrupted change is taken up again.
            for path in [*folder.rglob("*"), folder]:
                os.chown(path, owner, -1, follow_symlinks=False)
        folder.chmod(0o700)

    def run(self, command: list[str], **options: Any) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            [*self.prefix, *command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd="/",
            user=self.uid,
            group=self.uid,
            extra_groups=None if self.uid is None else [],
            check=False,
            **options,
        )

    def can_run(self, binaries: Path) -> bool:
        try:
            return self.run([str(binaries / "postgres"), "--version"]).returncode == 0
        except OSError:
            return False

    def for_initdb(self) -> "Account":
        """initdb, unlike the server, insists on a user that has a name."""
        return self if self.uid is None else Account(uid=_nobody())


def server_account(binaries: Path) -> Account:
    """For root: a user namespace, in which root's files stay root's; failing that, a user id that no one has."""
    if os.geteuid() != 0:
        return Account()
    if unshare := shutil.which("unshare"):
        prefix = (unshare, "--user", f"--map-user={_nobody()}", f"--map-group={_nobody()}")
        if (account := Account(prefix=prefix)).can_run(binaries):
            return account
    # Not `nobody`: every other service that runs as `nobody` could then connect.
    taken = {user.pw_uid for user in pwd.getpwall()}
    return Account(uid=next(uid for uid in range(65533, 0, -1) if uid not in taken))


def _nobody() -> int:
    try:
        return pwd.getpwnam("nobody").pw_uid
    except KeyError:
        return 65534
