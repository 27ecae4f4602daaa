"""What was written under "Other, specify", in the place of `Other`. It runs in `primitives/engine/steps/fold.py`."""

from collections.abc import Iterator
from typing import Literal

from harmolog.primitives.engine.steps.fold import AS_WRITTEN
from harmolog.primitives.matching.shapes import says_other, specifies
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.kinds.proposing import Proposal, ProposedStep, columns_in_use
from harmolog.server.runs.state import RunState


class FoldDecision(ProposedStep):
    kind: Literal["fold"]

    label = "Other, specify"
    asks = "Put the text of {value} in the place of Other in {column}?"
    reported = "Fold {value} into {column}"
    form = {
        "column": ("Column", "site"),
        "value": ("Column of texts", "site_other"),
        "target": ("Code of Other", "other"),
    }
    does = "Match the texts as values of the column."

    @classmethod
    def target_of(cls, answer: Answer) -> str:
        return answer.target.strip() or AS_WRITTEN

    @classmethod
    def proposals(cls, state: RunState, dataset: str) -> Iterator[Proposal]:
        """Only where something is gained: some of the texts are permissible values."""
        used = columns_in_use(state, dataset)
        for mapping in (mapping for mapping in state.mappings() if mapping.dataset == dataset):
            attribute, columns = mapping.attribute_in(state.standard), state.columns(dataset)
            if attribute.type != "category" or not says_other(state.profile(dataset, mapping.column)):
                continue
            for column in (column for column in columns if column not in used):
                if specifies(
                    state.profile(dataset, column), mapping.column, attribute, lambda: state.prepared().tables[dataset]
                ):
                    why = (
                        f"{column} is filled where {mapping.column} says Other, partly with values of {attribute.name}."
                    )
                    yield Proposal(mapping.column, column, AS_WRITTEN, why)
                    break
