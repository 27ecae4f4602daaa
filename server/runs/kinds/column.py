"""The attribute that a column feeds."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import islice
from typing import Any, Literal, Self

from harmolog.lineage.decisions.decision import ANY_COLUMN, Candidate, Decision
from harmolog.lineage.memory.precedents import past_decisions
from harmolog.primitives.engine.builder import SpecPart, Unmapped
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.assumptions import depends_on_disease
from harmolog.primitives.matching.columns.accept import stated_fit
from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.columns.objections import FREE_TEXT, copies_free_text
from harmolog.primitives.matching.context import against_attribute, subject_of
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.primitives.matching.numbers.spread import other_scale
from harmolog.primitives.matching.results import MAX_CANDIDATES, Hint
from harmolog.primitives.matching.search import find_attributes
from harmolog.primitives.matching.values.fit import column_fits, value_fit
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.profile import ColumnProfile
from harmolog.server.privacy.refusals import OpenRefusal
from harmolog.server.runs.answers import LEAVE_OUT, Answer, answered, columns_meant, datasets_meant
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.detail import MappingDetail
from harmolog.server.runs.kinds.subject import ask_about_subject, context_of, waiting_columns
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.recall import hints
from harmolog.server.runs.reuse import recollect, stale_objection
from harmolog.server.runs.state import RunState
from harmolog.server.runs.synonyms import attribute_synonyms
from harmolog.server.runs.verdicts import decide, keep_matches, verdict
from harmolog.server.sources.spelling import meant

MAX_MATCHED_VALUES = 20_000
_SAMPLED_VALUES = 30
_MOST = 0.5
_LIKELY = 0.7
_RANK = {"user": 2, "precedent": 1}


class ColumnDecision(RunDecision):
    kind: Literal["column"]

    label = "Column"
    stays_in_attribute = True
    asks = "Which attribute is {column}?"
    maps = True

    @property
    def topic(self) -> tuple[str | None, ...]:
        return self.kind, self.column

    def subject(self) -> str:
        return f"column {self.column}"

    def choice(self) -> str:
        return f"{self.subject()} feeds {self.attribute}"

    def declining(self) -> str:
        return "Leave out"

    def settled(self, target: str | None, **changes: Any) -> Self:
        return super().settled(target, attribute=target or None, **changes)

    def reopened(self, reason: str, **changes: Any) -> Self:
        return super().reopened(reason, attribute=None, **changes)

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        columns = set(draft.state.all_columns())
        for decision in draft.state.find(cls):
            if (decision.dataset, decision.column) not in columns:
                draft.set_aside(decision)
        # An answer outranks a precedent, and both outrank a rule or a model.
        for (_, attribute), mappings in draft.state.contested().items():
            best = max(mappings, key=lambda mapping: _RANK.get(mapping.by or "", 0))
            for mapping in mappings:
                if mapping.by not in _RANK and best.by in _RANK:
                    draft.reopen(mapping, f"It fits {attribute}, which a person gave to column {best.column}.")

    @classmethod
    def answer_all(cls, draft: Draft, answers: Sequence[Answer]) -> None:
        """The answers on one column, together, replace all that was decided about it."""
        given: dict[tuple[str, str], dict[str | None, Answer]] = defaultdict(dict)
        for answer in sorted(answers, key=lambda answer: answer.column.strip() == ANY_COLUMN):
            with answer.blamed_unless_moot(draft):
                for place in _places(draft, answer, given):
                    _collect(draft.state, place, answer, given[place])
        for dataset in draft.state.datasets:
            settled = {column: list(filter(None, targets)) for (d, column), targets in given.items() if d == dataset}
            decide_columns(draft, dataset, settled)
        for (dataset, column), targets in given.items():
            olds = draft.state.find(cls, dataset=dataset, column=column)
            if any(old.by != "user" for old in olds) or {old.target for old in olds} != set(targets):
                kept = {old.target: old for old in olds if old.by == "user" and old.target in targets}
                draft.corrected += [old for old in olds if old.by == "user" and old.target not in kept]
                decisions = [answered(olds[0], t, answer) for t, answer in targets.items() if t not in kept]
                draft.put_all(decisions, draft.work.caller.person, replaces=olds, again=list(kept.values()))

    def spec_part(self, state: RunState) -> SpecPart:
        return self.mapped if self.attribute else Unmapped(self.dataset, self.column, self.status == "open")

    def search(self, standard: Standard, words: str, limit: int) -> list[str]:
        return [attribute.name for attribute in find_attributes(standard, words, limit)]

    @property
    def needs_same_dataset(self) -> bool:
        return not self.target and bool(self.context.rule_target)

    def assumes(self, state: RunState) -> set[str]:
        has_values = state.profile(self.dataset, self.column).has_values
        if not self.target:
            return set() if self.by == "rule" else {"description"} if has_values else {"description", "filled"}
        attribute = self.attribute_in(state.standard)
        # Where there is a unit, that is what rests on the scale.
        scaled = attribute.type in ("integer", "number") and not attribute.unit
        facts = {"description": True, "filled": has_values, "scale": scaled, "organs": depends_on_disease(attribute)}
        return {fact for fact, assumed in facts.items() if assumed}

    def carries_over(self, past: Decision) -> bool:
        """A column that fits an attribute is left out for a reason of its own dataset, and a helper for none."""
        fits = self.context.rule_target or past.context.rule_target
        return bool(past.target) or (
            past.context.computed == self.context.computed and (self.continues(past) or not fits)
        )

    def disregards(self, past: Decision) -> bool:
        """A column's own answers, and those of its namesakes in the same file, say nothing new about it."""
        if past.context.dataset_id != self.context.dataset_id:
            return False
        return past.column != self.column or (past.run == self.run and past.standing == "current")

    def answer_of(self, past: Decision) -> Hashable:
        """The attributes that one column was given belong together. In a library they share a position."""
        return *((past.run, past.dataset) if past.run else (past.context.position,)), past.column, past.time

    def permits(self, standard: Standard, past: Decision) -> bool:
        return not past.target or past.attribute in standard.by_name

    def objection(self, state: RunState, past: Decision) -> str:
        if not past.target:
            return self._worth_keeping(state, past)
        if past.run == self.run:
            return ""
        whose = subject_of(state.profile(self.dataset, self.column), context_of(state, self.dataset))
        if whose and not self.continues(past):
            return f"A column of this name fed {past.target} before, but here it is about the {whose}."
        return stale_objection(state, self, past) or self._misfit(state, past, state.standard.attribute(past.target))

    def _worth_keeping(self, state: RunState, past: Decision) -> str:
        if not self.candidates or self.status == "unmatched" or self.candidates[0].target == LEAVE_OUT:
            return ""
        best, profile = self.candidates[0], state.profile(self.dataset, self.column)
        then = next((each for each in past.candidates if each.target == best.target), None)
        if self.continues(past) and then and (stated_fit(then.reason) >= _MOST or then.score >= best.score):
            return ""
        (fit,) = value_fit(profile, [attribute := state.standard.attribute(best.target)])
        # Yes and no fit any attribute that takes them.
        by_values = fit.sure >= _MOST * fit.total > 0 and not all(map(depends_on_column, profile.counts))
        fits = by_values or (best.score >= _LIKELY and not attribute.values and not self.continues(past))
        return f"A column of this name was left out before, but this one fits {best.target}." if fits else ""

    def _misfit(self, state: RunState, past: Decision, attribute: Attribute) -> str:
        profile = state.profile(self.dataset, self.column)
        if self.continues(past) and past.context.column_kind == profile.kind:
            return ""
        if copies_free_text(profile, attribute) and past.context.column_kind != profile.kind:
            return f"A column of this name fed {attribute.name} before, but here {FREE_TEXT}."
        against = None if self.continues(past) else against_attribute(profile, attribute, state.context(self.dataset))
        if against := against or other_scale(profile, attribute):
            return f"A column of this name fed {attribute.name} before, but {against}."
        if column_fits(profile, attribute) or self._fits_as_answered(state, profile, attribute):
            return ""
        return f"A column of this name fed {attribute.name} before, but these values do not fit it."

    def _fits_as_answered(self, state: RunState, profile: ColumnProfile, attribute: Attribute) -> bool:
        """A value that a person mapped to the attribute fits it, and one that a person left out does not count."""
        place = vars(self) | {"kind": ValueDecision.name, "attribute": attribute.name}
        asked = [ValueDecision(**place | {"id": v, "value": v}) for v in islice(profile.counts, _SAMPLED_VALUES)]
        past = past_decisions(state.connection, state.run.project_id, asked)
        found = {question.id: recollect(question, past.get(question.id, [])).precedents for question in asked}
        targets = [precedents[0].target for precedents in found.values() if precedents]
        rest = profile.model_copy(update={"counts": {v: profile.counts[v] for v in found if not found[v]}})
        return any(targets) and (sum(map(bool, targets)) >= len(rest.counts) or column_fits(rest, attribute))

    def claim(self, state: RunState, target: str) -> Hashable:
        return state.stack(self.dataset), target

    def closed_to_models(self, state: RunState) -> str:
        return ""

    def target_meant(self, state: RunState, typed: str) -> str | None:
        if typed.strip() == LEAVE_OUT:
            return None
        attribute = state.standard.attribute(typed.strip())
        _require_matchable(state.profile(self.dataset, self.column), attribute)
        return attribute.name

    def needs_a_person(self, state: RunState, target: str) -> str:
        attribute = state.standard.attribute(target)
        if attribute.deprecated or attribute.system:
            return "Only a person may choose that attribute."
        if copies_free_text(state.profile(self.dataset, self.column), attribute):
            return "Only a person lets free text into an output."
        if self.attribute and any(detail.by == "user" for detail in MappingDetail.under(state, self)):
            return "A person has answered on this column's values."
        wanted = self.claim(state, target)
        others = [m for m in state.mappings() if m.id != self.id and m.claim(state, m.target or "") == wanted]
        return f"Column {others[0].column} already fills it." if others else ""


def undecided_columns(state: RunState, dataset: str) -> list[str]:
    decided = {decision.column for decision in state.find(ColumnDecision, dataset=dataset)}
    decided.update(waiting_columns(state, dataset))
    return [column for column in state.columns(dataset) if column not in decided]


def column_hints(state: RunState) -> list[Hint]:
    return hints(state, (column for _, column in state.all_columns()))


def decide_columns(draft: Draft, dataset: str, given: Mapping[str, Sequence[str]], method: str | None = None) -> None:
    """Decides or asks about each column that has no decision. `given` are those that a person is about to settle."""
    state = draft.state
    if undecided_columns(state, dataset):
        ask_about_subject(draft, dataset)
    undecided = {*undecided_columns(state, dataset), *(given.keys() & waiting_columns(state, dataset))}
    if not undecided:
        return
    draft.work.caller.progress(f"Matching {len(undecided)} columns of {dataset}")
    profiles = [state.profile(dataset, column) for column in state.columns(dataset)]
    settled = _settled(state, dataset) | dict(given)
    method, lifts = method or state.run.method, column_hints(state)
    synonyms, sources = attribute_synonyms(state)
    parameters = {"dataset": dataset, "method": method, "settled": settled, "hints": len(lifts), **sources.parameters}
    used = [state.datasets[dataset].id, state.target.id, *sources.used]
    with draft.work.call("match_schema", parameters, used=used, about=state.sources_of(dataset)) as call:
        context = context_of(state, dataset)
        matches = match_columns(
            profiles, state.standard, method=method, settled=settled, hints=lifts, synonyms=synonyms, context=context
        )
        keep_matches(call, matches)
        draft.done(call, state.basis("columns", dataset))
    fresh = [match for match in matches.matches if match.source in undecided]
    verdicts = [verdict(draft, ColumnDecision, (dataset, match.source, None), match) for match in fresh]
    decide(draft, [_safe_answer_first(state, each) for each in verdicts], call)


def _safe_answer_first(state: RunState, question: ColumnDecision) -> ColumnDecision:
    best = state.standard.attribute(question.candidates[0].target) if question.candidates else None
    if question.status != "open" or not best or not copies_free_text(state.profile(*question.place[:2]), best):
        return question
    safe = Candidate(target=LEAVE_OUT, score=1, reason="Keep the free text out of the output.")
    return question.model_copy(update={"candidates": (safe, *question.candidates[: MAX_CANDIDATES - 1])})


def _settled(state: RunState, dataset: str) -> dict[str, Sequence[str]]:
    settled: dict[str, list[str]] = {}
    for decision in state.find(ColumnDecision, dataset=dataset):
        if decision.status != "open" and decision.column in state.columns(dataset):
            settled.setdefault(decision.column, []).extend(filter(None, [decision.target]))
    return dict(settled)


def _places(draft: Draft, answer: Answer, named: Collection[tuple[str, str]]) -> list[tuple[str, str]]:
    """For a file of answers that serves many exports: `NAME?` is a column that may be absent, and `*` all others."""
    state, column = draft.state, answer.column.strip()
    if not column.endswith((ANY_COLUMN, "?")) or meant(column, [name for _, name in state.all_columns()]):
        return columns_meant(draft, answer)
    if column.endswith("?"):
        datasets = meant(answer.dataset, state.datasets) if answer.dataset.strip() else state.datasets
        return [(dataset, name) for dataset in datasets for name in meant(column[:-1], state.columns(dataset))]
    if column != ANY_COLUMN or answer.target.strip() not in ("", LEAVE_OUT):
        return columns_meant(draft, answer)
    said = {*named, *((d.dataset, d.column) for d in state.find(ColumnDecision, by="user"))}
    return [place for place in state.all_columns() if place[0] in datasets_meant(state, answer) and place not in said]


def _collect(state: RunState, place: tuple[str, str], answer: Answer, targets: dict[str | None, Answer]) -> None:
    attribute = (
        state.standard.attribute(answer.target.strip()) if answer.target.strip() not in ("", LEAVE_OUT) else None
    )
    if attribute and attribute.name not in state.standard.by_name:
        raise InputError(f"No column can fill {attribute.name}. Give it in a row: default,{attribute.name},,VALUE")
    if attribute and (main := state.standard.companions.get(attribute.name)):
        raise InputError(f"{attribute.name} is filled from the column that feeds {main}. Give that as the target.")
    if attribute:
        _require_matchable(state.profile(*place), attribute)
    targets.setdefault(attribute.name if attribute else None, answer)
    if None in targets and len(targets) > 1:
        raise InputError(f"Column {place[1]} is both left out and given an attribute. Remove one of the two answers.")


def _require_matchable(profile: ColumnProfile, attribute: Attribute) -> None:
    """Refuses a mapping in which each of very many values would be a decision of its own."""
    converts = attribute.type != "category" and profile.kind in ("number", "date", "identifier")
    if attribute.type != "text" and not converts and profile.distinct > MAX_MATCHED_VALUES:
        raise OpenRefusal(
            f"Column {profile.name} has {profile.distinct:,} distinct values, and at most {MAX_MATCHED_VALUES:,} can "
            f"be matched to {attribute.name}. Reduce them with a transform, or choose another attribute."
        )
