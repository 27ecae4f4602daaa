"""What the kinds share that are a step which shapes the tables before their columns are mapped.

The step itself, in `primitives/engine/steps/`, has the kind's name as its `answer_kind`.
"""

from collections.abc import Callable, Sequence
from typing import ClassVar, Self

from harmolog.primitives.engine.builder import SpecPart
from harmolog.primitives.engine.steps.registry import parse_step
from harmolog.primitives.engine.steps.step import TableStep
from harmolog.primitives.errors import InputError
from harmolog.server.runs.answers import Answer, answered, datasets_meant
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text

REMOVE = "remove"


class ShapingDecision(RunDecision):
    form: ClassVar[dict[str, tuple[str, str]]]
    """For the answer's `column`, `value` and `target`, what a form calls it, and an example."""
    removing: ClassVar[tuple[str, ...]] = (REMOVE,)
    """The targets that take the step away."""
    shapes = True

    def bears_on(self, attributes: Sequence[str], column: str | None, feeds: Callable[[str, str], bool]) -> bool:
        return bool(attributes) and self.status == "accepted"

    def declining(self) -> str:
        return {"accepted": "Remove the step", "open": "Reject", "unmatched": ""}[self.status]

    def spec_part(self, state: RunState) -> SpecPart | None:
        return self.table_step() if self.status == "accepted" else None

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        """Adds, changes or removes a step."""
        if answer.word in cls.removing:
            cls.remove(draft, answer)
            return []
        steps = cls.steps(draft.state, answer)
        for step in steps:
            cls._put(draft, step, answer)
        # Running the steps now is what makes a join that fails its check an error of this answer.
        stacks, reached = draft.state.prepared().stacks, {step.dataset for step in steps}
        rest = [stack[0] for stack in stacks if reached.isdisjoint(stack)]
        if rest and not answer.dataset.strip() and len(steps[0].datasets()) == 1:
            draft.notes.append(
                f"The {cls.name} on {answer.column} was not applied to {', '.join(rest)}, for want of its columns."
            )
        return cls.implied(draft.state, steps, answer)

    @classmethod
    def implied(cls, state: RunState, steps: Sequence[TableStep], answer: Answer) -> Sequence[Answer]:
        """The answers that follow from steps which have just run. Raises InputError where their result is no use."""
        return []

    @classmethod
    def target_of(cls, answer: Answer) -> str:
        return answer.target.strip()

    def is_meant_by(self, state: RunState, answer: Answer) -> bool:
        """Whether the answer is another word on this step, and not a further step."""
        return same_text(self.column, answer.column)

    def note_correction(self, draft: Draft) -> None:
        """Called when a person changes or removes the step."""

    @classmethod
    def steps(cls, state: RunState, answer: Answer) -> list[TableStep]:
        """With no dataset named, the step goes to each that has its columns; joined tables take it once."""
        steps: dict[str, TableStep] = {}
        errors = []
        for dataset in datasets_meant(state, answer):
            before = state.prepared_before(cls.earlier(state, dataset, answer))
            stack = next(stack for stack in before.stacks if dataset in stack)
            columns = {name: cells.column_names for name, cells in before.tables.items()}
            try:
                step = parse_step(cls.name, dataset, answer.column, answer.value, answer.target, columns)
                steps.setdefault(cls.table_of(step, stack, answer), step)
            except InputError as error:
                errors.append(error)
        if not steps:
            raise errors[0]
        return list(steps.values())

    @classmethod
    def table_of(cls, step: TableStep, stack: Sequence[str], answer: Answer) -> str:
        """The name of the table that takes the step once, however many of its datasets fit."""
        if not answer.dataset.strip() and any(name.dataset not in stack for name in step.reads()):
            raise InputError(f"The {cls.name} reads columns of several datasets. Join them first.")
        return stack[0]

    @classmethod
    def earlier(cls, state: RunState, dataset: str, answer: Answer) -> Self | None:
        return next((old for old in state.find(cls, dataset=dataset) if old.is_meant_by(state, answer)), None)

    @classmethod
    def _put(cls, draft: Draft, step: TableStep, answer: Answer) -> None:
        state, old = draft.state, cls.earlier(draft.state, step.dataset, answer)
        if old and old.status == "accepted" and old.table_step() == step:
            return
        if old:
            old.note_correction(draft)
        question = old or draft.question(cls, step.dataset, column="", rows=state.datasets[step.dataset].rows)
        question = question.doing(state, step).restated(column=answer.column.strip(), value=answer.value.strip())
        draft.put(
            answered(question, cls.target_of(answer), answer),
            draft.work.caller.person,
            grounds=[state.datasets[name].id for name in step.datasets()],
            replaces=[old] if old else [],
        )

    def doing(self, state: RunState, step: TableStep) -> Self:
        """With this step, in its old place among the run's steps or else after them all."""
        position = state.next_position() if self.context.position is None else self.context.position
        return self.restated(step=step.model_dump(mode="json")).with_context(position=position)

    @classmethod
    def remove(cls, draft: Draft, answer: Answer) -> None:
        olds = [old for name in datasets_meant(draft.state, answer) if (old := cls.earlier(draft.state, name, answer))]
        if not olds:
            cls.remove_unknown(draft, answer)
        for old in olds:
            if old.status != "unmatched":
                old.note_correction(draft)
                draft.put(answered(old.restated(step=None), None, answer), draft.work.caller.person, replaces=[old])

    @classmethod
    def remove_unknown(cls, draft: Draft, answer: Answer) -> None:
        hint = "" if answer.word else f" A new {cls.name} needs a target, such as `{cls.form['target'][1]}`."
        raise InputError(f"The run has no such {cls.name} on {answer.column!r} to remove.{hint}")
