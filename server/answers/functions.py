"""Answers to a question about a transform: a proposed function, or one whose approval was withdrawn."""

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.sentences import outcome_of
from harmolog.primitives.errors import InputError
from harmolog.server.answers.places import datasets_meant
from harmolog.server.errors import Superseded
from harmolog.server.runs.answers import Answer, answered
from harmolog.server.runs.draft import Draft, restated
from harmolog.server.runs.functions import APPROVE, APPROVE_PARTLY, derive_of, function_of, next_position, partly
from harmolog.server.runs.spelling import same_text
from harmolog.server.runs.state import RunState

_APPROVALS = (APPROVE, APPROVE_PARTLY, "approved", "yes")
_REJECTIONS = ("", "reject", "rejected", "no", "remove")


def is_approval(answer: Answer) -> bool:
    return _word(answer) in _APPROVALS


def _word(answer: Answer) -> str:
    return " ".join(answer.target.lower().split())


def transform_meant(state: RunState, answer: Answer) -> Decision | None:
    """The question or decision that an answer approves or rejects. None if it gives a transform of its own.

    An approval must name the very code, by its id or its text, so that none passes to code that the person never saw.
    """
    by_id = answer.question.strip()
    same = [
        decision
        for dataset in datasets_meant(state, answer)
        for decision in state.find("transform", dataset=dataset)
        if same_text(decision.column or "", answer.column) and _lines(decision.value or "") == _lines(answer.value)
    ]
    if same and by_id and by_id not in state.decisions:
        _require_not_overtaken(same[0], answer)
    if same and (is_approval(answer) or by_id):
        return same[0]
    if by_id and by_id not in state.decisions and not same:
        raise Superseded(f"The proposal for {answer.column} was replaced meanwhile, or belongs to another run.")
    if is_approval(answer):
        raise InputError(
            f"The run has no such proposal for {answer.column!r}. Give its id in `question`. For a function of your "
            "own, the target is its attribute."
        )
    return next((decision for decision in same if decision.status == "open" and function_of(decision)), None)


def _require_not_overtaken(standing: Decision, answer: Answer) -> None:
    if standing.by == "user" and (standing.status == "unmatched") != (_word(answer) in _REJECTIONS):
        raise Superseded(
            f"{standing.author} answered meanwhile: {outcome_of(standing)}. "
            f"To change that, answer {standing.id} instead."
        )


def _lines(code: str) -> list[str]:
    return code.strip().splitlines()


def answer_proposal(draft: Draft, question: Decision, answer: Answer) -> list[Answer]:
    """Returns the column answer that an approval amounts to. An attribute as the target approves, too."""
    if _word(answer) in _REJECTIONS:
        _reject(draft, question, answer)
        return []
    plainly = is_approval(answer) or answer.target.strip() == question.column
    attribute = question.attribute if plainly else draft.state.standard.attribute(answer.target.strip()).name
    if question.status != "accepted":
        _approve(draft, question, answer, attribute)
    elif plainly:
        return []
    place = {"kind": "column", "dataset": question.dataset, "column": question.column, "target": attribute}
    return [answer.model_copy(update=place)] if attribute else []


def note_correction(draft: Draft, old: Decision | None) -> None:
    """Other runs may have reused a function, and must not keep what its author has changed."""
    if old and old.by == "user" and old.status == "accepted" and function_of(old) and not draft.is_pending(old):
        draft.corrected.append(old)


def _reject(draft: Draft, question: Decision, answer: Answer) -> None:
    if question.status != "unmatched":
        note_correction(draft, question)
        draft.put(answered(question, None, answer), draft.work.caller.person, replaces=[question])
        draft.state.prepared()


def _approve(draft: Draft, question: Decision, answer: Answer, attribute: str | None) -> None:
    step = derive_of(question)
    if step is None:
        raise InputError(f"The transform {question.column} was removed. Give it again, in a row of its own.")
    position = next_position(draft.state) if question.context.position is None else question.context.position
    approved = restated(
        question,
        step=(partly(step) if _word(answer) == APPROVE_PARTLY else step).model_dump(mode="json"),
        context=question.context.model_copy(update={"position": position}),
        attribute=attribute,
    )
    grounds = [draft.state.datasets[step.dataset].id]
    draft.put(answered(approved, step.column, answer), draft.work.caller.person, grounds=grounds, replaces=[question])
    draft.state.prepared()
