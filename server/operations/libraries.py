"""Sharing decisions between projects."""

from collections import Counter

from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import IS_CURRENT, STANDS, count_decisions, find_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.memory.approvals import unapproved
from harmolog.lineage.memory.libraries import libraries_by_name, obstacle
from harmolog.lineage.memory.listing import in_memory
from harmolog.lineage.memory.shelves import library_shelf, subscriptions
from harmolog.primitives.errors import InputError
from harmolog.server.door.access import enter_decision, enter_project, enter_run, visible_ids
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name, ProjectRequest
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.memory.publishing import add_copies, own_library
from harmolog.server.runs.sharing import Sharing


class ListedLibrary(Result):
    name: str
    mappings: int
    own: bool
    """Whether the project publishes it."""
    subscribed: bool


class Libraries(Result):
    libraries: list[ListedLibrary]


@operation(Effect.READS, "GET /libraries", role=Role.VIEWER)
def list_libraries(work: Work, request: ProjectRequest) -> Libraries:
    """List the libraries, and say which of them a project publishes or subscribes to."""
    project_ids = visible_ids(work, request.project)
    subscribed = {name for id in project_ids for name in subscriptions(work.connection, id)}
    return Libraries(
        libraries=[
            ListedLibrary(
                name=name,
                mappings=count_decisions(work.connection, STANDS, *in_memory([library_shelf(name)])),
                own=library.publisher in project_ids,
                subscribed=name in subscribed,
            )
            for name, library in libraries_by_name(work.connection).items()
        ]
    )


class PublishRequest(Request):
    library: Name
    """A new name starts a library, which belongs to the decisions' project."""
    decisions: list[str] = []
    run: str | None = None
    """Publish all that people decided in this run, as far as it holds elsewhere."""


class Published(Result):
    library: str
    copies: list[Decision]
    notes: list[str]


@operation(Effect.WRITES, "POST /libraries/{library}/decisions", role=Role.ADMIN)
def publish(work: Work, request: PublishRequest) -> Published:
    """Copy decisions to a library: the mapping, its author and its reason, for every project to see."""
    if bool(request.decisions) == bool(request.run):
        raise InputError("Name either the decisions to publish, or a run.")
    chosen = _of_run(work, request.run) if request.run else _named(work, request.decisions)
    sharing = Sharing(work.connection)
    obstacles = {d.id: obstacle(d) or sharing.objection(d, chosen=not request.run) for d in chosen}
    if refused := [id for id, why in obstacles.items() if why and not request.run]:
        raise InputError(f"{refused[0]} cannot be published: {obstacles[refused[0]]}. Nothing was published.")
    fit = [decision for decision in chosen if not obstacles[decision.id]]
    if waiting := unapproved(work.connection, work.project_id, [decision.id for decision in fit]):
        raise InputError(
            f"{len(waiting):,} of them wait for a second reviewer, such as {min(waiting)}. Nothing was published."
        )
    notes = [f"{count:,} not published: {why}." for why, count in Counter(obstacles.values()).items() if why]
    if not fit:
        raise InputError(" ".join(["The run has no person's decision that can be published.", *notes]))
    copies = add_copies(work, own_library(work, request.library), fit, sharing.reason)
    notes += [f"{len(fit) - len(copies):,} in the library already."] if len(copies) < len(fit) else []
    return Published(library=request.library, copies=copies, notes=notes)


def _of_run(work: Work, run: str) -> list[Decision]:
    return find_decisions(work.connection, of_run(enter_run(work, run).id), IS_CURRENT, col(DecisionRow.by) == "user")


def _named(work: Work, ids: list[str]) -> list[Decision]:
    decisions, projects = [], set()
    for id in dict.fromkeys(ids):
        decisions.append(decision := enter_decision(work, id))
        projects.add(work.project_id)
        if decision.reused and not decision.run:
            raise InputError(f"{id} cannot be published: it is a library's copy. Nothing was published.")
    if len(projects) > 1:
        raise InputError("These decisions are of several projects, and a library belongs to one.")
    return decisions


class SubscriptionRequest(ProjectRequest):
    library: Name


class Subscription(Result):
    project: str
    library: str
    subscribed: bool


@operation(Effect.WRITES, "POST /libraries/{library}/subscribe", role=Role.ADMIN)
def subscribe(work: Work, request: SubscriptionRequest) -> Subscription:
    """Add a library to a project's memory."""
    enter_project(work, request.project, create=True)
    return _record_subscription(work, request, active=True)


@operation(Effect.WRITES, "POST /libraries/{library}/unsubscribe", role=Role.ADMIN)
def unsubscribe(work: Work, request: SubscriptionRequest) -> Subscription:
    """Take a library out of a project's memory. What it has answered stays, and a retraction still reaches that."""
    enter_project(work, request.project)
    return _record_subscription(work, request, active=False)


def _record_subscription(work: Work, request: SubscriptionRequest, *, active: bool) -> Subscription:
    libraries = libraries_by_name(work.connection)
    if request.library not in libraries:
        raise NotFound("library", request.library, libraries)
    library = libraries[request.library]
    if library.publisher == work.project_id:
        raise InputError(f"Project {request.project} publishes {library.name!r}, and so has its decisions already.")
    if (library.name in subscriptions(work.connection, work.project_id)) != active:
        record = work.add("subscription", {"library": library.name, "active": active})
        record.link("wasGeneratedBy", work.activity.id).link("wasDerivedFrom", library.id)
    return Subscription(project=request.project, library=library.name, subscribed=active)
