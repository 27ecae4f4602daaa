"""Answers on units, values and repeated identifiers."""

from collections.abc import Sequence
from dataclasses import dataclass

from harmolog.lineage.decisions.decision import ANY_COLUMN, Decision, DecisionKind
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.agent.values import apply_standing_answers, decide_unit, examine, unexamined, unit_of
from harmolog.server.answers.places import datasets_meant, mappings_meant
from harmolog.server.runs.answers import Answer, blaming, give
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.spelling import (
    identifier_target,
    meant,
    permissible_value,
    same_text,
    unit_target,
    value_target,
)


@dataclass(frozen=True)
class _Column:
    """A mapping with its values and their decisions, looked up once however many answers it gets."""

    mapping: Decision
    counts: dict[str, int]
    decisions: dict[str | None, Decision]


def answer_unit(draft: Draft, answer: Answer) -> None:
    mappings = mappings_meant(draft, answer)
    # A column may feed one attribute that has a unit and another that has none.
    measured = [m for m in mappings if _attribute(draft, m).unit or _attribute(draft, m).type == "date"]
    for mapping in measured or mappings:
        target = unit_target(answer.target, _attribute(draft, mapping))
        decide_unit(draft, mapping)
        _give(draft, mapping, "unit", target, answer)


def answer_identifier(draft: Draft, answer: Answer) -> None:
    mappings = mappings_meant(draft, answer)
    identifying = [mapping for mapping in mappings if _attribute(draft, mapping).identifier]
    if mappings and not identifying:
        raise InputError(f"Column {answer.column} feeds {mappings[0].attribute}, which is not an identifier.")
    for mapping in identifying:
        _examined(draft, mapping)
        _give(draft, mapping, "identifier", identifier_target(answer.target), answer)


def _give(draft: Draft, mapping: Decision, kind: DecisionKind, target: str, answer: Answer) -> None:
    old = next(iter(draft.state.under(mapping, kind)), None)
    give(draft, old or _unasked(draft, mapping, kind, rows=mapping.rows), target, answer, is_new=old is None)


def _unasked(draft: Draft, mapping: Decision, kind: DecisionKind, **fields: object) -> Decision:
    return draft.question(kind, mapping.dataset or "", column=mapping.column, attribute=mapping.attribute, **fields)


def answer_values(draft: Draft, answers: Sequence[Answer]) -> None:
    columns: dict[str, _Column] = {}
    for answer in answers:
        with blaming(answer):
            if answer.column.strip() == ANY_COLUMN:
                _answer_everywhere(draft, answer)
                columns.clear()
                continue
            mappings = mappings_meant(draft, answer)
            columns |= {m.id: _looked_up(draft, m) for m in mappings if m.id not in columns}
            _answer_value(draft, answer, [columns[mapping.id] for mapping in mappings])


def _looked_up(draft: Draft, mapping: Decision) -> _Column:
    _examined(draft, mapping)
    return _Column(mapping, {}, {decision.value: decision for decision in draft.state.under(mapping, "value")})


def _answer_value(draft: Draft, answer: Answer, columns: Sequence[_Column]) -> None:
    holding = [(column, values) for column in columns if (values := _values_meant(draft, column, answer.value))]
    if columns and not holding:
        known = [value for column in columns for value in column.counts]
        raise UnknownName("value", answer.value, known, place=f"column {answer.column}")
    _require_one_attribute(answer, [column.mapping for column, _ in holding])
    for column, values in holding:
        target = value_target(answer.target, _attribute(draft, column.mapping))
        for value in values:
            old = column.decisions.get(value)
            question = old or _unasked_value(draft, column, value)
            column.decisions[value] = give(draft, question, target, answer, is_new=old is None)


def _values_meant(draft: Draft, column: _Column, typed: str) -> list[str]:
    # The table is read only for a value that has no decision, so that answering a question costs no rows.
    if typed not in column.decisions and not column.counts:
        column.counts.update(draft.state.counts(column.mapping))
    return [typed] if typed in column.decisions else meant(typed, column.counts)


def _require_one_attribute(answer: Answer, mappings: Sequence[Decision]) -> None:
    if answer.target.strip() and len(mappings) > len({mapping.dataset for mapping in mappings}):
        fed = " and ".join(dict.fromkeys(mapping.attribute or "" for mapping in mappings))
        raise InputError(f"Column {answer.column} feeds {fed}. Say which is meant, in a column named `attribute`.")


def _unasked_value(draft: Draft, column: _Column, value: str) -> Decision:
    unit = unit_of(draft.state, column.mapping)
    if unit and unit.status == "open":
        raise InputError(
            f"The unit of {unit.column} is open. Answer it first, with a row such as: unit,{unit.column},,UNIT"
        )
    context = {"unit": unit.target if unit else None}
    return _unasked(draft, column.mapping, "value", value=value, rows=column.counts[value], context=context)


def _answer_everywhere(draft: Draft, answer: Answer) -> None:
    """The answer also stands for columns that get their attribute later."""
    state, target = draft.state, answer.target.strip()
    if not answer.value:
        raise InputError("An answer for any column needs a value. Empty cells always stay empty.")
    categories = [attribute for attribute in state.standard.attributes if attribute.values]
    if target and not any(permissible_value(target, attribute) for attribute in categories):
        known = {value for attribute in categories for value in attribute.values}
        raise UnknownName("permissible value", target, known, place="any attribute")
    for dataset in datasets_meant(state, answer):
        standing = state.find("value", dataset=dataset, column=ANY_COLUMN)
        old = next((decision for decision in standing if same_text(decision.value or "", answer.value)), None)
        question = old or draft.question("value", dataset, column=ANY_COLUMN, value=answer.value)
        give(draft, question, target, answer, is_new=old is None)
        for mapping in state.find("column", dataset=dataset, status="accepted"):
            apply_standing_answers(draft, mapping)


def _examined(draft: Draft, mapping: Decision) -> None:
    if mapping in unexamined(draft.state):
        examine(draft, mapping)


def _attribute(draft: Draft, mapping: Decision) -> Attribute:
    return draft.state.standard.attribute(mapping.attribute or "")
