"""A second reviewer for each decision, before it becomes a precedent."""

from pydantic import Field

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import count_decisions, find_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.memory.approvals import APPROVED, awaits_approval, review_required_since, unapproved
from harmolog.lineage.memory.precedents import require_standing
from harmolog.primitives.errors import InputError
from harmolog.server.door.access import enter_decision, enter_project
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import PageRequest
from harmolog.server.door.work import Work
from harmolog.server.operations.accounts import NamedProjectRequest


class PolicyRequest(NamedProjectRequest):
    second_review: bool
    """Whether a decision made from now on needs another curator's approval to become a precedent."""


class Policy(Result):
    project: str
    second_review: bool


@operation(Effect.WRITES, "POST /approvals/policy", role=Role.ADMIN)
def set_policy(work: Work, request: PolicyRequest) -> Policy:
    """Require a second review in a project, or stop requiring it."""
    project = enter_project(work, request.project)
    # Saying it again must not move the starting point past decisions that still wait.
    if request.second_review != (review_required_since(work.connection, project.id) is not None):
        work.add("policy", {"second_review": request.second_review}).link("wasGeneratedBy", work.activity.id)
    return Policy(project=project.name, second_review=request.second_review)


class WaitingRequest(NamedProjectRequest, PageRequest):
    decisions: list[str] = []
    """Look only at these."""


class Waiting(Policy):
    total: int
    decisions: list[Decision]


@operation(Effect.READS, "GET /approvals", role=Role.VIEWER)
def list_unapproved(work: Work, request: WaitingRequest) -> Waiting:
    """List the decisions that wait for a second reviewer, oldest first."""
    project = enter_project(work, request.project)
    since = review_required_since(work.connection, project.id)
    waiting = awaits_approval(project.id, since)
    if request.decisions:
        waiting &= among(DecisionRow.id, request.decisions)
    return Waiting(
        project=project.name,
        second_review=since is not None,
        total=count_decisions(work.connection, waiting),
        decisions=find_decisions(work.connection, waiting, limit=request.limit, offset=request.offset),
    )


class ApproveRequest(Request):
    decisions: list[str] = Field(min_length=1)


class Approved(Result):
    decisions: list[Decision]


@operation(Effect.WRITES, "POST /approvals", role=Role.CURATOR)
def approve(work: Work, request: ApproveRequest) -> Approved:
    """Approve other people's decisions as precedents. To object to one, correct or retract it."""
    decisions = [enter_decision(work, id) for id in dict.fromkeys(request.decisions)]
    ids, reviewer = [decision.id for decision in decisions], work.caller.actor.name
    waiting = unapproved(work.connection, work.project_id, ids)
    # An imported mapping has both an author and whoever imported it.
    entered_by = {node.id: node.actor for node in find_nodes(work.connection, among(Node.id, ids)) if not node.run_id}
    for decision in decisions:
        if decision.id not in waiting:
            raise InputError(f"{decision.id} does not wait for approval in this project. Nothing was approved.")
        if reviewer in (decision.author, entered_by.get(decision.id)):
            raise InputError(f"{decision.id} is your own, so someone else must approve it. Nothing was approved.")
    work.run_id = work.run_id if len({decision.run for decision in decisions}) == 1 else None
    for decision in decisions:
        record = work.batch.add(work.project_id, "approval", {}, run_id=decision.run)
        record.link("wasDerivedFrom", decision.id, role=APPROVED).link("wasGeneratedBy", work.activity.id)
        record.link("wasAttributedTo", work.batch.agent(work.project_id, work.caller.person))
    work.batch.checks.append(lambda connection: require_standing(connection, ids))
    return Approved(decisions=decisions)
