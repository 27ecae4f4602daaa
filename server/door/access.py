"""How an operation gets at a project, a run or a decision, and the one place that checks the caller's role there.

To a caller with no role in a project, the project and all that is in it do not exist.
"""

from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import find_decisions, get_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.projects import (
    SYSTEM,
    ProjectHead,
    ensure_project,
    find_project,
    get_project,
    list_projects,
)
from harmolog.lineage.graph.reading import among, find_nodes, get_node
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.memory.libraries import publisher_of
from harmolog.lineage.queries.links import recent_ids
from harmolog.lineage.queries.runs import Run, list_runs, run_of
from harmolog.primitives.errors import InputError
from harmolog.server.door.operation import Role
from harmolog.server.door.work import Work
from harmolog.server.errors import Forbidden, NotFound

DEFAULT_PROJECT = "default"
LATEST = "latest"
_NEAR_IDS = 2000


def may_see(work: Work, project_id: str) -> bool:
    return work.rights.role_in(project_id) >= Role.VIEWER


def visible_projects(work: Work, name: str | None = None) -> list[ProjectHead]:
    """The named project, or else all in which the caller may do this operation.

    The default project exists, empty, before anything is put in it.
    """
    projects = [p for p in list_projects(work.connection) if p.name != SYSTEM and may_see(work, p.id)]
    if name is None:
        return [project for project in projects if work.rights.role_in(project.id) >= work.needs]
    named = [_permitted(work, project) for project in projects if project.name == name]
    if name != DEFAULT_PROJECT and not named:
        raise NotFound("project", name, [project.name for project in projects])
    return named


def visible_ids(work: Work, name: str | None = None) -> list[str]:
    return [project.id for project in visible_projects(work, name)]


def look_from(work: Work, name: str) -> list[str]:
    """Enters a project to read. Gives its id, or none while the default project is still empty."""
    work.project = next(iter(visible_projects(work, name)), None)
    return [work.project.id] if work.project else []


def _permitted(work: Work, project: ProjectHead) -> ProjectHead:
    role = work.rights.role_in(project.id)
    if role < work.needs:
        raise Forbidden(f"This takes the role {work.needs.word} in project {project.name}, and yours is {role.word}.")
    return project


def _enter(work: Work, project: ProjectHead) -> ProjectHead:
    # Set first, so that a member's refused attempt is recorded in the project.
    work.project = project
    return _permitted(work, project)


def enter_project(work: Work, name: str, *, create: bool = False) -> ProjectHead:
    """Only a server admin starts a project."""
    if name == SYSTEM:
        raise InputError(f"The project name {SYSTEM!r} is reserved. Choose another.")
    create = create and work.rights.everywhere is Role.SERVER_ADMIN
    project = ensure_project(work.connection, work.batch, name) if create else find_project(work.connection, name)
    if project is None or not may_see(work, project.id):
        raise NotFound("project", name, [project.name for project in visible_projects(work)])
    return _enter(work, project)


def enter_run(work: Work, id: str) -> Run:
    """`latest` is the caller's own newest run."""
    node = get_node(work.connection, id, "run")
    run = run_of(node) if node and may_see(work, node.project_id) else _run_by_alias(work, id)
    work.run_id = run.id
    work.about.update(run.dataset_ids)
    _enter(work, get_project(work.connection, run.project_id))
    return run


def _run_by_alias(work: Work, id: str) -> Run:
    projects = visible_ids(work)
    if id == LATEST:
        for run in list_runs(work.connection, projects, col(Node.actor) == work.caller.actor.name, limit=1):
            return run
    raise NotFound("run", id, [run.id for run in list_runs(work.connection, projects, limit=_NEAR_IDS)])


def enter_import(work: Work, id: str) -> None:
    node = get_node(work.connection, id, "import")
    if not node or not may_see(work, node.project_id):
        raise NotFound("import", id, recent_ids(work.connection, visible_ids(work), "import"))
    _enter(work, get_project(work.connection, node.project_id))


def enter_decision(work: Work, id: str) -> Decision:
    """A library's copy belongs to the project that published it."""
    nodes = find_nodes(work.connection, col(Node.id) == id, col(Node.type).in_(("decision", "question")))
    owner = publisher_of(work.connection, id) if nodes and not nodes[0].run_id else None
    if not nodes or not may_see(work, owner or nodes[0].project_id):
        visible = among(DecisionRow.project_id, visible_ids(work))
        recent = find_decisions(work.connection, visible, order=[col(DecisionRow.seq).desc()], limit=_NEAR_IDS)
        raise NotFound("decision", id, [decision.id for decision in recent])
    if nodes[0].run_id:
        enter_run(work, nodes[0].run_id)
    _enter(work, get_project(work.connection, owner or nodes[0].project_id))
    return get_decisions(work.connection, [id])[0]
