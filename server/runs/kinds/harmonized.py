"""What the kinds share that are a step after the mapping, written over attributes. They hold for the whole output."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

from pydantic import TypeAdapter

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.expressions.tree import Call, Column, Expression, Text, columns_in
from harmolog.primitives.engine.steps.formula import Formula
from harmolog.primitives.engine.steps.select import Select
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Standard
from harmolog.server.runs.answers import Answer, answered
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import LastDelivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.shaping import REMOVE
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text, value_target

_STEP: TypeAdapter[Formula | Select] = TypeAdapter(Formula | Select)


class HarmonizedStep(RunDecision):
    form: ClassVar[dict[str, tuple[str, str]]]
    removing: ClassVar[tuple[str, ...]] = (REMOVE, "")
    quotes_cells = True
    about_rows = True

    @classmethod
    def parse(cls, standard: Standard, answer: Answer) -> tuple[Formula | Select, Expression]:
        raise NotImplementedError

    def is_meant_by(self, answer: Answer) -> bool:
        return same_text(self.column, answer.column)

    def said_target(self, state: RunState) -> str:
        return self.target or ""

    def spec_part(self, state: RunState) -> Formula | Select | None:
        return _STEP.validate_python(self.step) if self.status == "accepted" and self.step else None

    def bears_on(self, attributes: Sequence[str], column: str | None, feeds: Callable[[str, str], bool]) -> bool:
        return self.attribute in attributes if self.attribute else bool(attributes)

    def reopened(self, reason: str, **changes: Any) -> Self:
        step = _STEP.validate_python(self.step) if self.step else None
        again = [Candidate(target=step.action, score=0.5, reason=step.sentence())] if step else []
        offers = *again, Candidate(target=REMOVE, score=0.3, reason="Do without it.")
        return super().reopened(reason, **changes | {"candidates": offers})

    def declining(self) -> str:
        return "" if self.status == "unmatched" else "Remove the step"

    @property
    def is_step(self) -> bool:
        return True

    @property
    def is_repeated(self) -> bool:
        return True

    @property
    def joins_cells(self) -> bool:
        return self.status == "accepted"

    def carry_into(self, draft: Draft, last: LastDelivery, offered: object) -> None:
        words = Answer(column=self.column, value=self.value or "")
        if self.status == "unmatched" or any(d.is_meant_by(words) for d in draft.state.find(type(self))):
            return
        now = draft.question(
            type(self), self.dataset, **self.model_dump(include={"column", "value", "attribute", "step"})
        )
        now = now.with_context(position=self.context.position)
        if self.id in last.precedents:
            last.repeat(draft, self, now)
        else:
            reason = "The last delivery had this step. It was withdrawn since, or awaits a second reviewer."
            draft.put(now.reopened(reason).with_context(changed=True), RULE_PLANNER, grounds=[self.id])

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state, removes = draft.state, answer.word in cls.removing
        old = next((decision for decision in state.find(cls) if decision.is_meant_by(answer)), None)
        if removes and not old:
            raise InputError(
                f"There is no such {cls.name} to remove. A new one needs a target, such as `{cls.form['target'][1]}`."
            )
        if answer.dataset.strip() and not old and len(state.datasets) > 1:
            raise InputError(f"A {cls.name} holds for the whole output. Leave `dataset` empty.")
        step = None if removes else cls._checked(state, answer)
        fields = {
            "step": step and step.model_dump(mode="json"),
            "attribute": next(iter(step.fills()), None) if step else None,
        }
        if old and old.by == "user" and old.step == fields["step"]:
            return []
        draft.corrected += [old] if old and old.by == "user" and old.target and not draft.is_pending(old) else []
        new = old or draft.question(cls, next(iter(state.datasets)), column="").with_context(
            position=state.next_position()
        )
        new = new.restated(column=answer.column.strip(), value=answer.value.strip(), **fields)
        draft.put(
            answered(new, step.action if step else None, answer),
            draft.work.caller.person,
            replaces=[old] if old else [],
        )
        return []

    @classmethod
    def require_order(cls, state: RunState) -> None:
        """Refuses a step that reads what only a later one fills: it would find nothing."""
        steps = sorted(state.find(cls, status="accepted"), key=lambda d: d.context.position or 0)
        later = {step.attribute for step in steps} - {mapping.attribute for mapping in state.mappings()}
        for step in steps:
            later.discard(step.attribute)
            words = Answer(column=step.column, value=step.value or "", target=step.target or "")
            for read in (c.column for c in columns_in(step.parse(state.standard, words)[1]) if c.column in later):
                raise InputError(f"That would run {step.subject()} before the step that fills {read}, which it reads.")

    @classmethod
    def _checked(cls, state: RunState, answer: Answer) -> Formula | Select:
        step, expression = cls.parse(state.standard, answer)
        filled = {d.attribute for d in (*state.mappings(), *state.find(HarmonizedStep, status="accepted"))}
        for column in (column for column in columns_in(expression) if column.column not in filled):
            raise InputError(f"No column or earlier formula fills {column.column}, which this {cls.name} reads.")
        return step


def in_its_words(node: Expression, standard: Standard) -> Expression:
    """With each text that is compared with a category spelled as the standard does, or refused."""
    if not isinstance(node, Call):
        return node
    parts = [in_its_words(part, standard) for part in node.arguments]
    compared = [standard.by_name[part.column] for part in parts if isinstance(part, Column)]
    for attribute in compared[:1] if node.function in ("one_of", "equal", "not_equal") else ():
        if attribute.many and any(isinstance(part, Text) and part.text for part in parts):
            raise InputError(f'{attribute.name} is a list. Look into it with contains({attribute.name}, "...").')
        if attribute.type == "category":
            parts = [Text(text=value_target(p.text, attribute) or "") if isinstance(p, Text) else p for p in parts]
    return node.model_copy(update={"arguments": tuple(parts)})
