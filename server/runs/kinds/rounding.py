"""What becomes of a column's numbers that have more decimals than their attribute takes."""

from collections.abc import Collection
from typing import Literal, cast

from harmolog.primitives.engine.builder import RoundingChoice, SpecPart
from harmolog.primitives.engine.conversion import Rounding
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.numbers.rounding import WAYS, fractional
from harmolog.primitives.matching.results import Match
from harmolog.server.door.call import Call
from harmolog.server.runs.answers import Answer, give, mappings_meant
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.detail import MappingDetail
from harmolog.server.runs.kinds.unit import UnitDecision
from harmolog.server.runs.state import RunState
from harmolog.server.runs.verdicts import decide, verdict


class RoundingDecision(MappingDetail):
    kind: Literal["rounding"]

    label = "Rounding"
    stays_in_attribute = True
    asks = "How are the numbers of {column} to be rounded?"

    def subject(self) -> str:
        return f"the rounding of {self.column}"

    def choice(self) -> str:
        return f"{self.subject()} is {self.shown_target}"

    def spec_part(self, state: RunState) -> SpecPart:
        return RoundingChoice(self.mapped, cast("Rounding | None", self.target))

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> tuple[()]:
        if answer.word not in WAYS:
            raise InputError(f"Rounding is `down` (the fraction is dropped) or `nearest`, not {answer.target!r}.")
        state, mappings = draft.state, mappings_meant(draft, answer)
        limited = [
            m for m in mappings if (a := m.attribute_in(state.standard)).type == "integer" or a.decimals is not None
        ]
        if mappings and not limited:
            raise InputError(f"Column {answer.column} feeds {mappings[0].attribute}, which needs no rounding.")
        for mapping in limited:
            give(draft, cls.of(state, mapping) or cls.unasked(draft, mapping), answer.word, answer)
        return ()


def ask_about_rounding(draft: Draft, mapping: RunDecision, question: Match | None, call: Call) -> None:
    asked = RoundingDecision.of(draft.state, mapping)
    if question and not asked:
        decide(draft, [verdict(draft, RoundingDecision, mapping.place, question)], call, [mapping.id])
    elif asked and asked.status == "open" and not question:
        draft.set_aside(asked)
    elif asked and asked.status == "open" and question and asked.rows != question.rows:
        draft.put(asked.restated(rows=question.rows, reason=question.reason), RULE_PLANNER, replaces=[asked])


def drop_if_answered(draft: Draft, mapping: RunDecision, decided: Collection[str]) -> None:
    """Nothing is left to round once each such number has a decision of its own."""
    state, unit = draft.state, UnitDecision.of(draft.state, mapping)
    if (asked := RoundingDecision.of(state, mapping)) and asked.status == "open":
        undecided = (text for text in state.counts(mapping) if text not in decided)
        attribute, measured_in = mapping.attribute_in(state.standard), unit.target if unit else None
        if not any(fractional(text, attribute, measured_in) for text in undecided):
            draft.set_aside(asked)
