"""Whether past decisions on the same question settle it here, or only suggest.

How far an answer carries, and what speaks against it, is for each kind to say: `carries_over` and `objection`.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from harmolog.lineage.decisions.decision import Decision
from harmolog.server.memory.staleness import staleness
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.state import RunState


@dataclass(frozen=True)
class Recollection:
    precedents: tuple[Decision, ...] = ()
    """The first answer that settles the question; several where a column feeds several attributes."""
    doubts: tuple[Decision, ...] = ()
    """Answers that a person must look at, whatever the rules say. `doubt` says why."""
    doubt: str = ""
    suggestions: tuple[Decision, ...] = ()
    """Answers that do not carry over to here, or that no person gave."""
    rejections: tuple[Decision, ...] = ()
    unfounded: bool = False
    """Whether the doubts rest on something that does not hold here."""


def recollect(
    question: RunDecision,
    past: Sequence[Decision],
    objection: Callable[[Decision], str] = lambda precedent: "",
    unfounded: Callable[[Decision], str] = lambda precedent: "",
) -> Recollection:
    """`past` is oldest first. `objection` says why an answer that would settle the question cannot be trusted.

    `unfounded` says which of an answer's assumptions fails here. Such an answer is about something else, and so
    disagrees with none.
    """
    past = [d for d in past if not question.disregards(d) and not _is_withdrawn_rejection(d)]
    holding = [d for d in past if question.carries_over(d) and not _is_out_of_another_standard(question, d)]
    rejections = tuple(decision for decision in holding if rejects(decision))
    answers = [decision for decision in holding if _is_answer(question, decision)]
    answered = {decision.id for decision in answers}
    suggestions = tuple(d for d in past if d.target and not rejects(d) and d.id not in answered)
    alike = [decision for decision in answers if not unfounded(decision)]
    doubt = unfounded(answers[0]) if answers and not alike else _doubt(question, alike, rejections)
    for answer in [] if doubt else _answers(question, alike):
        objected = next(filter(None, map(objection, answer)), "")
        if not objected:
            return Recollection(precedents=tuple(answer))
        doubt = doubt or objected
    return Recollection((), _one_of_each(alike or answers), doubt, suggestions, rejections, not alike)


def _is_answer(question: Decision, decision: Decision) -> bool:
    approved_for_here = not decision.unreviewed or decision.run == question.run
    return decision.by == "user" and approved_for_here and not rejects(decision)


def _one_of_each(answers: Sequence[Decision]) -> tuple[Decision, ...]:
    """The first to give each target, so that many who agree cannot crowd out one who does not."""
    first: dict[str | None, Decision] = {}
    for decision in answers:
        first.setdefault(decision.target, decision)
    return tuple(first.values())


def _doubt(question: RunDecision, alike: Sequence[Decision], rejections: Sequence[Decision]) -> str:
    if len({frozenset(decision.target for decision in answer) for answer in _answers(question, alike)}) > 1:
        return "Past answers disagree."
    latest = {decision.target: decision.time for decision in alike}
    for rejection in rejections:
        # An answer and a rejection that came together contradict each other, unless the answer is a correction.
        answered, rejected = latest.get(rejection.target), rejection.ended or rejection.time
        if answered and rejected and (answered < rejected or (answered == rejected and rejection.context.rejection)):
            return "The past answer was rejected elsewhere since."
    return ""


def _answers(question: RunDecision, decisions: Sequence[Decision]) -> list[list[Decision]]:
    """One list for each answer."""
    answers: dict[Hashable, list[Decision]] = {}
    for decision in decisions:
        answers.setdefault(question.answer_of(decision), []).append(decision)
    return [list(_one_of_each(answer)) for answer in answers.values()]


def _is_withdrawn_rejection(decision: Decision) -> bool:
    return decision.standing == "retracted" and decision.context.rejection


def rejects(decision: Decision) -> bool:
    return decision.standing == "retracted" or decision.context.rejection


def _is_out_of_another_standard(question: Decision, decision: Decision) -> bool:
    return decision.status == "unmatched" and decision.context.standard not in (None, question.context.standard)


def stale_objection(state: RunState, question: RunDecision, past: Decision) -> str:
    """A deprecated term holds where a person chose it under this very version of the standard."""
    problem = staleness(state.standard, past)
    if not question.permits(state.standard, past):
        problem = problem or f"The standard no longer calls it {past.target!r}."
    elif past.context.standard_version == state.target.version:
        return ""
    return f"The past answer is stale: {problem}" if problem else ""
