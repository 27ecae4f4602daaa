"""Changing one of a run's steps in its place, or its place among the others."""

from typing import Literal

from harmolog.primitives.errors import InputError
from harmolog.server.door.operation import Request
from harmolog.server.errors import Forbidden, Superseded
from harmolog.server.runs.answering import apply_answers
from harmolog.server.runs.answers import Answer, answered
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.harmonized import HarmonizedStep
from harmolog.server.runs.kinds.registry import kind_named
from harmolog.server.runs.kinds.shaping import REMOVE, ShapingDecision
from harmolog.server.runs.profiling import profile_datasets
from harmolog.server.runs.state import RunState

Step = ShapingDecision | HarmonizedStep


class StepChange(Request):
    step: str = ""
    """The id of the step's decision. Empty for a new step."""
    action: Literal["put", "earlier", "later", "remove"] = "put"
    kind: str = ""
    dataset: str = ""
    """These two are for a new step."""
    column: str = ""
    value: str = ""
    target: str = ""
    """These three are as in an answer, but an empty target never removes a step."""
    reason: str = ""


def steps_in(state: RunState) -> list[Step]:
    found: list[Step] = [*state.find(ShapingDecision), *state.find(HarmonizedStep)]
    standing = (step for step in found if step.status == "accepted" and step.is_step)
    return sorted(standing, key=lambda step: (not step.shapes, step.context.position or 0))


def change(draft: Draft, asked: StepChange) -> bool:
    """Returns whether the step is one that shapes the tables."""
    if draft.work.caller.is_model:
        raise Forbidden("Only a person changes steps. A model proposes them.")
    old = next((step for step in steps_in(draft.state) if step.id == asked.step), None)
    if old is None and (asked.step or asked.action != "put"):
        raise Superseded("The run has no such step. It may have been changed meanwhile.")
    if old and asked.action == "remove":
        apply_answers(draft, [Answer(question=old.id, target=REMOVE, reason=asked.reason)])
    elif old and asked.action != "put":
        _move(draft, old, asked)
    else:
        _put(draft, old, asked)
    if not (old or kind_named(asked.kind)).shapes:
        profile_datasets(draft)
        HarmonizedStep.require_order(draft.state)
        return False
    return True


def _put(draft: Draft, old: Step | None, asked: StepChange) -> None:
    kind = type(old) if old else kind_named(asked.kind)
    if not issubclass(kind, ShapingDecision | HarmonizedStep) or not hasattr(kind, "form"):
        raise InputError(f"A {kind.name} is no step that can be written.")
    place = {"kind": kind.name, "dataset": old.dataset if old else asked.dataset}
    answer = Answer(**asked.model_dump(include={"column", "value", "target", "reason"}) | place)
    if not answer.word and "" in kind.removing:
        label, example = kind.form["target"]
        raise InputError(f"Fill in “{label}”, such as with {example}.")
    kept = _other_attributes(draft.state, old, answer) if old else []
    if old and (old.column, old.value or "") != (answer.column.strip(), answer.value.strip()):
        # A step is known by its words. Under the new ones, the answer finds it and keeps its place.
        draft.corrected += [old] * (old.by == "user")
        words = {"column": answer.column.strip(), "value": answer.value.strip()}
        draft.put(old.model_copy(update=words), draft.work.caller.person, replaces=[old])
    apply_answers(draft, [answer, *kept])


def _other_attributes(state: RunState, old: Step, answer: Answer) -> list[Answer]:
    """The form has room for one attribute, and an answer on a column replaces all that it had."""
    fed = [mapping.target for mapping in state.mappings() if mapping.place[:2] == (old.dataset, old.column)]
    others = fed[1:] if fed[:1] == [old.said_target(state)] and answer.word not in type(old).removing else []
    return [Answer(kind="column", dataset=old.dataset, column=answer.column, target=name or "") for name in others]


def _move(draft: Draft, step: Step, asked: StepChange) -> None:
    peers = [each for each in steps_in(draft.state) if each.shapes == step.shapes]
    index = peers.index(step) + (1 if asked.action == "later" else -1)
    if not 0 <= index < len(peers):
        raise InputError(f"The step cannot run any {asked.action}.")
    for moved, other in ((step, peers[index]), (peers[index], step)):
        now = moved.with_context(position=other.context.position)
        reason = Answer(reason=asked.reason or moved.reason)
        draft.put(answered(now, moved.target, reason), draft.work.caller.person, replaces=[moved])
    apply_answers(draft, [])
