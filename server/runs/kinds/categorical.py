"""Whether a column holds categories, whose values a model may then see."""

from collections.abc import Sequence
from typing import Literal

from harmolog.primitives.errors import InputError
from harmolog.server.privacy.disclosure import Disclosure
from harmolog.server.runs.answers import Answer, columns_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import LastDelivery
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import RunState


class CategoricalDecision(RunDecision):
    kind: Literal["categorical"]

    label = "Categorical"

    def subject(self) -> str:
        return f"whether {self.column} is categorical"

    def choice(self) -> str:
        return f"column {self.column} is {'' if self.target == 'yes' else 'not '}categorical"

    @property
    def needs_same_dataset(self) -> bool:
        return False

    def carry_into(self, draft: Draft, last: LastDelivery, offered: object) -> None:
        """Only a no: the next delivery may hold text that nobody has seen."""
        if self.target == "no" and self.id in last.precedents:
            last.repeat(draft, self, draft.question(type(self), self.dataset, column=self.column))

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        if answer.word not in ("yes", "no"):
            raise InputError(f"Whether a column is categorical takes `yes` or `no`, not {answer.target!r}.")
        for dataset, column in columns_meant(draft, answer):
            olds = draft.state.find(cls, dataset=dataset, column=column)
            give(draft, olds[0] if olds else draft.question(cls, dataset, column=column), answer.word, answer)
        return []


def disclosure(state: RunState, dataset: str | None, column: str | None) -> Disclosure:
    """What a model may see of a column: its values if it is categorical, as a person said or else as profiled."""
    if dataset not in state.datasets or column not in state.columns(dataset) or state.datasets[dataset].erased:
        return Disclosure(state.standard, None)
    profile, said = state.profile(dataset, column), state.find(CategoricalDecision, dataset=dataset, column=column)
    return Disclosure(state.standard, profile if (said[0].target == "yes" if said else profile.categorical) else None)
