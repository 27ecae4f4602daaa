"""Which column goes first, where several fill one attribute."""

from collections.abc import Sequence
from typing import Literal

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.builder import SpecPart
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.steps.coalesce import Coalesce
from harmolog.primitives.errors import InputError
from harmolog.server.runs.answers import Answer, datasets_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.state import RunState


class CoalesceDecision(RunDecision):
    kind: Literal["coalesce"]

    label = "Order of columns"
    asks = "Which column fills {attribute}?"

    def subject(self) -> str:
        return f"the columns that fill {self.attribute}"

    def spec_part(self, state: RunState) -> SpecPart:
        mappings = state.contested()[self.dataset, self.column]
        chosen = _chosen(self.target, mappings) if self.target else mappings
        return Coalesce(attribute=self.column, columns=tuple(map(_column, chosen)), open=not self.target)

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        contested = draft.state.contested()
        for decision in draft.state.find(cls):
            place = decision.dataset, decision.column
            if place in contested and decision.value == _listed(contested[place], contested[place]):
                del contested[place]
            else:
                draft.set_aside(decision)
        for (stack, attribute), mappings in contested.items():
            question = _question(draft, stack, attribute, mappings)
            if _are_one_key(draft.state, mappings):
                question = question.settled(question.value, by="rule", reason="They are the two sides of a join's key.")
            draft.put(question, RULE_PLANNER, grounds=[mapping.id for mapping in mappings])

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state = draft.state
        attribute = state.standard.attribute((answer.attribute or answer.column).strip()).name
        stacks = {state.stack(dataset) for dataset in datasets_meant(state, answer)}
        questions = [d for d in state.find(cls, attribute=attribute) if d.dataset in stacks]
        if not questions:
            raise InputError(f"No two columns fill {attribute}. Give each of them that attribute, then list them here.")
        for old in questions:
            mappings = state.contested()[old.dataset, attribute]
            if not (chosen := _chosen(answer.target, mappings)):
                raise InputError(f"The target must list, with | between, some of: {old.value}. Got {answer.target!r}.")
            give(draft, old, _listed(chosen, mappings), answer)
        return []


def _question(draft: Draft, stack: str, attribute: str, mappings: Sequence[RunDecision]) -> CoalesceDecision:
    alone = [Candidate(target=_name(m, mappings), score=0.4, reason="This column alone.") for m in mappings]
    in_order = Candidate(
        target=_listed(mappings, mappings), score=0.5, reason="The first of these that has a value.", plausible=True
    )
    candidates = (in_order, *alone[:9])
    if draft.state.is_key(attribute):
        # Two columns of identifiers seldom name the same things, and rows in which they disagree could be in no table.
        fit = [max((c.score for c in m.candidates if c.target == attribute), default=0) for m in mappings]
        candidates = (*sorted(alone, key=lambda each: -fit[alone.index(each)])[:9], in_order)
    return draft.question(
        CoalesceDecision,
        stack,
        column=attribute,
        value=in_order.target,
        attribute=attribute,
        candidates=candidates,
        rows=max(mapping.rows for mapping in mappings),
        reason=f"{len(mappings)} columns fill {attribute}. Choose one, or list them in order with | between.",
    )


def _column(mapping: RunDecision) -> ColumnName:
    return ColumnName(dataset=mapping.dataset, column=mapping.column)


def _are_one_key(state: RunState, mappings: Sequence[RunDecision]) -> bool:
    """Whether joins have made these columns equal wherever both have a value."""
    equal, pairs = {_column(mappings[0])}, [set(pair) for step in state.table_steps() for pair in step.equates()]
    for _ in pairs:
        equal = equal.union(*(pair for pair in pairs if pair & equal))
    return equal.issuperset(map(_column, mappings))


def _name(mapping: RunDecision, among: Sequence[RunDecision]) -> str:
    """A column as an answer names it: with its dataset only where that tells two apart."""
    namesakes = [other for other in among if other.column == mapping.column]
    return f"{mapping.dataset}: {mapping.column}" if len(namesakes) > 1 else mapping.column


def _listed(mappings: Sequence[RunDecision], among: Sequence[RunDecision]) -> str:
    return " | ".join(_name(mapping, among) for mapping in mappings)


def _chosen(target: str, mappings: Sequence[RunDecision]) -> list[RunDecision]:
    """The mappings that `a | b` names, in its order; none if it names anything else."""
    chosen, rest = [], target.strip()
    # Longest first, and by prefix, because a column's own name may hold a bar.
    names = sorted(((_name(m, mappings).strip(), m) for m in mappings), key=lambda pair: -len(pair[0]))
    while rest:
        found = next(((n, m) for n, m in names if rest[: len(n)] == n and rest[len(n) :].lstrip()[:1] in "|"), None)
        if found is None or found[1] in chosen:
            return []
        chosen.append(found[1])
        rest = rest[len(found[0]) :].lstrip().removeprefix("|").lstrip()
    return chosen
