"""Turning answers into decisions. One wrong answer refuses them all."""

from collections.abc import Sequence

from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.wording import counted, quoted
from harmolog.server.errors import Forbidden
from harmolog.server.runs.answers import UNANSWERED, Answer
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.registry import KINDS, kind_named, make_consistent, typed
from harmolog.server.runs.profiling import profile_datasets
from harmolog.server.runs.state import RunState

_Question = tuple[str, str, str]


def apply_answers(draft: Draft, answers: Sequence[Answer]) -> None:
    """Steps that shape tables keep their order. Otherwise each kind comes after those that it depends on."""
    if draft.work.caller.is_model:
        raise Forbidden("Only a person gives answers. A model suggests, decides or proposes in its own name.")
    given = [_spelled_out(draft.state, answer) for answer in answers if answer.target.strip() != UNANSWERED]
    before = list(draft.state.decisions.values())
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
            _answer_unless_moot(draft, kind, own, before)
            make_consistent(draft)


def _answer_unless_moot(
    draft: Draft, kind: type[RunDecision], answers: list[Answer], before: list[RunDecision]
) -> None:
    """Where all open questions are answered at once, one answer may leave no place for another, which is no fault."""
    while True:
        try:
            return kind.answer_all(draft, answers)
        except InputError:
            asked = {_question_of(decision) for decision in before if decision.status == "open"}
            gone = asked.difference(map(_question_of, draft.state.decisions.values()))
            if not (moot := [answer for answer in answers if _question_of(answer) in gone]):
                raise
            columns = quoted(dict.fromkeys(answer.column for answer in moot))
            draft.notes.append(f"{counted(len(moot), 'answer')} on {columns} went unused: others ended the question.")
            answers = [answer for answer in answers if _question_of(answer) not in gone]


def _question_of(said: Answer | RunDecision) -> _Question:
    return said.kind, said.column, said.value or ""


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
