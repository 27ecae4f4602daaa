"""The unit that a column's numbers are in, or the order of day and month in its dates."""

from collections.abc import Sequence
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.engine.builder import SpecPart, UnitChoice
from harmolog.primitives.engine.days import plain_dates
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.numbers.odd_values import FAR_FUTURE
from harmolog.primitives.matching.numbers.quantities import source_unit
from harmolog.primitives.matching.numbers.units import infer_unit
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import from_numpy, text_scalar, to_numpy
from harmolog.primitives.tables.counts import commonest, counts_of, summed
from harmolog.primitives.tables.parts import codes_of, parts_of, spelled_out
from harmolog.primitives.units.dates import canonical_order
from harmolog.primitives.units.units import convertible
from harmolog.server.runs.answers import Answer, give, mappings_meant
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.detail import MappingDetail
from harmolog.server.runs.kinds.subject import context_of
from harmolog.server.runs.state import RunState
from harmolog.server.runs.verdicts import call_on, decide, verdict

_IMPOSSIBLE = 0.1
"""The most that `infer_unit` scores a unit which the values rule out."""


class UnitDecision(MappingDetail):
    kind: Literal["unit"]

    label = "Unit"
    stays_in_attribute = True
    asks = "In what unit is {column}?"
    # A unit from another dataset is weak evidence.
    suggested_score = 0.3

    def subject(self) -> str:
        return f"the unit of {self.column}"

    def choice(self) -> str:
        return f"{self.subject()} is {self.shown_target}"

    def question(self, attribute: Attribute | None) -> str:
        return "In what order are the dates of {column}?" if attribute and attribute.type == "date" else self.asks

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state, mappings = draft.state, mappings_meant(draft, answer)
        # A column may feed one attribute that has a unit and another that has none.
        for mapping in [m for m in mappings if _is_measured(m.attribute_in(state.standard))] or mappings:
            target = _target(answer.target, mapping.attribute_in(state.standard))
            decide_unit(draft, mapping)
            give(draft, cls.of(state, mapping) or cls.unasked(draft, mapping), target, answer)
        return []

    def spec_part(self, state: RunState) -> SpecPart:
        return UnitChoice(self.mapped, self.target, self.status == "open")

    def assumes(self, state: RunState) -> set[str]:
        return set() if self.attribute_in(state.standard).type == "date" else {"scale"}

    def objection(self, state: RunState, past: Decision) -> str:
        now, then = self.context.rule_target, past.context.rule_target
        if now and now not in (then, past.target):
            return f"The values now look like {now}."
        if past.context.dataset_id == self.context.dataset_id:
            return ""
        # Inferred again, because memory has lifted the candidates of a stored question.
        profile, table = state.profile(self.dataset, self.column), state.prepared().tables[self.dataset]
        match = infer_unit(profile, profile.counts, self.attribute_in(state.standard), table)
        best = {candidate.target: candidate.score for candidate in match.candidates} if match else {}
        before = {candidate.target: candidate.score for candidate in past.candidates}
        unit = past.target or ""
        ruled_out = best.get(unit, 1) <= _IMPOSSIBLE < before.get(unit, 0)
        if ruled_out and match and not any(best.values()):
            return f"Now {match.reason}."
        return f"The values can no longer be in {unit}." if ruled_out else ""


def decide_unit(draft: Draft, mapping: RunDecision) -> None:
    state, attribute = draft.state, mapping.attribute_in(draft.state.standard)
    if UnitDecision.of(state, mapping) or not _is_measured(attribute):
        return
    with call_on(draft, "infer_unit", mapping) as call:
        profile, table = state.profile(mapping.dataset, mapping.column), state.prepared().tables[mapping.dataset]
        match = infer_unit(
            profile, doubtful_counts(state, mapping), attribute, table, context=context_of(state, mapping.dataset)
        )
        call.result = {"match": match and match.model_dump(mode="json")}
    if match:
        decide(draft, [verdict(draft, UnitDecision, mapping.place, match)], call, [mapping.id])


def doubtful_counts(state: RunState, mapping: RunDecision) -> dict[str, int]:
    """Of dates, which may be millions, only those that are not plain, or so far off that they may stand for none."""
    if not mapping.attribute_in(state.standard).is_iso_date:
        return state.counts(mapping)

    def doubtful(part: pa.Table) -> pa.Table:
        codes, texts = codes_of(part[0], distinct=False)
        odd = ~plain_dates(texts) | to_numpy(pc.less(texts, text_scalar("1901")))
        odd |= to_numpy(pc.greater(texts, text_scalar(FAR_FUTURE)))
        return counts_of(spelled_out(part.filter(from_numpy(odd[codes]))), mapping.column)

    parts = parts_of(state.prepared().tables[mapping.dataset], [mapping.column])
    return state.once(("odd dates", mapping.dataset, mapping.column), lambda: commonest(summed(map(doubtful, parts))))


def _is_measured(attribute: Attribute) -> bool:
    return bool(attribute.unit) or attribute.type == "date"


def _target(typed: str, attribute: Attribute) -> str:
    if not typed.strip():
        raise InputError(
            "A unit answer needs the source's unit as its target. To leave the column out, answer the column."
        )
    if attribute.type == "date":
        return canonical_order(typed)
    if attribute.unit is None:
        raise InputError(f"{attribute.name} has no unit to convert to. To rescale a column, use a transform.")
    unit = source_unit(typed, attribute)
    if not convertible(unit, attribute.unit):
        raise InputError(f"{attribute.name} is in {attribute.unit}, which {unit} cannot be converted to.")
    return unit
