"""Indicator columns as one list. It runs in `primitives/engine/steps/gather.py`."""

from collections.abc import Iterator, Sequence
from typing import Literal

from harmolog.primitives.engine.steps.step import TableStep
from harmolog.primitives.matching.shapes import indicator_sets
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.kinds.proposing import Proposal, ProposedStep, columns_in_use
from harmolog.server.runs.state import RunState


class GatherDecision(ProposedStep):
    kind: Literal["gather"]

    label = "Gather"
    asks = "Gather {column} into one list?"
    reported = "Gather {column} into {value}"
    form = {
        "column": ("Columns", "meds___*"),
        "value": ("New column", "meds"),
        "target": ("Attribute", "comorbidities"),
    }
    does = "List those that are ticked, for this attribute."

    @classmethod
    def target_of(cls, answer: Answer) -> str:
        return answer.target.strip() or answer.value.strip()

    @classmethod
    def implied(cls, state: RunState, steps: Sequence[TableStep], answer: Answer) -> Sequence[Answer]:
        """With no attribute as its target, the list is matched like any column."""
        named = answer.target.strip()
        if not named or (named == answer.value.strip() and named not in state.standard.by_name):
            return []
        place = {"kind": ColumnDecision.name, "value": "", "question": ""}
        return [answer.model_copy(update=place | step.makes()[0].model_dump()) for step in steps]

    @classmethod
    def proposals(cls, state: RunState, dataset: str) -> Iterator[Proposal]:
        used = columns_in_use(state, dataset)
        profiles = [state.profile(dataset, column) for column in state.columns(dataset) if column not in used]
        filled = {m.attribute for m in state.mappings() if state.stack(m.dataset) == state.stack(dataset)}
        for found in indicator_sets(profiles, state.standard, state.columns(dataset)):
            if found.attribute not in filled:
                why = f"These columns say yes or no, each to a value of {found.attribute}."
                yield Proposal(found.columns, found.name, found.attribute, why)
