"""An answer, as a row of an answers file or as JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

from harmolog.lineage.decisions.decision import Decision, DecisionKind
from harmolog.lineage.decisions.sentences import outcome_of
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.door.operation import Request
from harmolog.server.errors import Superseded
from harmolog.server.runs.draft import Draft, settled

KINDS: tuple[DecisionKind, ...] = get_args(DecisionKind)
UNANSWERED = "?"


class Answer(Request):
    kind: str = ""
    """column, value, unit, identifier, coalesce, categorical, transform, filter, join or unpivot."""
    column: str = ""
    """A source column, or `*` for a value in any column."""
    value: str = ""
    target: str = ""
    """Empty means: leave out."""
    dataset: str = ""
    """Empty means every dataset that has the column."""
    attribute: str = ""
    """Which attribute is meant, where the column feeds several."""
    reason: str = ""
    question: str = ""
    """The id of the question or decision that is answered. It stands for the kind, column and value, and makes the
    answer fail if someone else has answered meanwhile."""
    source: str = ""
    """Where the answer comes from, such as a file and its row."""


def kind_of(answer: Answer) -> DecisionKind:
    for kind in KINDS:
        if kind == answer.kind.strip().lower():
            return kind
    raise UnknownName("kind of answer", answer.kind, KINDS)


@contextmanager
def blaming(answer: Answer) -> Iterator[None]:
    """Makes an error name the answer that caused it."""
    try:
        yield
    except InputError as error:
        kind = Superseded if isinstance(error, Superseded) else InputError
        raise kind(f"{answer.source}: {error}" if answer.source else str(error)) from None


def overtaken_by(theirs: Decision) -> Superseded:
    return Superseded(
        f"{theirs.author} answered meanwhile: {outcome_of(theirs)}. To change that, answer {theirs.id} instead."
    )


def answered(question: Decision, target: str | None, answer: Answer) -> Decision:
    context = question.context.model_copy(update={"source": answer.source or None})
    return settled(question, target, by="user", reason=answer.reason.strip(), context=context)


def give(draft: Draft, old: Decision, target: str | None, answer: Answer, *, is_new: bool = False) -> Decision:
    """Puts a person's word in the place of `old`. Saying again what a person has said changes nothing."""
    if old.by == "user" and old.target == (target or None) and not old.reused:
        return old
    if old.by == "user" and draft.is_pending(old) and not old.reused:
        raise InputError(
            f"It contradicts {old.context.source or 'an earlier answer'}, which says {old.target or ''!r}."
        )
    if old.by == "user" and old.target != (target or None) and not draft.is_pending(old):
        draft.corrected.append(old)
    return draft.put(answered(old, target, answer), draft.work.caller.person, replaces=[] if is_new else [old])
