"""Datasets and standards."""

from pydantic import Field

from harmolog.lineage.queries import datasets
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.standards import StandardVersion
from harmolog.primitives.matching.search import find_attributes
from harmolog.primitives.standards.built_in import NAMES, built_in
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.table import Reading
from harmolog.server.door.access import enter_project, look_from, visible_ids, visible_projects
from harmolog.server.door.files import File
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name, PageRequest, ProjectFilter, ProjectRequest
from harmolog.server.door.work import Work
from harmolog.server.memory.staleness import Stale, find_stale
from harmolog.server.sources import datasets as stored_datasets
from harmolog.server.sources.reading import reading_of
from harmolog.server.sources.standards import find_standard, known_standards, read_standard, store_standard


class AddDatasetRequest(ProjectRequest):
    file: File
    name: Name | None = None
    """By default, the file's stem. A name that the project already has makes a new version."""
    reading: Reading | None = None
    dictionary: File | None = None
    """The REDCap dictionary that the file's codes belong to."""


class AddedDataset(Result):
    project: str
    dataset: Dataset
    notes: list[str]


@operation(Effect.WRITES, "POST /datasets", role=Role.CURATOR)
def add_dataset(work: Work, request: AddDatasetRequest) -> AddedDataset:
    """Store a file as a version of a dataset."""
    enter_project(work, request.project, create=True)
    name = request.name or stored_datasets.default_name(request.file)
    reading = reading_of(request.reading, request.dictionary)
    dataset, table = stored_datasets.add_dataset(work, request.file, name, reading)
    return AddedDataset(project=request.project, dataset=dataset, notes=list(table.notes))


class ProjectDataset(Dataset):
    project: str


class Datasets(Result):
    datasets: list[ProjectDataset]


@operation(Effect.READS, "GET /datasets", role=Role.VIEWER)
def list_datasets(work: Work, request: ProjectFilter) -> Datasets:
    """List every version of every dataset."""
    return Datasets(
        datasets=[
            ProjectDataset(**dict(dataset), project=project.name)
            for project in visible_projects(work, request.project)
            for dataset in datasets.list_datasets(work.connection, project.id)
        ]
    )


class AddStandardRequest(Request):
    file: File
    """A GDC dictionary, a REDCap dictionary, a Table Schema, a JSON Schema, or a table."""
    name: Name | None = None
    version: Name | None = None


class AddedStandard(Result):
    standard: StandardVersion
    stale: Stale
    """The decisions under its other versions that it makes stale, in every project: the first 100."""


@operation(Effect.WRITES, "POST /standards", role=Role.SERVER_ADMIN)
def add_standard(work: Work, request: AddStandardRequest) -> AddedStandard:
    """Add a standard, or a new version of one, for every project to use."""
    standard = read_standard(work, request.file, request.name, request.version)
    stale = find_stale(work.connection, standard, visible_ids(work), PageRequest())
    return AddedStandard(standard=store_standard(work, standard, shared=True).stored, stale=stale)


class ListedStandard(Result):
    name: str
    version: str
    attribute_count: int
    built_in: bool


class Standards(Result):
    standards: list[ListedStandard]


@operation(Effect.READS, "GET /standards", role=Role.VIEWER)
def list_standards(work: Work, request: ProjectRequest) -> Standards:
    """List the standards that a run can name, the project's own and the shared ones, newest first."""
    look_from(work, request.project)
    stored = [
        ListedStandard.model_validate(standard, from_attributes=True)
        for standard in known_standards(work)
        if not standard.built_in
    ]
    own = [
        ListedStandard(name=each.name, version=each.version, attribute_count=len(each.attributes), built_in=True)
        for each in map(built_in, NAMES)
    ]
    return Standards(standards=[*stored, *own])


class StandardRequest(ProjectRequest):
    standard: str
    """A name, or NAME@VERSION."""
    search: str = ""
    """Words to find in names, descriptions and permissible values."""
    attribute: str | None = None
    """Show just this one."""
    limit: int = Field(default=20, ge=1, le=100_000)


class StandardView(Result):
    name: str
    version: str
    credit: str
    attribute_count: int
    attributes: list[Attribute]


@operation(Effect.READS, "GET /standards/{standard}", role=Role.VIEWER)
def show_standard(work: Work, request: StandardRequest) -> StandardView:
    """Show or search a standard's attributes."""
    look_from(work, request.project)
    standard = find_standard(work, request.standard)
    one = [standard.attribute(request.attribute)] if request.attribute else []
    return StandardView(
        name=standard.name,
        version=standard.version,
        credit=standard.credit,
        attribute_count=len(standard.attributes),
        attributes=one or find_attributes(standard, request.search, request.limit),
    )
