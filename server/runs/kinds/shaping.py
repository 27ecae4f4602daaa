"""What the kinds share that are a step which shapes the tables before their columns are mapped.

The step itself, in `primitives/engine/steps/`, has the kind's name as its `answer_kind`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import pyarrow as pa

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.builder import SpecPart
from harmolog.primitives.engine.local.prepared import prepare
from harmolog.primitives.engine.names import ColumnName, spelled
from harmolog.primitives.engine.steps.registry import parse_step
from harmolog.primitives.engine.steps.step import RowStep, TableStep
from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import quoted
from harmolog.server.runs.answers import LEAVE_OUT, Answer, answered, datasets_meant
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import LastDelivery, last_delivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text

REMOVE = "remove"


class ShapingDecision(RunDecision):
    form: ClassVar[dict[str, tuple[str, str]]]
    """For the answer's `column`, `value` and `target`, what a form calls it, and an example."""
    removing: ClassVar[tuple[str, ...]] = (REMOVE,)
    """The targets that take the step away."""
    of_codes: ClassVar[frozenset[str]] = frozenset({"codes"})
    """What it assumes of a column of categories that it reads."""
    shapes = True

    def bears_on(self, attributes: Sequence[str], column: str | None, feeds: Callable[[str, str], bool]) -> bool:
        return bool(attributes) and self.status == "accepted"

    def declining(self) -> str:
        return {"accepted": "Remove the step", "open": "Reject", "unmatched": ""}[self.status]

    def spec_part(self, state: RunState) -> SpecPart | None:
        return self.table_step() if self.status == "accepted" else None

    def outdates(self, answer: Answer) -> bool:
        """A column that it takes away needs no leaving out."""
        step = self.table_step()
        gone = step.takes_away() if isinstance(step, TableStep) else []
        return (
            answer.word in ("", LEAVE_OUT)
            and not answer.value
            and any(same_text(n.column, answer.column) for n in gone)
        )

    @property
    def is_step(self) -> bool:
        return self.context.position is not None

    def withholds(self, state: RunState) -> list[str]:
        step = self.table_step()
        return step.datasets() if step and step.changes_rows else []

    def rests_on(self, state: RunState) -> dict[ColumnName, set[str]]:
        step, found = self.table_step(), {}
        for name in step.reads() if step and self.status == "accepted" else ():
            if not state.is_computed(name.dataset, name.column):
                profile = state.source_profile(name.dataset, name.column)
                facts = self.of_codes if profile.categorical else {"scale"} if profile.kind == "number" else set()
                found[name] = {"description", *facts, *(["filled"] if profile.has_values else [])}
        return found

    def carry_into(self, draft: Draft, last: LastDelivery, offered: list[RowStep]) -> None:
        """A step that no longer fits is a question, which offers it on the columns' probable new names."""
        state, old, words = draft.state, self.table_step(), Answer(column=self.column, value=self.value or "")
        if old is None or not self.is_step or self.status == "unmatched":
            return
        rivals = [d for d in state.find(type(self), dataset=self.dataset) if d.is_meant_by(state, words)]
        if given := [d for d in rivals if d.status != "open"]:
            offered += filter(None, (d.table_step() for d in given if d.status == "accepted"))
            return
        fields = self.model_dump(include={"column", "value", "attribute", "step"})
        now = draft.question(type(self), self.dataset, rows=state.datasets[self.dataset].rows, **fields)
        now = now.with_context(position=self.context.position)
        doubt, offers = self._doubt(last, now, old), [Candidate(target=REMOVE, score=0.3, reason="Do without it.")]
        try:
            now, step = now._refitted(state, self.target, offered)
            tables, standing = _shaped(state, [*offered, step]), state.table_steps()
            offers.insert(0, Candidate(target=self.confirmation, score=0.5, reason=step.sentence()))
            offered.append(step)
            # It may need an earlier step that is only offered.
            if any(each not in standing for each in offered[:-1]):
                tables = _shaped(state, [*standing, step])
            doubt = doubt or ("" if tables[self.dataset].num_rows else "It leaves no row.")
        except InputError as error:
            doubt = doubt or str(error)
        if doubt:
            reason, usable = (
                f"The last delivery had this step: {old.sentence()} {doubt}",
                [c for c in offers if c.target],
            )
            question = now.reopened(reason, candidates=usable).with_context(changed=self.status != "open")
            draft.put(question, RULE_PLANNER, grounds=[self.id], replaces=rivals)
        else:
            last.repeat(draft, self, now, replaces=rivals)

    def _doubt(self, last: LastDelivery, now: Self, step: RowStep) -> str:
        if self.id not in last.precedents:
            return "It was withdrawn since." if self.status == "open" else "Its answer awaits a second reviewer."
        gone = [name.column for name in step.reads() if _is_gone(last.state, name)]
        return f"Column {quoted(gone)} is gone." if gone else last.failure(now, self)

    def _refitted(self, state: RunState, target: str | None, before: Sequence[RowStep]) -> tuple[Self, RowStep]:
        """Read anew from its words, so that `bp_*` takes in a new visit."""
        now, step = self, self.table_step()
        if step is None or (target and not self.is_verbatim):
            lasts = [last for name in state.datasets if (last := last_delivery(state, name))]
            renamed = {old: new for last in lasts if last.changes for old, new in last.changes.renamed.items()}
            column, value = (_reworded(text or "", renamed) for text in (self.column, self.value))
            words = Answer(column=column, value=value, target=target or "")
            step = self._parsed(state, self.dataset, words, _shaped(state, before))
            now = self.restated(column=column, value=value, step=step.model_dump(mode="json"))
        return now, step

    @property
    def is_verbatim(self) -> bool:
        """Whether its step holds more than its words say."""
        return False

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

    def said_target(self, state: RunState) -> str:
        """The target of an answer that would give the step as it is."""
        return self.target or ""

    def is_meant_by(self, state: RunState, answer: Answer) -> bool:
        """Whether the answer is another word on this step, and not a further step."""
        return same_text(self.column, answer.column)

    def note_correction(self, draft: Draft) -> None:
        """Called when a person changes or removes the step. Other runs that have reused it must not keep it."""
        if self.by == "user" and self.status == "accepted" and not draft.is_pending(self):
            draft.corrected.append(self)

    @classmethod
    def steps(cls, state: RunState, answer: Answer) -> list[TableStep]:
        """With no dataset named, the step goes to each that has its columns; joined tables take it once."""
        steps: dict[str, TableStep] = {}
        errors = []
        for dataset in datasets_meant(state, answer):
            before = state.prepared_before(cls.earlier(state, dataset, answer))
            stack = next(stack for stack in before.stacks if dataset in stack)
            try:
                step = cls._parsed(state, dataset, answer, before.tables)
                steps.setdefault(cls.table_of(step, stack, answer), step)
            except InputError as error:
                errors.append(error)
        if not steps:
            raise errors[0]
        return list(steps.values())

    @classmethod
    def _parsed(cls, state: RunState, dataset: str, words: Answer, tables: Mapping[str, pa.Table]) -> TableStep:
        columns = {name: cells.column_names for name, cells in tables.items()}
        step = parse_step(cls.name, dataset, words.column, words.value, words.target, columns)
        return step.fitted(replace(state.table(step.dataset), cells=tables[step.dataset]))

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
        if old and old.status == "accepted" and old.by == "user" and old.table_step() == step:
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


def _shaped(state: RunState, steps: Sequence[RowStep]) -> dict[str, pa.Table]:
    return prepare(steps, {name: state.table(name).cells for name in state.datasets}).tables


def _is_gone(state: RunState, name: ColumnName) -> bool:
    last = last_delivery(state, name.dataset) if name.dataset in state.datasets else None
    gone = last and last.changes and name.column in last.changes.columns_gone
    return bool(gone) and spelled(name.column, state.datasets[name.dataset].columns) is None


def _reworded(text: str, renamed: Mapping[str, str]) -> str:
    for old, new in renamed.items():
        text = new.join(re.split(rf"(?<!\w){re.escape(old)}(?!\w)", text))
    return text
