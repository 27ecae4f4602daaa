"""Whom a table's rows are about. It is asked once, where they seem to be other people than the patients."""

from collections.abc import Sequence
from typing import Literal, get_args

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.builder import SpecPart, Unmapped
from harmolog.primitives.errors import UnknownName
from harmolog.primitives.matching.context import Subject, TableContext, subject_of
from harmolog.server.runs.answers import Answer, datasets_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import RunState
from harmolog.server.runs.verdicts import decide

PATIENT = "patient"


class SubjectDecision(RunDecision):
    kind: Literal["subject"]

    label = "Subject"
    asks = "Whom is a row of {dataset} about?"
    reported = "Each row is about the {target}"

    def subject(self) -> str:
        return f"the subject of {self.dataset}"

    def choice(self) -> str:
        return f"each row of {self.dataset} is about the {self.target}"

    def bears_on(self, attributes: Sequence[str], *_: object) -> bool:
        return bool(attributes)

    def spec_part(self, state: RunState) -> SpecPart | None:
        """While it is open, the spec is a draft."""
        return next(
            (Unmapped(self.dataset, column, open=True) for column in waiting_columns(state, self.dataset)), None
        )

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        """A person who has answered every column needs no question on the table."""
        for question in draft.state.find(cls, status="open"):
            if not waiting_columns(draft.state, question.dataset):
                draft.set_aside(question)

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state = draft.state
        if answer.word not in get_args(Subject):
            raise UnknownName("subject", answer.target, get_args(Subject))
        for dataset in datasets_meant(state, answer):
            old = next(iter(state.find(cls, dataset=dataset)), None) or _question(draft, dataset)
            if give(draft, old, answer.word, answer).target != (old.target or state.context(dataset).subject):
                # What was matched for another subject is matched anew.
                for guess in [
                    d for d in state.decisions.values() if d.maps and d.dataset == dataset and d.by != "user"
                ]:
                    draft.set_aside(guess)
        return []


def context_of(state: RunState, dataset: str) -> TableContext:
    """The table's context, with its subject as decided."""
    decided = state.find(SubjectDecision, dataset=dataset, status="accepted")
    said = {"subject": decided[0].target, "subject_evidence": "a person said so"} if decided else {}
    return state.context(dataset).model_copy(update=said)


def waiting_columns(state: RunState, dataset: str) -> list[str]:
    """The columns that are not matched until the table's subject is known."""
    if not state.find(SubjectDecision, dataset=dataset, status="open"):
        return []
    decided = {d.column for d in state.decisions.values() if d.maps and d.dataset == dataset}
    undecided = (column for column in state.columns(dataset) if column not in decided)
    return [column for column in undecided if subject_of(state.profile(dataset, column), state.context(dataset))]


def ask_about_subject(draft: Draft, dataset: str) -> None:
    state, context = draft.state, draft.state.context(dataset)
    if not context.is_about_other_people or state.find(SubjectDecision, dataset=dataset):
        return
    used = [state.datasets[dataset].id]
    with draft.work.call("table_context", {"dataset": dataset}, used=used, about=state.sources_of(dataset)) as call:
        call.result = {"context": context.model_dump(mode="json")}
    candidates = (
        Candidate(target=context.subject, score=0.7, reason=f"Columns such as sex are the {context.subject}'s."),
        Candidate(target=PATIENT, score=0.3, reason="Columns such as sex are the patient's own."),
    )
    reason = f"The rows seem to be about the {context.subject} and not the patient: {context.subject_evidence}."
    question = _question(draft, dataset).restated(candidates=candidates, reason=reason).with_context(rule_asked=True)
    decide(draft, [question], call)


def _question(draft: Draft, dataset: str) -> SubjectDecision:
    return draft.question(SubjectDecision, dataset, column="", rows=draft.state.datasets[dataset].rows)
