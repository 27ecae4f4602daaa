"""The only ways in which a model changes a run's decisions."""

from pydantic import Field

from harmolog.server.agent.actions import Changes, changes
from harmolog.server.agent.opinions import Opinion, permitted_target, put_opinion, why_closed
from harmolog.server.door.access import enter_decision
from harmolog.server.door.operation import Effect, Request, Role, operation
from harmolog.server.door.work import Work
from harmolog.server.errors import Forbidden
from harmolog.server.privacy.refusals import OpenRefusal
from harmolog.server.runs.edit import edit_run


class OpinionRequest(Request):
    decision: str
    """The id of a question or decision on a column or a value."""
    target: str
    """An attribute for a column, a permissible value for a value. Empty if nothing fits."""
    reason: str = Field(min_length=1)
    """Why, in one sentence for the curator."""
    evidence: tuple[str, ...] = ()
    """The recorded reply in which the model said so. Not the model's to fill in."""


@operation(Effect.WRITES, role=Role.CURATOR)
def decide(work: Work, request: OpinionRequest) -> Changes:
    """Settle a question or correct a rule's decision, as a model. Where a person must confirm, it becomes a question.

    Resume the run afterwards, to match a new column's values and bring the output up to date.
    """
    return _put(work, request, doubt="")


@operation(Effect.WRITES, role=Role.CURATOR)
def suggest(work: Work, request: OpinionRequest) -> Changes:
    """Propose a target to the curator. It becomes the first candidate of a question, which only they can answer."""
    return _put(work, request, doubt="A person must confirm it.")


def _put(work: Work, request: OpinionRequest, doubt: str) -> Changes:
    model = work.caller.software
    if model is None or model.type != "model":
        raise Forbidden("Only a model gives opinions. A person answers instead.")
    with edit_run(work, enter_decision(work, request.decision).run or "") as draft:
        old = draft.state.decisions.get(request.decision)
        if old is None:
            raise OpenRefusal(f"{request.decision} has been replaced. List the run's decisions again.")
        if closed := why_closed(draft.state, old):
            raise OpenRefusal(closed)
        target = permitted_target(draft.state, old, request.target)
        put_opinion(draft, Opinion(old, target, request.reason, request.evidence, doubt), model)
    return changes(draft)
