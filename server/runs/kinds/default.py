"""The value for every row that has none. It is asked for where an output lacks what its standard requires."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.deliver.faults import Gap
from harmolog.primitives.engine.builder import SpecPart
from harmolog.primitives.engine.local.checking import Finding
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.steps.default import Default
from harmolog.primitives.engine.steps.step import RowStep
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.results import MAX_CANDIDATES
from harmolog.primitives.standards.search import search_values
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.column_words import is_missing
from harmolog.primitives.tables.formulas import is_formula
from harmolog.server.runs.answers import Answer, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import LastDelivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import value_target

NULL = "null"
_NOT_REPORTED = "Not Reported"


class DefaultDecision(RunDecision):
    """`column` and `attribute` are both the attribute."""

    kind: Literal["default"]

    label = "Default"
    asks = "What is {column} where the source does not say?"
    reported = "Default of {column}: {target}"
    stays_in_attribute = True

    def subject(self) -> str:
        return f"the default of {self.column}"

    def choice(self) -> str:
        return f"{self.column} is {self.shown_target} in every row that has none"

    def declining(self) -> str:
        return "Remove the default" if self.target else ""

    def search(self, standard: Standard, words: str, limit: int) -> list[str]:
        return search_values(self.attribute_in(standard), words) or super().search(standard, words, limit)

    def spec_part(self, state: RunState) -> SpecPart | None:
        tabled = state.run.submission
        if not self.target or (not tabled and (self.target == NULL or self.attribute_in(state.standard).system)):
            return None
        return Default(attribute=self.column, text=self.target, in_tables=tabled)

    def cells_governed(self, of_step: int, by_value: Mapping[str, int]) -> int:
        return by_value.get("", 0)

    def rests_on(self, state: RunState) -> dict[ColumnName, set[str]]:
        return {}

    def carries_over(self, past: object) -> bool:
        return False

    def carry_into(self, draft: Draft, last: LastDelivery, offered: list[RowStep]) -> None:
        """Not between a submission and a flat table, to which it would add a column."""
        state = draft.state
        alike = last.runs[0].run.submission == state.run.submission and not state.find(type(self), column=self.column)
        valid = not state.standard.problem(self.column, None if self.target == NULL else self.target)
        if self.target and self.id in last.precedents and alike and valid:
            last.repeat(draft, self, _question(draft, self.column, self.dataset))

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state = draft.state
        attribute = state.standard.attribute((answer.column or answer.attribute).strip())
        old = next(iter(state.find(cls, column=attribute.name)), None) or _question(draft, attribute.name)
        if attribute.identifier or state.is_key(attribute.name):
            _name_column(draft, attribute, answer)
        elif not answer.target.strip() and old.id in state.decisions and old.status == "open":
            raise InputError(f"The standard requires {attribute.name}. Give it a value, or give a column to it.")
        else:
            give(draft, old, _target(state, attribute, answer.target.strip()), answer)
        return []


def _target(state: RunState, attribute: Attribute, typed: str) -> str | None:
    tables = state.standard.tables
    columns = [column for table in tables for column in table.columns if attribute.name in column.attributes]
    if typed.lower() == NULL and any(column.nullable for column in columns):
        return NULL
    if state.run.submission and not state.standard.has_table_for(attribute):
        raise InputError(f"No table of a submission holds {attribute.name}, so it can have no default.")
    if attribute.type == "text" and is_formula(typed):
        raise InputError(f"A spreadsheet would run {typed!r} as a formula, so it cannot be a default.")
    return value_target(typed, attribute)


def _name_column(draft: Draft, attribute: Attribute, answer: Answer) -> None:
    """One value cannot identify every row, so the target names the column that does."""
    state, column = draft.state, answer.target.strip()
    if any(mapping.attribute == attribute.name for mapping in state.mappings()):
        return
    if not (places := [place for place in state.all_columns() if place[1] == column]):
        raise InputError(f"{attribute.name} identifies a row, so it takes no default. Name the column that holds it.")
    for dataset, _ in places:
        fed = [m.mapped.attribute for m in state.mappings() if (m.dataset, m.column) == (dataset, column)]
        place = {"dataset": dataset, "column": column, "attribute": ""}
        answers = [answer.model_copy(update=place | {"target": name}) for name in [*fed, attribute.name]]
        ColumnDecision.answer_all(draft, answers)


def unfilled(state: RunState, findings: Sequence[Finding], filled: Sequence[str]) -> dict[str, Gap]:
    """By its check, each required attribute that a flat output lacks, if a default can be offered for it.

    As a check it could only be answered by dropping every row.
    """
    lacking = (f for f in findings if f.required and f.rows and f.attributes[0] not in filled)
    found = {
        f.name: Gap(f.attributes[0], "", f.rows, f.says, is_key=state.standard.by_name[f.attributes[0]].identifier)
        for f in lacking
    }
    return {name: gap for name, gap in found.items() if gap.is_key or any(_candidates(state, gap))}


def ask_for_defaults(draft: Draft, gaps: Sequence[Gap], evidence: str) -> None:
    """Leaves one question for each gap that has no default."""
    state = draft.state
    olds = {decision.column: decision for decision in state.find(DefaultDecision)}
    offered = {c.target for question in state.find(ColumnDecision, status="open") for c in question.candidates[:1]}
    for gap in (gap for gap in gaps if not (gap.is_key and gap.attribute in offered)):
        old = olds.pop(gap.attribute, None)
        if not old or not (old.target or (old.status == "open" and old.reason == gap.says)):
            candidates = tuple(_columns(state) if gap.is_key else _candidates(state, gap))[:MAX_CANDIDATES]
            question = _question(draft, gap.attribute).reopened(gap.says, candidates=candidates, rows=gap.rows)
            draft.put(question, RULE_PLANNER, evidence=[evidence], replaces=[old] if old else [])
    for old in (old for old in olds.values() if old.status == "open"):
        draft.set_aside(old)


def _question(draft: Draft, attribute: str, dataset: str | None = None) -> DefaultDecision:
    dataset = dataset or next(iter(draft.state.datasets))
    return draft.question(DefaultDecision, dataset, column=attribute, attribute=attribute)


def _candidates(state: RunState, gap: Gap) -> Iterator[Candidate]:
    """What claims nothing comes first. Other values are offered only where they are few, or nothing else is."""
    attribute = state.standard.attribute(gap.attribute)
    values = [value for value in attribute.values if value not in attribute.deprecated_values]
    blanks = sorted(filter(is_missing, values), key=lambda value: value.lower() != _NOT_REPORTED.lower())
    if attribute.takes_any_text and not attribute.system:
        blanks.append(_NOT_REPORTED)
    for place, value in enumerate([NULL] * gap.nullable + blanks):
        yield Candidate(target=value, score=0.3 if place else 0.5, reason="It says that the value is not known.")
    if len(values) <= MAX_CANDIDATES or not blanks:
        yield from (Candidate(target=v, score=0.1, reason="A permissible value.") for v in values if v not in blanks)
    if attribute.system:
        name = next(iter(state.datasets)).upper()
        yield Candidate(target=name, score=0.1, reason="The dataset's name. Give the code that the repository knows.")


def _columns(state: RunState) -> Iterator[Candidate]:
    profiles = [state.profile(*place) for place in state.all_columns()]
    for profile in sorted(profiles, key=lambda each: (each.kind != "identifier", each.empty > 0, -each.distinct)):
        reason = f"Take it from this column, which has {profile.distinct:,} distinct values."
        yield Candidate(target=profile.name, score=round(profile.distinct / max(profile.rows, 1) / 2, 2), reason=reason)
