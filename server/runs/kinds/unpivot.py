"""Wide to long: several columns become a row each."""

from typing import Literal

from harmolog.server.runs.answers import Answer
from harmolog.server.runs.kinds.shaping import ShapingDecision


class UnpivotDecision(ShapingDecision):
    kind: Literal["unpivot"]

    label = "Wide to long"
    reported = "Unpivot {column} into {value}, {target}"
    form = {
        "column": ("Columns", "bp_*"),
        "value": ("New name and value columns", "visit | bp"),
        "target": ("Empty cells", "drop empty"),
    }

    @classmethod
    def target_of(cls, answer: Answer) -> str:
        return answer.target.strip() or "keep empty"
