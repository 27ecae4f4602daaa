"""Whether past decisions on the same question settle it here, or only suggest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.memory.sameness import fold_header, fold_value, is_bare_code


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


def recollect(
    question: Decision,
    past: Sequence[Decision],
    *,
    depends_on_column: bool,
    objection: Callable[[Decision], str] = lambda precedent: "",
) -> Recollection:
    """`past` is oldest first. `depends_on_column` is for words such as yes and other.

    `objection` says why an answer that would settle the question cannot be trusted here, if it cannot.
    """
    past = [d for d in past if not _is_neighbour(question, d) and not _is_withdrawn_rejection(d)]
    holding = [decision for decision in past if _carries_over(question, decision, depends_on_column)]
    rejections = tuple(decision for decision in holding if _rejects(decision))
    answers = [decision for decision in holding if _is_answer(question, decision)]
    answered = {decision.id for decision in answers}
    suggestions = tuple(d for d in past if d.target and not _rejects(d) and d.id not in answered)
    alike = [decision for decision in answers if _described_alike(question, decision)]
    doubt = _doubt(question, answers, alike, rejections)
    for answer in [] if doubt else _answers(alike):
        objected = next(filter(None, map(objection, answer)), "")
        if not objected:
            return Recollection(precedents=tuple(answer))
        doubt = doubt or objected
    return Recollection((), _one_of_each(alike or answers), doubt, suggestions, rejections)


def _is_answer(question: Decision, decision: Decision) -> bool:
    approved_for_here = not decision.unreviewed or decision.run == question.run
    return decision.by == "user" and approved_for_here and not _rejects(decision)


def _one_of_each(answers: Sequence[Decision]) -> tuple[Decision, ...]:
    """The first to give each target, so that many who agree cannot crowd out one who does not."""
    first: dict[str | None, Decision] = {}
    for decision in answers:
        first.setdefault(decision.target, decision)
    return tuple(first.values())


def is_later_version(question: Decision, decision: Decision) -> bool:
    """Whether the question is on the same column of the decision's own dataset, in that version or a later one."""
    then, now = decision.context.dataset_version, question.context.dataset_version
    same_dataset = decision.dataset == question.dataset and then is not None and now is not None and then <= now
    return same_dataset and _same_header(question, decision)


def _is_neighbour(question: Decision, decision: Decision) -> bool:
    """A column's own answers, and those of its namesakes in the same file, say nothing new about it."""
    if question.kind != "column" or decision.context.dataset_id != question.context.dataset_id:
        return False
    return decision.column != question.column or (decision.run == question.run and decision.standing == "current")


def _carries_over(question: Decision, decision: Decision, depends_on_column: bool) -> bool:
    if decision.status == "unmatched" and decision.context.standard not in (None, question.context.standard):
        return False
    if question.kind == "column":
        return True
    if question.kind != "value":
        return is_later_version(question, decision)
    if decision.target and decision.context.unit != question.context.unit:
        return False
    if is_bare_code(question.value or ""):
        return is_later_version(question, decision)
    return not depends_on_column or (_same_header(question, decision) and _same_description(question, decision))


def _doubt(
    question: Decision, answers: Sequence[Decision], alike: Sequence[Decision], rejections: Sequence[Decision]
) -> str:
    if answers and not alike:
        then, now = answers[0].context.description, question.context.description
        return f"The column of this name was described as {then!r} before, and is described as {now!r} here."
    if len({frozenset(decision.target for decision in answer) for answer in _answers(alike)}) > 1:
        return "Past answers disagree."
    latest = {decision.target: decision.time for decision in alike}
    for rejection in rejections:
        # An answer and a rejection that came together contradict each other, unless the answer is a correction.
        answered, rejected = latest.get(rejection.target), rejection.ended or rejection.time
        if answered and rejected and (answered < rejected or (answered == rejected and rejection.context.rejection)):
            return "The past answer was rejected elsewhere since."
    return ""


def _answers(decisions: Sequence[Decision]) -> list[list[Decision]]:
    """One list for each answer: the attributes that one column was given belong together.

    Outside any run, as in a library, the decisions of one answer are those that share a position.
    """
    answers: dict[tuple[object, ...], list[Decision]] = {}
    for d in decisions:
        given_in = (d.run, d.dataset, d.column, d.time) if d.run else (d.context.position, d.column, d.time)
        answers.setdefault(given_in if d.kind == "column" else (d.id,), []).append(d)
    return [list(_one_of_each(answer)) for answer in answers.values()]


def _is_withdrawn_rejection(decision: Decision) -> bool:
    return decision.standing == "retracted" and decision.context.rejection


def _rejects(decision: Decision) -> bool:
    return decision.standing == "retracted" or decision.context.rejection


def _same_header(question: Decision, decision: Decision) -> bool:
    return fold_header(decision.column or "") == fold_header(question.column or "")


def _same_description(question: Decision, decision: Decision) -> bool:
    then, now = decision.context.description, question.context.description
    return not then or not now or fold_value(then) == fold_value(now)


def _described_alike(question: Decision, decision: Decision) -> bool:
    return question.kind != "column" or _same_description(question, decision)
