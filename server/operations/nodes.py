"""Any one node of the graph, for a page that follows them."""

from harmolog.lineage.graph.projects import SYSTEM, find_project, get_project
from harmolog.lineage.graph.reading import StoredNode
from harmolog.lineage.queries.links import get_nodes, recent_ids
from harmolog.server.audit.consequences import consequences, node_story
from harmolog.server.door.access import enter_project, enter_run, may_see, visible_projects
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.operations.catalog import all_operations
from harmolog.server.runs.story import Step

_SHARED = ("standard", "vocabulary", "library", "decision", "retraction")


class NodeRequest(PageRequest):
    node: str
    """The id of any node, such as a step of an explanation."""


class NodeView(Result):
    project: str
    step: Step
    """The node itself. For a result, the call that made it."""
    purpose: str = ""
    """For an operation, what one of its name does."""
    story: list[Step]
    """The node and all that it came from, oldest first."""
    total: int
    consequences: list[Step]
    """A page of the `total` nodes that came directly of it."""


@operation(Effect.READS, "GET /nodes/{node}", role=Role.VIEWER)
def show_node(work: Work, request: NodeRequest) -> NodeView:
    """Show any node of the record, with its story and what came of it."""
    system = find_project(work.connection, SYSTEM)
    project_ids = [project.id for project in (*visible_projects(work), system) if project]
    node = _find(work, request.node, project_ids)
    project = get_project(work.connection, node.project_id)
    if node.run_id:
        enter_run(work, node.run_id)
    elif project.name != SYSTEM:
        enter_project(work, project.name)
    story = node_story(work.connection, node, [project.id, *([system.id] if system else [])])
    total, page = consequences(work.connection, node, project_ids, limit=request.limit, offset=request.offset)
    step = next(step for step in story if step.id == node.id)
    return NodeView(
        project=project.name, step=step, purpose=_purpose(node), story=story, total=total, consequences=page
    )


def _purpose(node: StoredNode) -> str:
    known = all_operations().get(node.attributes["name"]) if node.type == "operation" else None
    return known.description.partition("\n")[0] if known else ""


def _find(work: Work, id: str, project_ids: list[str]) -> StoredNode:
    found = [node for node in get_nodes(work.connection, [id], links=True) if _may_see(work, node, project_ids)]
    if not found:
        own = [project_id for project_id in project_ids if may_see(work, project_id)]
        raise NotFound("node", id, recent_ids(work.connection, own, id.partition("-")[0]))
    calls = found[0].objects("wasGeneratedBy") if found[0].type == "result" else []
    return _find(work, calls[0], project_ids) if calls else found[0]


def _may_see(work: Work, node: StoredNode, project_ids: list[str]) -> bool:
    """The system project holds what all share, but also each person's logins and their queries across projects."""
    shared = node.type in _SHARED or node.kind == "agent" or node.actor == work.caller.actor.name
    return node.project_id in project_ids and (shared or may_see(work, node.project_id))
