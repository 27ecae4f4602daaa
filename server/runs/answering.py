"""Turning answers into decisions. One wrong answer refuses them all."""

from collections.abc import Sequence

from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.primitives.errors import UnknownName
from harmolog.server.errors import Forbidden
from harmolog.server.runs.answers import UNANSWERED, Answer
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.registry import KINDS, kind_named, make_consistent, typed
from harmolog.server.runs.profiling import profile_datasets
from harmolog.server.runs.state import RunState


def apply_answers(draft: Draft, answers: Sequence[Answer]) -> None:
    """Steps that shape tables keep their order. Otherwise each kind comes after those that it depends on."""
    if draft.work.caller.is_model:
        raise Forbidden("Only a person gives answers. A model suggests, decides or proposes in its own name.")
    given = [_spelled_out(draft.state, answer) for answer in answers if answer.target.strip() != UNANSWERED]
    implied = [later for answer in given for later in _shape(draft, answer)]
    profile_datasets(draft)
    steps = [decision for decision in draft.state.table_decisions() if draft.is_pending(decision)]
    given = [answer for answer in given if not any(step.outdates(answer) for step in steps)]
    # An implied answer with no target is only a default.
    named = {(answer.kind, answer.column.strip()) for answer in given}
    given = [*(a for a in implied if a.target.strip() or (a.kind, a.column) not in named), *given]
    for kind in KINDS.values():
        own = [answer for answer in given if answer.kind == kind.name]
        if kind.maps or (own and not kind.shapes):
            kind.answer_all(draft, own)
            make_consistent(draft)


def _shape(draft: Draft, answer: Answer) -> list[Answer]:
    """Applies an answer that shapes the tables. Returns the answers of later kinds that it implies."""
    if not KINDS[answer.kind].shapes:
        return []
    with answer.blamed():
        implied = KINDS[answer.kind].answer(draft, answer)
    return [*implied, *(later for each in implied for later in _shape(draft, each))]


def _spelled_out(state: RunState, answer: Answer) -> Answer:
    """With its kind spelled plainly and, if it names a question of this run by its id, that question's place."""
    id = answer.question.strip()
    found = [state.decisions[id]] if id in state.decisions else get_decisions(state.connection, [id] if id else [])
    with answer.blamed():
        if not found or found[0].run != state.run.id:
            if id and not answer.kind:
                raise UnknownName("question", id, state.decisions, place=f"run {state.run.id}")
            return answer.model_copy(update={"kind": kind_named(answer.kind).name})
        if id not in state.decisions:
            typed(found[0]).require_not_overtaken(state, answer)
    place = {name: getattr(found[0], name) or "" for name in ("kind", "dataset", "column", "value", "attribute")}
    return answer.model_copy(update=place)
