"""What a person lets leave the project: whether a column holds categories, and whether one of its values is one."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Literal

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.privacy.disclosure import Disclosure
from harmolog.server.privacy.discretion import Discretion, Source
from harmolog.server.runs.answers import Answer, columns_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import LastDelivery
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import meant


class CategoricalDecision(RunDecision):
    """With a `value`, a yes clears that value, and a no holds it back."""

    kind: Literal["categorical"]

    label = "Categorical"
    quotes_cells = True

    @property
    def topic(self) -> tuple[str | None, ...]:
        return self.kind, self.column, self.value

    def subject(self) -> str:
        if self.value is None:
            return f"whether {self.column} is categorical"
        return f"whether {self.value!r} in {self.column} may leave the project"

    def choice(self) -> str:
        if self.value is None:
            return f"column {self.column} is {'' if self.target == 'yes' else 'not '}categorical"
        return f"{self.value!r} in {self.column} may {'' if self.target == 'yes' else 'not '}leave the project"

    @property
    def needs_same_dataset(self) -> bool:
        return False

    def carry_into(self, draft: Draft, last: LastDelivery, offered: object) -> None:
        """Not a yes for a whole column: the next delivery may hold text that nobody has seen."""
        if (self.target == "no" or self.value is not None) and self.id in last.precedents:
            last.repeat(draft, self, draft.question(type(self), self.dataset, column=self.column, value=self.value))

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        if answer.word not in ("yes", "no"):
            raise InputError(f"Whether a column is categorical takes `yes` or `no`, not {answer.target!r}.")
        columns = columns_meant(draft, answer)
        asked = [draft.question(cls, dataset, column=column) for dataset, column in columns]
        if answer.value and asked:
            counts = {question.id: draft.state.counts(question) for question in asked}
            asked = [
                question.restated(value=value, rows=counts[question.id][value])
                for question in asked
                for value in meant(answer.value, counts[question.id])
            ]
            if not asked:
                known = [value for values in counts.values() for value in values]
                raise UnknownName("value", answer.value, known, place=f"column {answer.column}")
        for question in asked:
            olds = draft.state.find(cls, dataset=question.dataset, column=question.column, value=question.value)
            give(draft, olds[0] if olds else question, answer.word, answer)
        return []


def disclosure(state: RunState, dataset: str | None, column: str | None) -> Disclosure:
    return discretion(state).column(dataset, column)


def discretion(state: RunState) -> Discretion:
    """What may leave of a run's datasets, as its decisions stand now."""
    said, mappings = state.find(CategoricalDecision, status="accepted"), state.mappings()
    basis = state.basis([decision.id for decision in (*said, *mappings)], state.is_profiled())
    if basis not in state.discretions:
        kept = [name for name, dataset in state.datasets.items() if not dataset.erased]
        sources = {name: _source(state, name, said, mappings) for name in kept}
        state.discretions = {basis: Discretion(sources, state.standard)}
    return state.discretions[basis]


def _source(state: RunState, dataset: str, said: Sequence[RunDecision], mappings: Sequence[RunDecision]) -> Source:
    fed: dict[str, list[Attribute]] = defaultdict(list)
    words: dict[str, dict[str | None, bool]] = defaultdict(dict)
    for mapping in (mapping for mapping in mappings if mapping.dataset == dataset):
        fed[mapping.column].append(mapping.attribute_in(state.standard))
    for decision in (decision for decision in said if decision.dataset == dataset and not decision.erased):
        words[decision.column][decision.value] = decision.target == "yes"
    # The profile of joined tables is erased with any of them.
    whole = not any(each.erased for each in state.datasets.values())
    joined = (name for step in state.table_steps() for pair in step.equates() for name in pair)
    return Source(
        table=partial(state.table, dataset),
        profiles={column: state.profile(dataset, column) for column in state.columns(dataset) if whole},
        shaped=lambda: state.prepared().tables[dataset],
        fed=fed,
        keys={name.column for name in joined if name.dataset == dataset},
        said=words,
    )
