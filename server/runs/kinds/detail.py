"""What the kinds share that belong to one mapping of a column to an attribute, and end with it."""

from typing import Any, Self

from harmolog.lineage.decisions.decision import ANY_COLUMN
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import RunState


class MappingDetail(RunDecision):
    @classmethod
    def under(cls, state: RunState, mapping: RunDecision) -> list[Self]:
        return state.find(cls, column=mapping.column, dataset=mapping.dataset, attribute=mapping.attribute)

    @classmethod
    def of(cls, state: RunState, mapping: RunDecision) -> Self | None:
        return next(iter(cls.under(state, mapping)), None)

    @classmethod
    def unasked(cls, draft: Draft, mapping: RunDecision, **fields: Any) -> Self:
        """A question for a person's answer to stand in the place of, where the agent asked none."""
        fields = {"column": mapping.column, "attribute": mapping.attribute, "rows": mapping.rows} | fields
        return draft.question(cls, mapping.dataset, **fields)

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        mapped = {mapping.place for mapping in draft.state.mappings()}
        for decision in draft.state.find(cls):
            if decision.column != ANY_COLUMN and decision.place not in mapped:
                draft.set_aside(decision)
