"""Storing a standard, and finding the one that a name means."""

import hashlib
import io
from dataclasses import dataclass

from sqlalchemy import Connection

from harmolog.lineage.contents import blocks
from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.batch import new_id
from harmolog.lineage.graph.projects import SYSTEM, ensure_project, find_project
from harmolog.lineage.queries.standards import StandardVersion, list_standards
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.built_in import NAMES, built_in
from harmolog.primitives.standards.standard import Standard
from harmolog.server.door.files import File, with_names
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.recent import Recent
from harmolog.server.sources.datasets import MAX_NAME, default_name

BUILT_IN = "gdc"
# Matchers keep an index for each standard, so the same contents should be the same object.
_by_hash: Recent[Standard] = Recent(16)


@dataclass(frozen=True)
class Target:
    stored: StandardVersion
    standard: Standard


def known_standards(work: Work) -> list[StandardVersion]:
    """The project's own and the shared ones, newest first."""
    projects = (work.project, find_project(work.connection, SYSTEM))
    return list_standards(work.connection, [project.id for project in projects if project])


def find_standard(work: Work, name: str) -> Standard:
    """By `NAME@VERSION`, or the newest that was added under that name, or the built-in one."""
    known = known_standards(work)
    for stored in known:
        # An earlier release may have stored another edition of the built-in one. Only its runs still mean that.
        if name == stored.id or (name in (stored.name, f"{stored.name}@{stored.version}") and not stored.built_in):
            return load_stored(work.connection, stored)
    own, _, version = name.lower().partition("@")
    if own in NAMES and version in ("", built_in(own).version):
        return built_in(own)
    raise NotFound("standard or file", name, {*NAMES, *(stored.name for stored in known)})


def read_standard(work: Work, file: File, name: str | None = None, version: str | None = None) -> Standard:
    # Imported here because only a run with a target of its own needs the readers of dictionaries.
    from harmolog.primitives.standards.load import load_standard

    work.caller.progress(f"Reading {file.base_name}")
    with file.on_disk() as path, work.call("load_standard", {"file": file.base_name}):
        try:
            return load_standard(path, name=name or default_name(file), version=version)
        except InputError as error:
            raise InputError(with_names(str(error), {path: file})) from None


def store_standard(work: Work, standard: Standard, *, shared: bool) -> Target:
    """The stored version with these contents, added to the batch if there is none.

    A target that is not `shared` stays in the operation's project, since it may be made from one of its tables.
    """
    if not 0 < len(standard.name) <= MAX_NAME:
        raise InputError(f"A standard's name needs 1 to {MAX_NAME} characters.")
    content = standard.model_dump_json(exclude_defaults=True).encode()
    sha256 = hashlib.sha256(content).hexdigest()
    standard = _by_hash.put(sha256, _by_hash.get(sha256) or standard)
    for stored in known_standards(work):
        if stored.sha256 == sha256:
            return Target(stored, standard)
    is_own = standard.name in NAMES and standard == built_in(standard.name)
    project_id = ensure_project(work.connection, work.batch, SYSTEM).id if shared or is_own else work.project_id
    stored = StandardVersion(
        id=new_id("standard"),
        name=standard.name,
        version=standard.version,
        sha256=sha256,
        attribute_count=len(standard.attributes),
        built_in=is_own,
    )
    record = work.batch.add(project_id, "standard", stored.model_dump(exclude={"id", "time"}), id=stored.id)
    if project_id == work.project_id:
        record.link("wasGeneratedBy", work.activity.id)
    blocks.store_file(work.batch, stored.id, io.BytesIO(content))
    work.batch.checks.append(lambda connection: _require_new(connection, project_id, sha256))
    return Target(stored, standard)


def _require_new(connection: Connection, project_id: str, sha256: str) -> None:
    if any(stored.sha256 == sha256 for stored in list_standards(connection, [project_id])):
        raise Conflict("The standard was added meanwhile.")


def load_stored(connection: Connection, stored: StandardVersion) -> Standard:
    known = _by_hash.get(stored.sha256)
    # The built-in standard is never erased. Any other is read again, which fails if it was.
    if known is None or not stored.built_in:
        content = b"".join(blocks.read_file(connection, stored.id))
        known = known or Standard.model_validate_json(content)
    return _by_hash.put(stored.sha256, known)
