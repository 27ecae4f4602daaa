"""Keeping or dropping the rows that meet a condition. It runs in `primitives/engine/steps/filter.py`."""

from collections.abc import Sequence
from typing import Literal

from harmolog.primitives.engine.steps.step import TableStep
from harmolog.primitives.errors import InputError
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.kinds.shaping import REMOVE, ShapingDecision
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text


class FilterDecision(ShapingDecision):
    kind: Literal["filter"]

    label = "Filter"
    reported = "Filter on {column}: {target} {value}"
    form = {"column": ("Column", "Age"), "value": ("Condition", ">= 18"), "target": ("Keep or drop", "keep")}
    removing = (REMOVE, "")
    # A new code may be one more way to say `withdrawn`.
    of_codes = frozenset({"codes", "closed"})
    quotes_cells = True

    def is_meant_by(self, state: RunState, answer: Answer) -> bool:
        return same_text(self.column, answer.column) and same_text(self.value or "", answer.value)

    @classmethod
    def implied(cls, state: RunState, steps: Sequence[TableStep], answer: Answer) -> Sequence[Answer]:
        if not any(table.num_rows for table in state.prepared().tables.values()):
            raise InputError(
                "The filter leaves no row. Values are compared exactly as they were read; put | between several, and "
                "write a range as 18..65."
            )
        return []
