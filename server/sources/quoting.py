"""Records that may quote a dataset's file, though they do not say that they are about it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.contents import blocks
from harmolog.lineage.errors import Erased
from harmolog.lineage.graph.projects import SYSTEM, ProjectHead, find_project
from harmolog.lineage.graph.reading import among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.standards import list_standards
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Standard
from harmolog.server.door.access import DEFAULT_PROJECT
from harmolog.server.door.files import File
from harmolog.server.sources.datasets import default_name, stored_copy


def refusals_of(connection: Connection, project: ProjectHead, name: str, versions: Sequence[Dataset]) -> list[str]:
    """Failed operations that named the dataset or its file. The file was never stored, but the error may quote it."""
    failed = col(Node.type) == "operation", col(Node.attributes)["status"].astext != "done"
    names = {name, *(version.file for version in versions)}
    found = []
    # A failure is in the system project when it would have been the first thing in its own.
    for node in find_nodes(
        connection, among(Node.project_id, _and_system(connection, project)), *failed, payloads=True
    ):
        request = (node.payload or {}).get("request", {})
        ours = node.project_id == project.id or request.get("project", DEFAULT_PROJECT) == project.name
        if ours and not names.isdisjoint(_names_in(request)):
            found.append(node.id)
    return found


def _names_in(request: Mapping[str, Any]) -> set[str]:
    given = [*request.get("files", ()), request.get("file"), request.get("target_file")]
    files = [File(name=file["name"]) for file in given if isinstance(file, dict)]
    names = [*request.get("names", ()), *request.get("datasets", ()), request.get("name", "")]
    return {*names, *(file.base_name for file in files), *map(default_name, files)}


def standards_from(connection: Connection, project: ProjectHead, versions: Sequence[Dataset]) -> list[str]:
    """Standards that are what a version's file gives as a target. Their permissible values are its cells."""
    candidates = [s for s in list_standards(connection, _and_system(connection, project)) if not s.built_in]
    made = [standard for version in versions if candidates and (standard := _as_standard(connection, version))]
    found = []
    for candidate in candidates:
        if alike := [standard for standard in made if len(standard.attributes) == candidate.attribute_count]:
            with suppress(Erased):
                stored = Standard.model_validate_json(b"".join(blocks.read_file(connection, candidate.id)))
                found += [candidate.id for standard in alike if standard.attributes == stored.attributes]
    return found


def _as_standard(connection: Connection, version: Dataset) -> Standard | None:
    # Imported here because the readers of dictionaries are slow to load.
    from harmolog.primitives.standards.load import load_standard

    with suppress(InputError, Erased), stored_copy(connection, version.id, version.file) as path:
        return load_standard(path)
    return None


def _and_system(connection: Connection, project: ProjectHead) -> list[str]:
    return [found.id for found in (project, find_project(connection, SYSTEM)) if found]
