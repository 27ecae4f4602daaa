"""Long to wide, or a list as indicator columns. It runs in `primitives/engine/steps/pivot.py`."""

from collections.abc import Sequence
from typing import Literal

from harmolog.primitives.engine.steps.step import TableStep
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.kinds.group import GroupDecision
from harmolog.server.runs.kinds.shaping import ShapingDecision
from harmolog.server.runs.state import RunState

_KEEP_ROWS = "keep rows"


class PivotDecision(ShapingDecision):
    kind: Literal["pivot"]

    label = "Long to wide"
    reported = "Pivot {value} by {column}, {target}"
    form = {
        "column": ("Column of names", "visit"),
        "value": ("Columns of values", "bp | pulse"),
        "target": ("Keys", "id"),
    }

    @classmethod
    def target_of(cls, answer: Answer) -> str:
        return answer.target.strip() or _KEEP_ROWS

    @classmethod
    def implied(cls, state: RunState, steps: Sequence[TableStep], answer: Answer) -> Sequence[Answer]:
        """Keys as the target amount to a group, unless there is one on them."""
        if answer.word in ("", _KEEP_ROWS):
            return []
        rules = "" if answer.value.strip() else f"any([{steps[0].reads()[0].column}_*])"
        words = {"kind": GroupDecision.name, "column": answer.target, "value": rules, "target": ""}
        groups = [answer.model_copy(update=words | {"dataset": step.dataset}) for step in steps]
        olds = [GroupDecision.earlier(state, group.dataset, group) for group in groups]
        return [group for group, old in zip(groups, olds, strict=True) if not old or old.status != "accepted"]
