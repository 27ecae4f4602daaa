"""What one value of a column becomes."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from harmolog.lineage.decisions.decision import ANY_COLUMN, Candidate, Decision
from harmolog.lineage.memory.sameness import fold_header, is_bare_code
from harmolog.primitives.engine.builder import SpecPart, ValueChoice
from harmolog.primitives.engine.conversion import check_cell
from harmolog.primitives.engine.lists import is_split_for, values_in
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.language.meanings import depends_on_column, is_ambiguous, is_missing_word
from harmolog.primitives.matching.numbers.rounding import gather_fractions
from harmolog.primitives.matching.results import Match, Matches
from harmolog.primitives.matching.values.completion import other_organs
from harmolog.primitives.matching.values.match import match_column_values
from harmolog.primitives.standards.search import search_values
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.buffers import text_array
from harmolog.primitives.tables.counts import commonest, counts_of, summed
from harmolog.primitives.tables.formulas import formulas_among
from harmolog.primitives.tables.parts import parts_of, spelled_out
from harmolog.server.door.call import Call
from harmolog.server.runs.answers import LEAVE_OUT, Answer, give, mappings_meant
from harmolog.server.runs.codes import LOCAL
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import last_delivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.any_column import answer_everywhere, apply_standing_answers, ask_once
from harmolog.server.runs.kinds.categorical import disclosure
from harmolog.server.runs.kinds.detail import MappingDetail
from harmolog.server.runs.kinds.identifier import ask_about_repeats
from harmolog.server.runs.kinds.reading import ask_about_readings
from harmolog.server.runs.kinds.rounding import RoundingDecision, ask_about_rounding, drop_if_answered
from harmolog.server.runs.kinds.subject import context_of
from harmolog.server.runs.kinds.unit import UnitDecision, decide_unit, doubtful_counts
from harmolog.server.runs.kinds.vocabulary import (
    VocabularyDecision,
    against_code,
    concepts_of,
    decide_vocabulary,
    holds_elsewhere,
    match_codes,
)
from harmolog.server.runs.recall import hints
from harmolog.server.runs.reuse import stale_objection
from harmolog.server.runs.state import RunState
from harmolog.server.runs.synonyms import value_terms
from harmolog.server.runs.verdicts import call_on, decide, keep_matches, verdict
from harmolog.server.sources.spelling import meant, value_target

_MAX_QUESTIONS = 20_000
_COMMONEST = 100
_THE_REST = "*"
_CODES = "codes"
# Codes, and what a spreadsheet makes of them: `2`, `M`, `2-Jan`.
_CODE = re.compile(r"[\W\d_]*([^\W\d_]|[-/ ](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?[\W\d_]*", re.I)


class ValueDecision(MappingDetail):
    kind: Literal["value"]

    label = "Value"
    stays_in_attribute = True
    asks = "What is {value} as {attribute}?"
    quotes_cells = True

    @property
    def source(self) -> str:
        return self.value or ""

    @property
    def topic(self) -> tuple[str | None, ...]:
        return *super().topic, self.value

    def bears_on(self, attributes: Sequence[str], column: str | None, feeds: Callable[[str, str], bool]) -> bool:
        return False

    def subject(self) -> str:
        value = "an erased value" if self.erased else repr(self.value)
        return " in ".join(filter(None, (value, self.shown_column or self.attribute)))

    def question(self, attribute: Attribute | None) -> str:
        return "What is {value}, in any column?" if self.column == ANY_COLUMN else self.asks

    def choice(self) -> str:
        return f"{self.subject()} becomes {self.shown_target}"

    def declining(self) -> str:
        return "No concept" if self.is_code else "Leave out"

    @property
    def is_code(self) -> bool:
        """Whether it is looked up in a vocabulary."""
        return self.context.column_kind == _CODES

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        """A number that was mended in one unit says nothing in another."""
        # Values depend on other kinds alone, so an answer on one value need not look at the thousands of others.
        if not all(isinstance(decision, cls) for decision in draft.touched):
            super().reconcile(draft)
            units = {unit.place: unit.target for unit in draft.state.find(UnitDecision)}
            for d in draft.state.find(cls):
                if d.context.unit != units.get(d.place) and d.status != "unmatched" and d.column != ANY_COLUMN:
                    draft.set_aside(d)
        ask_once(draft, cls)

    @classmethod
    def answer_all(cls, draft: Draft, answers: Sequence[Answer]) -> None:
        columns: dict[str, _Column] = {}
        for answer in sorted(answers, key=lambda answer: answer.value.strip() == _THE_REST):
            with answer.blamed_unless_moot(draft):
                if answer.column.strip() == ANY_COLUMN:
                    answer_everywhere(draft, cls, answer)
                    columns.clear()
                    continue
                mappings = mappings_meant(draft, answer)
                columns |= {m.id: _looked_up(draft, m) for m in mappings if m.id not in columns}
                _answer(draft, answer, [columns[mapping.id] for mapping in mappings])
        for column in columns.values():
            drop_if_answered(draft, column.mapping, column.decisions)
        # A value that stood only in lists which are now answered whole is no question any more.
        for column in columns.values():
            if column.counts and is_split_for(column.mapping.attribute_in(draft.state.standard)):
                examine(draft, column.mapping)

    def spec_part(self, state: RunState) -> SpecPart:
        return ValueChoice(self.mapped, self.source, self.target, self.effect == "open")

    def cells_governed(self, of_step: int, by_value: Mapping[str, int]) -> int:
        return by_value.get(self.source, 0)

    def search(self, standard: Standard, words: str, limit: int) -> list[str]:
        if not self.attribute:
            return super().search(standard, words, limit)
        return search_values(self.attribute_in(standard), words)

    @property
    def needs_same_dataset(self) -> bool:
        published = self.is_code and self.context.unit != LOCAL
        return (is_bare_code(self.source) and not published) or self.context.changed

    def assumes(self, state: RunState) -> set[str]:
        facts = {"description"} if depends_on_column(self.source) else set()
        if self.attribute_in(state.standard).type != "category":
            return facts
        if is_bare_code(self.source):
            return facts | {"codes", "shares"}
        # `M` is a woman beside `H`, and a man beside `F`.
        if len(self.source.strip()) == 1:
            facts |= {"codes", "closed"}
        return facts | {"organs"} if self.target and is_ambiguous(self.source) else facts

    def carries_over(self, past: Decision) -> bool:
        """A bare code holds in its own dataset only, and a word such as yes under its own header only."""
        if self.is_code:
            return holds_elsewhere(self, past)
        if past.target and past.context.unit != self.context.unit:
            return False
        if is_bare_code(self.source) or past.context.changed:
            return self.continues(past)
        return fold_header(past.column or "") == fold_header(self.column) or not depends_on_column(self.source)

    def permits(self, standard: Standard, past: Decision) -> bool:
        attribute = standard.by_name.get(past.attribute or "")
        return not past.target or (attribute is not None and check_cell(past.target, attribute) is None)

    def objection(self, state: RunState, past: Decision) -> str:
        if self.is_code:
            return against_code(state, self, past)
        if past.target and not self.continues(past) and (organs := self._other_organs(state, past.target)):
            return f"Another organ has such a part ({organs}), and the column's other values do not rule it out."
        # A library's copy does not say which other letters there were, but the rules read a letter by its neighbours.
        letter, now = self.source.strip(), self.context.rule_target
        if len(letter) == 1 and letter.isalpha() and now and now not in (past.context.rule_target, past.target):
            return f"Beside this column's other values, the letter looks like {now!r}."
        if past.run == self.run or not past.target:
            return ""
        return stale_objection(state, self, past) or self._foreign_code(state, past)

    def _other_organs(self, state: RunState, target: str) -> str:
        profile = state.profile(self.dataset, self.column)
        return ", ".join(other_organs(self.source, target, profile, self.attribute_in(state.standard)))

    def _foreign_code(self, state: RunState, past: Decision) -> str:
        attribute, standard = self.attribute_in(state.standard), past.context.standard
        coded = attribute.values and (attribute.labels or is_bare_code(past.target or ""))
        if coded and standard not in (None, state.target.name):
            return f"The past answer is a code of standard {standard}, and may mean something else here."
        return ""

    def closed_to_models(self, state: RunState) -> str:
        if self.column == ANY_COLUMN:
            return "Only the study knows what its missing values mean."
        column = disclosure(state, self.dataset, self.column)
        if not column.is_open and not column.shows(self.source):
            return "That column is not categorical, so its values are for a person to answer."
        if self.attribute_in(state.standard).type != "category":
            return "A code, or an odd number or date, is for a person to answer."
        if not column.shows(self.source):
            return "That value is withheld, so it is for a person to answer or to clear."
        return ""

    def target_meant(self, state: RunState, typed: str) -> str | None:
        return None if typed.strip() == LEAVE_OUT else value_target(typed, self.attribute_in(state.standard))

    def needs_a_person(self, state: RunState, target: str) -> str:
        if target in self.attribute_in(state.standard).deprecated_values:
            return "That term is deprecated."
        if is_missing_word(self.source) or is_missing_word(target):
            return "Only the study knows what its missing values mean."
        if _is_several(self.source, target):
            return "The cell seems to hold several values."
        if _CODE.fullmatch(self.source.strip()):
            return "Only the study knows what its codes mean."
        return "Its meaning depends on how the column was asked." if depends_on_column(self.source) else ""


def unexamined(state: RunState) -> list[RunDecision]:
    """The mappings whose values have not been looked at since the mapping, its unit or the table changed."""
    units = {unit.place: unit for unit in state.find(UnitDecision)}
    return [m for m in state.mappings() if _basis(state, m, units.get(m.place)) not in state.calls]


def _basis(state: RunState, mapping: RunDecision, unit: UnitDecision | None) -> str:
    return state.basis("values", mapping.id, unit and unit.id)


def examine(draft: Draft, mapping: RunDecision, method: str | None = None) -> None:
    """Decides or asks about each value that needs it. Values that already have a decision keep it."""
    draft.work.caller.progress(f"Matching the values of {mapping.column}")
    ask_about_readings(draft)
    decide_unit(draft, mapping)
    vocabulary, state = decide_vocabulary(draft, mapping), draft.state
    attribute, unit = mapping.attribute_in(state.standard), UnitDecision.of(state, mapping)
    if vocabulary:
        matches, call = match_codes(draft, vocabulary, _basis(state, mapping, unit))
    else:
        matches, call = _match(draft, mapping, unit, method or state.run.method)
    judged = matches.matches if vocabulary else (_one_value(match, attribute) for match in matches.matches)
    found = {match.source: match for match in (*_answered_unasked(state, mapping, unit), *judged)}
    verdicts = [
        _read_in(unit, verdict(draft, ValueDecision, mapping.place, match, value=match.source))
        for match in _bring_up_to_date(draft, mapping, found)
    ]
    decide(draft, list(map(_answerable, verdicts)), call, [mapping.id, *([unit.id] if unit else [])])
    apply_standing_answers(draft, ValueDecision, mapping)
    if attribute.identifier:
        ask_about_repeats(draft, mapping)


def _read_in(unit: UnitDecision | None, value: ValueDecision) -> ValueDecision:
    coded = {"column_kind": _CODES} if isinstance(unit, VocabularyDecision) else {}
    return value.with_context(unit=unit.target if unit else None, **coded)


def _match(draft: Draft, mapping: RunDecision, unit: UnitDecision | None, method: str) -> tuple[Matches, Call]:
    state, source_unit = draft.state, unit.target if unit else None
    attribute = mapping.attribute_in(state.standard)
    # An odd number can be judged only in its unit.
    counts = {} if unit and unit.status == "open" else _to_be_judged(state, mapping)
    alike = (state.profile(m.dataset, m.column) for m in state.mappings() if m.attribute == attribute.name)
    lifts = hints(state, (v for p in alike for v in islice(p.counts, _COMMONEST)), attribute.name) if counts else []
    terms, sources = value_terms(state, attribute, counts)
    parameters = {"method": method, "unit": source_unit, "hints": len(lifts), **sources.parameters}
    with call_on(draft, "match_values", mapping, *sources.used, **parameters) as call:
        profile, context = state.profile(mapping.dataset, mapping.column), context_of(state, mapping.dataset)
        if is_split_for(attribute):
            profile = profile.model_copy(
                update={"counts": dict(islice(counts.items(), _COMMONEST)), "distinct": len(counts)}
            )
        matches = match_column_values(
            profile, counts, attribute, unit=source_unit, method=method, hints=lifts, context=context, terms=terms
        )
        matches, rounding = _without_fractions(state, mapping, matches, source_unit)
        if (asked := sum(match.status == "open" for match in matches.matches)) > _MAX_QUESTIONS:
            raise InputError(
                f"{asked:,} distinct values of column {mapping.column} do not fit {attribute.name}, which are too many "
                "to ask about. Mend them with a transform, or choose another attribute."
            )
        keep_matches(call, matches)
        draft.done(call, _basis(state, mapping, unit))
    ask_about_rounding(draft, mapping, rounding, call)
    return matches, call


def _without_fractions(
    state: RunState, mapping: RunDecision, matches: Matches, unit: str | None
) -> tuple[Matches, Match | None]:
    said = (d for d in (*ValueDecision.under(state, mapping), *_said_last_time(state, mapping)) if d.status != "open")
    attribute, settled = mapping.attribute_in(state.standard), RoundingDecision.of(state, mapping) is not None
    return gather_fractions(mapping.column, matches, attribute, unit, {d.source for d in said}, settled=settled)


def _answerable(decision: ValueDecision) -> ValueDecision:
    """Every question has a candidate, so that a program can answer it."""
    if decision.status != "open" or decision.candidates:
        return decision
    return decision.model_copy(update={"candidates": (Candidate(target=LEAVE_OUT, score=0, reason="Leave it empty."),)})


def _to_be_judged(state: RunState, mapping: RunDecision) -> dict[str, int]:
    """Of text that is copied, which may be millions of values, only what a spreadsheet would run."""
    attribute = mapping.attribute_in(state.standard)
    if not attribute.takes_any_text:
        return _values(state, mapping) if attribute.many else doubtful_counts(state, mapping)
    parts = map(spelled_out, parts_of(state.prepared().tables[mapping.dataset], [mapping.column]))
    return commonest(summed(counts_of(part.filter(formulas_among(part[0])), mapping.column) for part in parts))


def _values(state: RunState, mapping: RunDecision) -> dict[str, int]:
    """The column's cells or, for a list attribute, their values. A cell that a person answered for stays whole."""
    attribute, counts = mapping.attribute_in(state.standard), state.counts(mapping)
    if not is_split_for(attribute):
        return counts
    said = [*ValueDecision.under(state, mapping), *_said_last_time(state, mapping)]
    owners, values = values_in(text_array(counts), attribute, [d.source for d in said if d.by in ("user", "precedent")])
    found, sizes = Counter[str](), list(counts.values())
    for owner, value in zip(owners.tolist(), values.to_pylist(), strict=True):
        found[value] += sizes[owner]
    return dict(found.most_common())


def _one_value(match: Match, attribute: Attribute) -> Match:
    """The rules must not take one of a cell's several values for all of it."""
    if attribute.type != "category" or not _is_several(match.source, match.target or ""):
        return match
    takes = "only some lists" if attribute.many else "one"
    reason = f"The cell seems to hold several values, and {attribute.name} takes {takes}."
    return match.model_copy(update={"status": "open", "target": None, "suggestion": None, "reason": reason})


def _is_several(source: str, target: str) -> bool:
    return len({part.strip().casefold() for part in re.split("[|;]", source)} - {""}) > 1 and not re.search(
        "[|;]", target
    )


def _said_last_time(state: RunState, mapping: RunDecision) -> list[ValueDecision]:
    last = last_delivery(state, mapping.dataset)
    own = (d for d in (last.every_decision() if last else ()) if d.place == mapping.place)
    return [d for d in own if isinstance(d, ValueDecision) and d.by in ("user", "precedent")]


def _answered_unasked(state: RunState, mapping: RunDecision, unit: UnitDecision | None) -> list[Match]:
    """The values that a person corrected in the last delivery, which the rules may see no reason to ask about."""
    said = [] if unit and unit.status == "open" else [d.source for d in _said_last_time(state, mapping)]
    counts, reason = _values(state, mapping) if said else {}, "A person corrected it in the last delivery."
    return [Match(source=text, status="open", rows=counts[text], reason=reason) for text in said if text in counts]


def _bring_up_to_date(draft: Draft, mapping: RunDecision, matches: Mapping[str, Match]) -> list[Match]:
    """Sets aside what a filter has made moot or miscounted, and returns the matches that lack a decision."""
    kept = set()
    for decision in ValueDecision.under(draft.state, mapping):
        match = matches.get(decision.source)
        if decision.by != "user" and match is None:
            draft.set_aside(decision)
            continue
        kept.add(decision.value)
        if match and decision.status == "open" and decision.rows != match.rows:
            draft.put(decision.restated(rows=match.rows), RULE_PLANNER, replaces=[decision])
    return [match for value, match in matches.items() if value not in kept]


@dataclass(frozen=True)
class _Column:
    """A mapping with its values and their decisions, looked up once however many answers it gets."""

    mapping: RunDecision
    counts: dict[str, int]
    decisions: dict[str, ValueDecision]


def _looked_up(draft: Draft, mapping: RunDecision) -> _Column:
    if mapping in unexamined(draft.state):
        examine(draft, mapping)
    return _Column(mapping, {}, {decision.source: decision for decision in ValueDecision.under(draft.state, mapping)})


def _answer(draft: Draft, answer: Answer, columns: Sequence[_Column]) -> None:
    answer = answer.model_copy(update={"target": ""}) if answer.target.strip() == LEAVE_OUT else answer
    holding = [(column, values) for column in columns if (values := _values_meant(draft, column, answer.value))]
    if columns and not holding and answer.value.strip() != _THE_REST:
        known = [value for column in columns for value in column.counts]
        raise UnknownName("value", answer.value, known, place=f"column {answer.column}")
    if answer.target.strip() and len(holding) > len({column.mapping.dataset for column, _ in holding}):
        fed = " and ".join(dict.fromkeys(column.mapping.attribute or "" for column, _ in holding))
        raise InputError(f"Column {answer.column} feeds {fed}. Say which is meant, in a column named `attribute`.")
    for column, values in holding:
        target = _target(draft.state, column.mapping, answer.target)
        for value in values:
            old = column.decisions.get(value) or _unasked(draft, column, value)
            column.decisions[value] = give(draft, old, target, answer)


def _target(state: RunState, mapping: RunDecision, typed: str) -> str | None:
    attribute = mapping.attribute_in(state.standard)
    if attribute.takes_concepts and typed.strip():
        return concepts_of(state, mapping).target(typed, attribute)
    return value_target(typed, attribute)


def _values_meant(draft: Draft, column: _Column, typed: str) -> list[str]:
    # The table is read only for a value that has no decision, so that answering a question costs no rows.
    if typed not in column.decisions and not column.counts:
        column.counts.update(draft.state.counts(column.mapping) | _values(draft.state, column.mapping))
    found = [typed] if typed in column.decisions else meant(typed, column.counts)
    if not found and typed.strip() == _THE_REST:
        return [value for value, decision in column.decisions.items() if decision.status == "open"]
    return found


def _unasked(draft: Draft, column: _Column, value: str) -> ValueDecision:
    unit = UnitDecision.of(draft.state, column.mapping)
    if unit and unit.status == "open":
        raise InputError(
            f"The {unit.kind} of {unit.column} is open. Answer it first, with a row such as: "
            f"{unit.kind},{unit.column},,{unit.kind.upper()}"
        )
    question = ValueDecision.unasked(draft, column.mapping, value=value, rows=column.counts[value])
    return _read_in(unit, question)
