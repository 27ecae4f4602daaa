"""What `harmolog doctor` looks at."""

import platform
import shutil
from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection, func, select, text

from harmolog.lineage.database.revisions import known_revisions
from harmolog.lineage.verification.record import unguarded_tables
from harmolog.primitives.matching.embedding import load_embedder
from harmolog.server.admin.jobs import count_jobs, count_workers
from harmolog.server.door.accounts.rights import has_accounts
from harmolog.server.door.door import Door
from harmolog.server.door.work import VERSION
from harmolog.server.errors import REFUSALS
from harmolog.server.llm.settings import configured_model

State = Literal["ok", "warning", "fault"]
Verdict = tuple[State, str]
_LOW_DISK = 2 << 30


class Finding(BaseModel):
    check: str
    state: State
    detail: str


class Checkup(BaseModel):
    ok: bool
    findings: list[Finding]


def check_up(door: Door) -> Checkup:
    verdicts = {"program": _verdict(_program), "database": _verdict(lambda: _database(door))}
    if verdicts["database"][0] != "fault":
        with door.engine.connect() as connection:
            checks = {"durability": _durability, "guards": _guards, "access": _access, "jobs": _jobs}
            verdicts |= {check: look(connection) for check, look in checks.items()}
        if not door.settings.database_url:
            free = shutil.disk_usage(door.settings.home).free
            verdicts["disk"] = "ok" if free > _LOW_DISK else "warning", f"{free / 2**30:.1f} GiB free."
    verdicts |= {"embeddings": _verdict(_embeddings), "model": _verdict(_model)}
    findings = [Finding(check=check, state=state, detail=detail) for check, (state, detail) in verdicts.items()]
    return Checkup(ok=all(finding.state != "fault" for finding in findings), findings=findings)


def _verdict(look: Callable[[], Verdict]) -> Verdict:
    try:
        return look()
    except REFUSALS as error:
        return "fault", str(error)


def _program() -> Verdict:
    return "ok", f"Harmolog {VERSION} on Python {platform.python_version()}."


def _database(door: Door) -> Verdict:
    with door.engine.connect() as connection:
        version = _setting(connection, "server_version").split()[0]
        size = connection.scalar(text("SELECT pg_size_pretty(pg_database_size(current_database()))"))
    place = "named by HARMOLOG_DATABASE_URL" if door.settings.database_url else f"embedded in {door.settings.home}"
    return "ok", f"Postgres {version}, {place}; {size}, at revision {known_revisions()[-1]}."


def _setting(connection: Connection, name: str) -> str:
    return str(connection.scalar(select(func.current_setting(name))))


def _durability(connection: Connection) -> Verdict:
    if off := [
        name for name in ("fsync", "synchronous_commit", "full_page_writes") if _setting(connection, name) == "off"
    ]:
        return "warning", f"Turned off in Postgres: {', '.join(off)}. A power cut can lose acknowledged answers."
    return "ok", "A commit is on disk before it is acknowledged."


def _guards(connection: Connection) -> Verdict:
    if tables := unguarded_tables(connection):
        return (
            "fault",
            f"Changes are not refused on: {', '.join(tables)}. Enable the triggers, and run harmolog verify.",
        )
    return "ok", "Postgres refuses changes to the record."


def _access(connection: Connection) -> Verdict:
    return "ok", "Everyone must log in." if has_accounts(connection) else "No accounts: loopback only, with a secret."


def _jobs(connection: Connection) -> Verdict:
    workers, counts = count_workers(connection), count_jobs(connection)
    unfinished = counts.get("todo", 0) + counts.get("doing", 0)
    if unfinished and not workers:
        return "warning", f"{unfinished} waiting, and no worker is alive. Start harmolog serve or harmolog worker."
    return "ok", f"Unfinished: {unfinished}. Workers: {workers}."


def _embeddings() -> Verdict:
    if embedder := load_embedder():
        return "ok", embedder.name
    return (
        "warning",
        "No embedding model, so matching is lexical. Connect once, or set HARMOLOG_EMBEDDINGS to a folder.",
    )


def _model() -> Verdict:
    model = configured_model()
    return (
        "ok",
        f"{model.name} is configured; it was not called." if model else "None is configured, and none is needed.",
    )
