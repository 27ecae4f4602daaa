"""How an operation gets at a project, a run or a decision. Nothing else turns a caller's names into records."""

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
from harmolog.lineage.queries.runs import Run, list_runs, run_of
from harmolog.primitives.errors import InputError
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound

DEFAULT_PROJECT = "default"
LATEST = "latest"
_NEAR_IDS = 2000


def visible_projects(work: Work, name: str | None = None) -> list[ProjectHead]:
    """The named project, or else all. The default project exists, empty, before anything is put in it."""
    projects = [project for project in list_projects(work.connection) if project.name != SYSTEM]
    named = [project for project in projects if name in (None, project.name)]
    if name not in (None, DEFAULT_PROJECT) and not named:
        raise NotFound("project", name or "", [project.name for project in projects])
    return named


def enter_project(work: Work, name: str, *, create: bool = False) -> ProjectHead:
    if name == SYSTEM:
        raise InputError(f"The project name {SYSTEM!r} is reserved. Choose another.")
    project = ensure_project(work.connection, work.batch, name) if create else find_project(work.connection, name)
    if project is None:
        raise NotFound("project", name, [project.name for project in visible_projects(work)])
    work.project = project
    return project


def enter_run(work: Work, id: str) -> Run:
    """`latest` is the caller's own newest run."""
    node = get_node(work.connection, id, "run")
    run = run_of(node) if node else _run_by_alias(work, id)
    work.project, work.run_id = get_project(work.connection, run.project_id), run.id
    work.about.update(run.dataset_ids)
    return run


def _run_by_alias(work: Work, id: str) -> Run:
    runs = list_runs(work.connection, [project.id for project in visible_projects(work)])
    own = [run for run in runs if run.author == work.caller.actor.name]
    if id == LATEST and own:
        return own[0]
    raise NotFound("run", id, [run.id for run in runs[:_NEAR_IDS]])


def enter_decision(work: Work, id: str) -> Decision:
    found = get_decisions(work.connection, [id])
    if not found:
        visible = among(DecisionRow.project_id, [project.id for project in visible_projects(work)])
        recent = find_decisions(work.connection, visible, order=[col(DecisionRow.seq).desc()], limit=_NEAR_IDS)
        raise NotFound("decision", id, [decision.id for decision in recent])
    (node,) = find_nodes(work.connection, col(Node.id) == id)
    work.project = get_project(work.connection, node.project_id)
    if node.run_id:
        enter_run(work, node.run_id)
    return found[0]
