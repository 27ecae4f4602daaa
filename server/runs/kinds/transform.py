"""A column computed by an expression, or by a Python function that a person has approved."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

from sqlmodel import col

from harmolog.lineage.decisions.decision import Candidate
from harmolog.lineage.decisions.lookup import STANDS, find_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.memory.shelves import on_shelves
from harmolog.primitives.engine.expressions.code import find_code
from harmolog.primitives.engine.expressions.tree import Text, call
from harmolog.primitives.engine.local.trial import Trial
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.engine.steps.step import TableStep
from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted
from harmolog.server.errors import Superseded
from harmolog.server.runs.answers import Answer, answered, datasets_meant, overtaken_by
from harmolog.server.runs.delivery import first_version
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.functions import code_in, fitted, record_trial, why_not_reused
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.kinds.shaping import REMOVE, ShapingDecision
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text

APPROVE, APPROVE_PARTLY = "approve", "approve partly"
_APPROVALS = (APPROVE, APPROVE_PARTLY, "approved", "yes")
_REJECTIONS = ("", "reject", "rejected", "no", REMOVE)
_FUNCTION = re.compile(r"""(?:^|python\(["'])def\s+(\w+)\s*\(""", re.MULTILINE)


class TransformDecision(ShapingDecision):
    kind: Literal["transform"]

    label = "Transform"
    reported = "Compute {column} as {value}"
    form = {
        "column": ("New column", "bmi"),
        "value": ("Expression", "round(weight / (height / 100) ^ 2, 1)"),
        "target": ("Attribute", "bmi"),
    }
    quotes_cells = True
    holds_code = True

    def derive(self) -> Derive | None:
        return Derive.model_validate(self.step) if self.step else None

    def function(self) -> Derive | None:
        """The step, if that holds Python."""
        step = self.derive()
        return step if step and find_code(step.expression) else None

    @property
    def is_verbatim(self) -> bool:
        return self.function() is not None

    @property
    def confirmation(self) -> str:
        return APPROVE

    def bears_on(self, attributes: Sequence[str], column: str | None, feeds: Callable[[str, str], bool]) -> bool:
        return feeds(self.dataset, self.column) or self.column == column or self.attribute in attributes

    def subject(self) -> str:
        return f"the derived column {self.column}"

    def choice(self) -> str:
        """Code is too long for a sentence, so a function goes by its name."""
        names = _FUNCTION.findall(self.value or "")
        formula = f"computed by the Python function {names[-1]}" if names else self.value
        return f"{self.subject()} is {'erased' if self.erased else formula}"

    def question(self, attribute: object) -> str:
        return "Compute {column} with this code" + (", for {attribute}?" if self.attribute else "?")

    @classmethod
    def prepare(cls, draft: Draft) -> None:
        _require_inputs(draft.state)
        if draft.state.run.reuse and not draft.state.was_ever_profiled():
            for history in _histories(draft.state):
                for dataset in draft.state.datasets:
                    _recall(draft, dataset, history)

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        proposal = _proposal_meant(draft.state, answer)
        return proposal._judge(draft, answer) if proposal else super().answer(draft, answer)

    @classmethod
    def target_of(cls, answer: Answer) -> str:
        return answer.column.strip()

    def said_target(self, state: RunState) -> str:
        return next((d.target or "" for d in state.mappings() if d.place[:2] == (self.dataset, self.column)), "")

    @classmethod
    def implied(cls, state: RunState, steps: Sequence[TableStep], answer: Answer) -> Sequence[Answer]:
        """With no target it feeds only later steps, unless a column answer gives it an attribute."""
        made = [step.makes()[0] for step in steps]
        return [answer.model_copy(update={"kind": ColumnDecision.name, **name.model_dump()}) for name in made]

    def require_not_overtaken(self, state: RunState, answer: Answer) -> None:
        """An approval goes by the very code, which `answer` looks for."""

    def _judge(self, draft: Draft, answer: Answer) -> list[Answer]:
        """Returns the column answer that an approval amounts to. An attribute as the target approves, too."""
        if answer.word in _REJECTIONS:
            if self.status != "unmatched":
                self.note_correction(draft)
                draft.put(answered(self, None, answer), draft.work.caller.person, replaces=[self])
                draft.state.prepared()
            return []
        plainly = answer.word in _APPROVALS or answer.target.strip() == self.column
        attribute = self.attribute if plainly else draft.state.standard.attribute(answer.target.strip()).name
        if self.status != "accepted":
            self._approve(draft, answer, attribute)
        elif plainly:
            return []
        place = {"kind": ColumnDecision.name, "dataset": self.dataset, "column": self.column, "target": attribute}
        return [answer.model_copy(update=place)] if attribute else []

    def _approve(self, draft: Draft, answer: Answer, attribute: str | None) -> None:
        step = self.derive()
        if step is None:
            raise InputError(f"The transform {self.column} was removed. Give it again, in a row of its own.")
        if answer.word == APPROVE_PARTLY:
            step = step.model_copy(update={"expression": call("if_error", step.expression, Text(text=""))})
        approved = answered(self.doing(draft.state, step).restated(attribute=attribute), step.column, answer)
        draft.put(approved, draft.work.caller.person, grounds=[draft.state.datasets[step.dataset].id], replaces=[self])
        draft.state.prepared()


def function_question(draft: Draft, step: Derive, trial: Trial, why: str, attribute: str | None) -> TransformDecision:
    if trial.fault:
        effect, candidates = trial.fault, []
    elif trial.failed:
        effect = f"It fails on {trial.failed:,} of {counted(trial.rows, 'row')}."
        candidates = [Candidate(target=APPROVE_PARTLY, score=0.5, reason="Use it, and leave empty what it fails on.")]
    else:
        effect = f"It leaves {counted(trial.emptied, 'filled row')} empty." if trial.emptied else ""
        candidates = [Candidate(target=APPROVE, score=0.5, reason="Use the function.")]
    return draft.question(
        TransformDecision,
        step.dataset,
        column=step.column,
        value=code_in(step),
        attribute=attribute,
        step=step.model_dump(mode="json"),
        candidates=tuple(candidates),
        rows=trial.rows,
        reason=f"{why} {effect}".strip(),
    )


def _proposal_meant(state: RunState, answer: Answer) -> TransformDecision | None:
    """The question or decision that an answer approves or rejects. None if it gives a transform of its own.

    An approval must name the very code, by its id or its text, so that none passes to code that the person never saw.
    """
    by_id, code = answer.question.strip(), answer.value.strip().splitlines()
    same = [
        decision
        for dataset in datasets_meant(state, answer)
        for decision in state.find(TransformDecision, dataset=dataset)
        if same_text(decision.column, answer.column) and (decision.value or "").strip().splitlines() == code
    ]
    if by_id and by_id not in state.decisions:
        if not same:
            raise Superseded(f"The proposal for {answer.column} was replaced meanwhile, or belongs to another run.")
        if same[0].by == "user" and (same[0].status == "unmatched") != (answer.word in _REJECTIONS):
            raise overtaken_by(same[0])
    if same and (answer.word in _APPROVALS or by_id):
        return same[0]
    if answer.word in _APPROVALS:
        raise InputError(
            f"The run has no such proposal for {answer.column!r}. Give its id in `question`. For a function of your "
            "own, the target is its attribute."
        )
    return next((decision for decision in same if decision.status == "open" and decision.function()), None)


def _require_inputs(state: RunState) -> None:
    """Refuses to go on while a step reads the column of a transform that was withdrawn."""
    for question in state.find(TransformDecision, status="open"):
        made = ColumnName(dataset=question.dataset, column=question.column)
        if readers := [step for step in state.table_steps() if made in step.reads()]:
            raise InputError(
                f"The transform {made.column} was withdrawn, and a later step reads it: {readers[0].sentence()} "
                f"Give the transform anew, approve it again ({question.id}), or remove that step."
            )


def _histories(state: RunState) -> list[list[TransformDecision]]:
    """For each column that a function made, all that people have said about it, oldest first."""
    said = find_decisions(
        state.connection,
        on_shelves([state.run.project_id]) & col(DecisionRow.key).is_(None) & STANDS & ~col(DecisionRow.erased),
        (col(DecisionRow.kind) == TransformDecision.name) & (col(DecisionRow.by) == "user"),
    )
    histories = defaultdict(list)
    for decision in said:
        if decision.context.standard == state.target.name:
            histories[decision.column].append(TransformDecision(**vars(decision)))
    return [history for history in histories.values() if any(past.function() for past in history)]


def _recall(draft: Draft, dataset: str, history: Sequence[TransformDecision]) -> None:
    """Applies, or asks about, a function that people approved and nobody has turned down since."""
    state = draft.state
    given = [(decision.column, decision.function()) for decision in state.find(TransformDecision, dataset=dataset)]
    approvals = [
        (past, step)
        for index, past in enumerate(history)
        if past.status == "accepted" and (function := past.function())
        if past.dataset != dataset or (past.context.dataset_version or 0) >= first_version(state, dataset)
        if not any(later.status == "unmatched" and later.value == past.value for later in history[index:])
        if (step := fitted(state, dataset, function, given))
    ]
    if not approvals:
        return
    past, step = max(reversed(approvals), key=lambda approval: approval[0].dataset == dataset)
    trial, evidence = record_trial(draft, step)
    doubt = why_not_reused(state, past, step, trial, disputed=any(other != step for _, other in approvals))
    why = f"{past.author} approved it in dataset {past.dataset}. {doubt}".strip()
    question = function_question(draft, step, trial, why, past.attribute)
    if doubt or trial.fault or trial.failed:
        draft.put(question, RULE_PLANNER, evidence=[evidence], grounds=[past.id])
    else:
        reuse = question.doing(state, step).settled(step.column, by="precedent", reused=past.id)
        draft.put(reuse.with_context(rule_asked=True), RULE_PLANNER, evidence=[evidence])
