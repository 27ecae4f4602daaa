"""Backing up. It has no route: a backup goes to a file on the operator's own machine."""

from datetime import datetime
from pathlib import Path

from harmolog.primitives.errors import InputError
from harmolog.primitives.replacing import replacing
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.work import Work


class BackupRequest(Request):
    path: Path


class Backup(Result):
    holds_rows = True

    time: datetime
    heads: dict[str, str]


@operation(Effect.WRITES, role=Role.SERVER_ADMIN)
def record_backup(work: Work, request: Request) -> Result:
    """Record that a backup is being taken. This comes first, so that the backup has the same heads as the database."""
    return Result()


@operation(Effect.LEADS, role=Role.SERVER_ADMIN)
def backup(work: Work, request: BackupRequest) -> Backup:
    """Write everything to one file, as it is at one moment. Others can work meanwhile."""
    from harmolog.server.admin.backups import write_backup

    work.perform(record_backup, Request())
    try:
        with replacing(request.path, private=True) as file:
            manifest = write_backup(work.connection, file, work.caller.progress)
    except OSError as error:
        raise InputError(f"Cannot write {request.path}: {error.strerror}.") from None
    return Backup(time=manifest.time, heads=manifest.heads)
