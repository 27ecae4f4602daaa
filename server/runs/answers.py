"""An answer, as a row of an answers file or as JSON: what it is about, and putting it in a decision's place."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.door.operation import Request
from harmolog.server.errors import Superseded
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import D, RunState
from harmolog.server.sources.spelling import meant, same_text

UNANSWERED = "?"
LEAVE_OUT = "(leave out)"
"""The candidate that stands for an empty target."""


class Answer(Request):
    kind: str = ""
    """The kind of decision, such as column, value, unit or filter."""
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

    @property
    def word(self) -> str:
        """The target, where it is one of a few fixed words."""
        return " ".join(self.target.lower().split())

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Makes an error name the answer that caused it."""
        try:
            yield
        except InputError as error:
            kind = Superseded if isinstance(error, Superseded) else InputError
            raise kind(f"{self.source}: {error}" if self.source else str(error)) from None

    @contextmanager
    def blamed_unless_moot(self, draft: Draft) -> Iterator[None]:
        """Where all questions are answered at once, one answer may leave no place for another, which is no fault."""
        try:
            with self.blamed():
                yield
        except InputError:
            was_asked = any(self._is_on(old) for old in draft.touched if old.status == "open")
            if not was_asked or any(map(self._is_on, draft.state.decisions.values())):
                raise
            draft.note(f"Some answers on {self.column} were not used: others ended their questions.")

    def _is_on(self, asked: Decision) -> bool:
        return (self.kind, self.column, self.value) == (asked.kind, asked.column, asked.value or "")

    def require_agreement(self, theirs: Sequence[RunDecision]) -> None:
        """Refuses to overwrite what people have decided since the question was shown."""
        if theirs and not any(same_text(decision.target or "", self.target) for decision in theirs):
            raise overtaken_by(theirs[0])


def overtaken_by(theirs: RunDecision) -> Superseded:
    return Superseded(
        f"{theirs.author} answered meanwhile: {theirs.outcome()}. To change that, answer {theirs.id} instead."
    )


def answered(question: D, target: str | None, answer: Answer) -> D:
    return question.settled(target, by="user", reason=answer.reason.strip()).with_context(source=answer.source or None)


def give(draft: Draft, old: D, target: str | None, answer: Answer) -> D:
    """Puts a person's word in the place of `old`, which may be a question that was never asked.

    Saying again what a person has said changes nothing.
    """
    if old.by == "user" and old.target == (target or None) and not old.reused:
        return old
    if old.by == "user" and draft.is_pending(old) and not old.reused:
        raise InputError(
            f"It contradicts {old.context.source or 'an earlier answer'}, which says {old.target or ''!r}."
        )
    if old.by == "user" and old.target != (target or None) and not draft.is_pending(old):
        draft.corrected.append(old)
    replaces = [old] if old.id in draft.state.decisions else []
    return draft.put(answered(old, target, answer), draft.work.caller.person, replaces=replaces)


def datasets_meant(state: RunState, answer: Answer) -> list[str]:
    if not answer.dataset.strip():
        return list(state.datasets)
    if found := meant(answer.dataset, state.datasets):
        return found
    raise UnknownName("dataset", answer.dataset, state.datasets, place="this run")


def columns_meant(draft: Draft, answer: Answer) -> list[tuple[str, str]]:
    """As (dataset, column). None, with a note, for a column that the run was not asked to look at."""
    state, datasets = draft.state, datasets_meant(draft.state, answer)
    found = []
    for dataset in datasets:
        columns = meant(answer.column, state.columns(dataset))
        if len(columns) > 1:
            raise InputError(f"{answer.column!r} could be any of {', '.join(map(repr, columns))}. Spell it exactly.")
        found += [(dataset, column) for column in columns]
    if found:
        return found
    if state.run.columns and any(meant(answer.column, state.datasets[name].columns) for name in datasets):
        draft.note(f"The answers on {answer.column} were not used: the run is limited to other columns.")
        return []
    known = [column for dataset in datasets for column in state.columns(dataset)]
    raise UnknownName("column", answer.column, known, place=" or ".join(datasets))


def mappings_meant(draft: Draft, answer: Answer) -> list[RunDecision]:
    """The mappings under which an answer on a unit, a value or an identifier falls."""
    state, columns = draft.state, columns_meant(draft, answer)
    mappings = [mapping for mapping in state.mappings() if (mapping.dataset, mapping.column) in columns]
    if columns and not mappings:
        raise InputError(
            f"Column {answer.column} has no attribute, so its {answer.kind.strip().lower()} cannot be answered. "
            f"Give it one first, with a row such as: column,{answer.column},,ATTRIBUTE"
        )
    if not answer.attribute.strip() or not mappings:
        return mappings
    attribute = state.standard.attribute(answer.attribute.strip()).name
    if chosen := [mapping for mapping in mappings if mapping.attribute == attribute]:
        return chosen
    fed = ", ".join(dict.fromkeys(mapping.attribute or "" for mapping in mappings))
    raise InputError(f"Column {answer.column} feeds {fed}, not {attribute}.")
