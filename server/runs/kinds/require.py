"""A project's own check: a condition on the output, which holds for the project's later runs too."""

from collections.abc import Sequence
from typing import Literal

from harmolog.primitives.checks.gather import own_check
from harmolog.primitives.engine.builder import SpecPart
from harmolog.primitives.engine.names import listed_names
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.errors import InputError
from harmolog.server.runs.answers import Answer, answered
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text


class RequireDecision(RunDecision):
    """`value` is the condition, `target` the check's name, and `step` the check, which a removal keeps."""

    kind: Literal["require"]

    label = "Project's check"
    asks = "Go on requiring {value}?"
    reported = "Require {value}, as {target}"
    quotes_cells = True
    about_rows = True
    empties_cells = False

    @property
    def check_name(self) -> str:
        return str((self.step or {}).get("name", ""))

    def subject(self) -> str:
        return f"the project's check on {self.column}"

    def declining(self) -> str:
        return "" if self.status == "unmatched" else "Remove the check"

    def spec_part(self, state: RunState) -> SpecPart | None:
        return Check.model_validate(self.step) if self.status == "accepted" and self.step else None

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        """Adds a check, or changes the one of that name. With no target, removes the one that `value` names or is."""
        state, name, condition = draft.state, answer.target.strip(), answer.value.strip()
        if answer.word in ("", "remove"):
            olds = [d for d in state.find(cls) if same_text(d.check_name, condition) or d.value == condition]
            if not olds:
                raise InputError(f"The run has no check {condition!r} to remove. A new one needs a name as its target.")
            for old in (old for old in olds if old.status != "unmatched"):
                draft.put(answered(old, None, answer), draft.work.caller.person, replaces=[old])
            return []
        check = own_check(name, listed_names(answer.column), condition, state.standard)
        olds, step = [d for d in state.find(cls) if same_text(d.check_name, name)], check.model_dump(mode="json")
        if not any(old.status == "accepted" and old.step == step for old in olds):
            place = {"column": " | ".join(check.attributes), "attribute": check.attributes[0]}
            new = draft.question(cls, next(iter(state.datasets)), value=condition, step=step, **place)
            draft.put(answered(new, name, answer), draft.work.caller.person, replaces=olds)
        return []
