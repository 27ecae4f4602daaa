"""A model's review of a run, batch by batch."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import Field, InstanceOf

from harmolog.primitives.errors import InputError
from harmolog.server.agent.actions import Changes, changes
from harmolog.server.agent.opinions import Opinion, permitted_target, put_opinion, why_closed, why_not_enough
from harmolog.server.agent.review.agenda import next_stage
from harmolog.server.agent.review.evaluator import Evaluator
from harmolog.server.agent.review.items import item_of
from harmolog.server.door.access import enter_run
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import RunRequest
from harmolog.server.door.work import Work
from harmolog.server.llm.client import Budget, ModelFailed, ModelSettings
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.edit import edit_run
from harmolog.server.runs.loading import load_run

_BATCH, _SMALLEST_BATCH = 24, 6


class ReviewRequest(RunRequest):
    model: InstanceOf[ModelSettings] = Field(exclude=True)
    budget: InstanceOf[Budget] = Field(exclude=True)


class FindingsRequest(RunRequest):
    model: InstanceOf[ModelSettings] = Field(exclude=True)
    reviewed: tuple[str, ...] = ()
    opinions: tuple[InstanceOf[Opinion], ...] = Field(default=(), exclude=True)
    failure: InstanceOf[ModelFailed] | None = Field(default=None, exclude=True)


@operation(Effect.LEADS, role=Role.CURATOR)
def review(work: Work, request: ReviewRequest) -> Result:
    """Have a model review the run's columns, or else its values. A fault ends the review, and is noted in the run."""
    run, model = enter_run(work, request.run), request.model
    evaluator, size = Evaluator(work, model, request.budget), _BATCH
    state = load_run(work.connection, run)
    items = [item_of(state, decision) for decision in next_stage(state)]
    while batch := items[:size]:
        decisions = [item.decision for item in batch if item.decision]
        work.caller.progress(f"{model.name} reviews {len(batch)} of {len(items)} {decisions[0].kind}s")
        try:
            opinions = tuple(evaluator.opinions(batch))
        except ModelFailed as failure:
            if failure.fault in ("overlong", "cut off") and len(batch) > _SMALLEST_BATCH:
                size = max(len(batch) // 2, _SMALLEST_BATCH)
                continue
            work.perform(record_review, FindingsRequest(run=run.id, model=model, failure=failure))
            break
        ids = tuple(decision.id for decision in decisions)
        work.perform(record_review, FindingsRequest(run=run.id, model=model, reviewed=ids, opinions=opinions))
        items = items[size:]
    return Result()


@operation(Effect.WRITES, role=Role.CURATOR)
def record_review(work: Work, request: FindingsRequest) -> Changes:
    """Record which decisions a model reviewed, and what follows from its opinions."""
    with edit_run(work, request.run) as draft, work.call("weigh_opinions", {}, used=request.reviewed) as call:
        made = _apply(draft, request.opinions, request.model)
        call.facts = {"reviewer": request.model.name, "reviewed": [*request.reviewed, *(d.id for d in made)]}
        if request.failure:
            call.facts |= {"fault": request.failure.fault, "notice": _notice(request.model, request.failure)}
        draft.done(call, call.id)
    return changes(draft)


def _apply(draft: Draft, opinions: Sequence[Opinion], model: ModelSettings) -> list[RunDecision]:
    """A person may have answered while the model thought, and a target that the standard lacks counts for nothing."""
    state, made = draft.state, []
    for opinion in opinions:
        old = opinion.decision
        if old.id in state.decisions and not why_closed(state, old):
            with suppress(InputError):
                target = permitted_target(state, old, opinion.target or "")
                # A mere hunch about a column that fits nothing is not worth a person's time.
                if old.status != "unmatched" or not (opinion.doubt or why_not_enough(state, old, target)):
                    made.append(put_opinion(draft, replace(opinion, target=target), model.agent))
    return made


def _notice(model: ModelSettings, failure: ModelFailed) -> str:
    """A server's own words may quote the prompt, and a notice cannot be erased."""
    why = "Its server rejected the request; the call's record says why." if failure.fault == "rejected" else failure
    return f"The review by model {model.name} stopped, and the rules' results stand for the rest. {why}"
