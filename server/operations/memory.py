"""Looking into a project's memory, and moving mappings in and out of it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal

from pydantic import Field
from sqlalchemy import desc, text
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import count_decisions, find_decisions
from harmolog.lineage.decisions.tables import MOMENT, DecisionRow
from harmolog.lineage.memory.libraries import libraries_by_name
from harmolog.lineage.memory.listing import Use, as_remembered, in_memory, uses_of
from harmolog.lineage.memory.shelves import library_shelf, shelves_of
from harmolog.lineage.queries.links import links_from
from harmolog.server.audit.exports.format import record_export
from harmolog.server.audit.exports.sssom import SSSOM, render_memory
from harmolog.server.door.access import enter_project, look_from, visible_projects
from harmolog.server.door.files import Download, File
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest, ProjectRequest
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.memory.importing import Imported, import_mappings
from harmolog.server.memory.staleness import Stale, find_stale, stale_concepts, staleness
from harmolog.server.sources.standards import find_standard

_PLACES_SHOWN = 20
_NEWEST_FIRST = (desc(text(MOMENT)), col(DecisionRow.seq).desc())


class MemoryRequest(ProjectRequest, PageRequest):
    search: str = Field(default="", max_length=200)
    """Words to find, in any letter case, in columns, values, attributes, targets, datasets, authors and reasons."""
    library: str | None = None
    """List this library instead, whether or not the project subscribes to it."""


class Place(Result):
    project: str
    run: str
    dataset: str
    column: str
    decision: str


class MemoryEntry(Result):
    decision: Decision
    role: Literal["precedent", "suggestion", "rejection"]
    origin: str
    """The dataset that it was decided on, its library, or the file and line that it was imported from."""
    imported: str | None = None
    """The id of the import that brought it. Retracting that takes the whole import back."""
    stale: str | None
    """Why it does not stand under the newest version of its standard."""
    uses: int
    """How many current decisions repeat it."""
    used_in: list[Place]
    """The newest 20 of those, in the projects that the caller may see."""


class Memory(Result):
    total: int
    entries: list[MemoryEntry]


@operation(Effect.READS, "GET /memory", role=Role.VIEWER)
def list_memory(work: Work, request: MemoryRequest) -> Memory:
    """List or search what a project remembers, its libraries included, newest first and with each entry's uses."""
    conditions = in_memory(_shelves(work, request), request.search)
    page = find_decisions(work.connection, *conditions, order=_NEWEST_FIRST, limit=request.limit, offset=request.offset)
    uses = uses_of(work.connection, [decision.id for decision in page])
    projects = {project.id: project.name for project in visible_projects(work)}
    imports = dict(links_from(work.connection, [d.id for d in page if not (d.run or d.reused)], "wasDerivedFrom"))
    stale = _stale(work, page)
    entries = [
        _entry(d, uses.get(d.id, []), projects, stale.get(d.id), imports.get(d.id))
        for d in as_remembered(work.connection, page)
    ]
    return Memory(total=count_decisions(work.connection, *conditions), entries=entries)


def _shelves(work: Work, request: MemoryRequest) -> list[str]:
    look_from(work, request.project)
    if request.library is None:
        return shelves_of(work.connection, work.project.id) if work.project else []
    if request.library not in (libraries := libraries_by_name(work.connection)):
        raise NotFound("library", request.library, libraries)
    return [library_shelf(request.library)]


def _stale(work: Work, decisions: Sequence[Decision]) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for name in {decision.context.standard for decision in decisions if decision.context.standard}:
        # A library or a file may name a standard that this project does not have.
        with suppress(NotFound):
            standard = find_standard(work, name)
            own = [d for d in decisions if d.context.standard == name and not d.context.rejection]
            found |= {d.id: staleness(standard, d) for d in own if d.context.standard_version != standard.version}
            found |= stale_concepts(work.connection, standard, own)
    return found


def _entry(
    decision: Decision,
    uses: Sequence[Use],
    projects: Mapping[str, str],
    stale: str | None,
    imported: str | None,
) -> MemoryEntry:
    shown = [use for use in uses if use.project_id in projects][:_PLACES_SHOWN]
    return MemoryEntry(
        decision=decision,
        role="rejection" if decision.context.rejection else "precedent" if decision.by == "user" else "suggestion",
        origin=f"dataset {decision.dataset}" if decision.dataset else decision.context.source or "",
        imported=imported,
        stale=stale,
        uses=len(uses),
        used_in=[
            Place(project=projects[u.project_id], run=u.run, dataset=u.dataset, column=u.column, decision=u.decision)
            for u in shown
        ],
    )


class StaleRequest(ProjectRequest, PageRequest):
    standard: str
    """A name, for its newest version, or NAME@VERSION."""


@operation(Effect.READS, "GET /standards/{standard}/stale", role=Role.VIEWER)
def list_stale(work: Work, request: StaleRequest) -> Stale:
    """List a project's decisions that were made under other versions of a standard, and do not stand under this one."""
    projects = look_from(work, request.project)
    return find_stale(work.connection, find_standard(work, request.standard), projects, request)


class ImportRequest(ProjectRequest):
    file: File
    """A mapping set in SSSOM/TSV, a file of Usagi's, or a source_to_concept_map."""
    target: str | None = None
    """The standard that the objects belong to, for rows that name none: by default gdc, and omop for Usagi."""
    attribute: str | None = None
    """The attribute that the objects are values of, for rows that name none."""


@operation(Effect.WRITES, "POST /memory/sssom", role=Role.CURATOR)
def import_memory(work: Work, request: ImportRequest) -> Imported:
    """Add the mappings of an SSSOM or Usagi file to a project's memory. One bad row refuses them all."""
    enter_project(work, request.project, create=True)
    return import_mappings(work, request.file, request.target, request.attribute)


@operation(Effect.WRITES, "GET /memory/sssom", role=Role.VIEWER)
def export_memory(work: Work, request: ProjectRequest) -> Download:
    """Export a project's own mappings and rejections as SSSOM/TSV."""
    project = enter_project(work, request.project)
    rendered = render_memory(work.connection, project.id)
    return record_export(work, project.id + SSSOM.suffix, SSSOM.media_type, "sssom", rendered)
