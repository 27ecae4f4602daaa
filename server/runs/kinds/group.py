"""One row for each key of a source table. It runs in `primitives/engine/steps/group.py`."""

from typing import Literal

from harmolog.primitives.engine.steps.group import IN_FILE_ORDER
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.kinds.shaping import ShapingDecision


class GroupDecision(ShapingDecision):
    kind: Literal["group"]

    label = "Group"
    reported = "One row for each {column}: {value}, {target}"
    form = {
        "column": ("Keys", "id"),
        "value": ("Rules", "last(weight) | visits = count()"),
        "target": ("Order", "by date"),
    }
    of_codes = frozenset()

    @classmethod
    def target_of(cls, answer: Answer) -> str:
        return answer.target.strip() or IN_FILE_ORDER
