"""The vocabulary that a column's codes are of. It is to codes what a unit is to numbers: its values wait for it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Literal

import pyarrow as pa

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.memory.sameness import is_bare_code
from harmolog.primitives.engine.builder import ConceptChoice, SpecPart
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.results import Matches
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.door.call import Call
from harmolog.server.runs.answers import Answer, give, mappings_meant
from harmolog.server.runs.codes import LOCAL, CodeColumn, names_agree
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.detail import MappingDetail
from harmolog.server.runs.kinds.unit import UnitDecision
from harmolog.server.runs.state import RunState
from harmolog.server.runs.verdicts import decide, keep_matches, verdict
from harmolog.server.sources.concepts import Concepts
from harmolog.server.sources.spelling import meant


class VocabularyDecision(UnitDecision):
    """`step` has the id of the `download` that the codes are looked up in, and the column that they are `named_by`."""

    kind: Literal["vocabulary"]  # type: ignore[assignment]

    label = "Vocabulary"
    asks = "Of which vocabulary are the codes in {column}?"

    def subject(self) -> str:
        return f"the vocabulary of {self.column}"

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        """Names that come later are evidence on every code."""
        super().reconcile(draft)
        for old in draft.state.find(cls):
            if old.by != "user" and (old.step or {}).get("named_by") != _naming(draft.state, old):
                draft.set_aside(old)

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state, mappings = draft.state, mappings_meant(draft, answer)
        coded = [mapping for mapping in mappings if mapping.attribute_in(state.standard).takes_concepts]
        if mappings and not coded:
            raise InputError(f"Column {answer.column} feeds {mappings[0].attribute}, which is not looked up by code.")
        for old in filter(None, (decide_vocabulary(draft, mapping) for mapping in coded)):
            vocabulary = concepts_of(state, old).vocabulary
            known = {LOCAL, *vocabulary.parts, *(candidate.target for candidate in old.candidates)}
            if not (found := meant(answer.target, known)):
                raise UnknownName("vocabulary", answer.target, known, place=vocabulary.title)
            give(draft, old, found[0], answer)
        return []

    def spec_part(self, state: RunState) -> SpecPart:
        column = _column(state, self)
        targets = {d.source: d.target for d in MappingDetail.under(state, self) if d.value and d.target}
        codes, domain = column.facts(self.target or LOCAL, targets)
        title = column.concepts.vocabulary.title
        return ConceptChoice(self.mapped, self.target, self.status == "open", title, codes, domain)

    def assumes(self, state: RunState) -> set[str]:
        return set()

    def objection(self, state: RunState, past: Decision) -> str:
        now = self.context.rule_target
        return f"The codes now look like {now}." if now and now not in (past.context.rule_target, past.target) else ""


def concepts_of(state: RunState, decision: Decision) -> Concepts:
    """A run keeps to one download, even if a newer one comes between two answers."""
    known = (each.step for each in [decision, *state.find(VocabularyDecision)] if isinstance(each, VocabularyDecision))
    id = next((step["download"] for step in known if step), None)
    return state.once(("download", id, state.connection), lambda: Concepts.of(state.connection, id))


def decide_vocabulary(draft: Draft, mapping: RunDecision) -> VocabularyDecision | None:
    state = draft.state
    if mapping.attribute_in(state.standard).takes_concepts and not VocabularyDecision.of(state, mapping):
        column = _column(state, mapping)
        with _call(draft, "find_vocabulary", mapping, column) as call:
            match = column.vocabulary(mapping.column)
            call.result = {"match": match.model_dump(mode="json")}
        step = {"download": column.concepts.vocabulary.id, "named_by": _naming(state, mapping)}
        decide(draft, [verdict(draft, VocabularyDecision, mapping.place, match, step=step)], call, [mapping.id])
    return VocabularyDecision.of(state, mapping)


def match_codes(draft: Draft, known: VocabularyDecision, basis: str) -> tuple[Matches, Call]:
    column = _column(draft.state, known)
    with _call(draft, "match_codes", known, column) as call:
        found = tuple(column.matches(known.target)) if known.target else ()
        matches = Matches(matches=found, method="Maps to", version=column.concepts.vocabulary.version)
        keep_matches(call, matches)
        draft.done(call, basis)
    return matches, call


def holds_elsewhere(value: RunDecision, past: Decision) -> bool:
    """A number of the site's own holds in its dataset only, unless someone imported it for the project."""
    if _is_imported(past):
        return True
    own = value.context.unit == LOCAL and is_bare_code(value.source)
    return value.continues(past) or not (own or past.context.changed or past.context.unit != value.context.unit)


def _is_imported(past: Decision) -> bool:
    """From a list of codes, such as Usagi's. A library's copy of an answer has no run either, but has its column."""
    return not past.run and not past.column


def against_code(state: RunState, value: RunDecision, past: Decision) -> str:
    """Why a past answer on this code cannot be trusted here."""
    if past.target and (problem := concepts_of(state, value).problem(past.target, value.attribute_in(state.standard))):
        return f"The past answer is stale: {problem}"
    if past.target in (None, "0") and value.context.rule_target not in (None, past.context.rule_target):
        return "The vocabulary now has a concept for it."
    now, then = code_names(state, value).get(value.source), _name_then(state, value, past)
    return "The code had another name where it was answered." if now and then and not names_agree(now, [then]) else ""


def _name_then(state: RunState, value: RunDecision, past: Decision) -> str | None:
    if not past.run:
        return past.context.description if _is_imported(past) else None
    theirs = state.other(past.run)
    there = value.model_copy(update={"dataset": past.dataset, "column": past.column})
    erased = any(dataset.erased for dataset in theirs.datasets.values())
    return None if erased else code_names(theirs, there).get(past.value or "")


def _call(draft: Draft, name: str, of: RunDecision, column: CodeColumn) -> AbstractContextManager[Call]:
    state, place = draft.state, {"dataset": of.dataset, "column": of.column, "attribute": of.attribute}
    used = [state.datasets[of.dataset].id, column.concepts.vocabulary.id]
    return draft.work.call(name, place, used=used, about=state.sources_of(of.dataset))


def _column(state: RunState, of: RunDecision) -> CodeColumn:
    attribute: Attribute = of.attribute_in(state.standard)
    domain = attribute.coding and attribute.coding.domain
    domains = state.standard.attribute(domain).values if domain else ()
    counts = state.once(("counts", of.dataset, of.column), lambda: state.counts(of))
    return CodeColumn(concepts_of(state, of), attribute, counts, code_names(state, of), domains)


def _naming(state: RunState, of: RunDecision) -> dict[str, str] | None:
    coding, stack = of.attribute_in(state.standard).coding, state.stack(of.dataset)
    named = (
        m for m in state.mappings() if coding and m.attribute == coding.named_by and state.stack(m.dataset) == stack
    )
    return next(({"dataset": mapping.dataset, "column": mapping.column} for mapping in named), None)


def code_names(state: RunState, of: RunDecision) -> dict[str, str]:
    """The commonest name of each code."""
    naming = _naming(state, of)
    if naming is None or of.column not in state.columns(of.dataset):
        return {}

    def count() -> dict[str, str]:
        tables = state.prepared().tables
        columns = (tables[of.dataset][of.column], tables[naming["dataset"]][naming["column"]])
        pairs = pa.table([column.cast(pa.string()) for column in columns], ["code", "name"])
        counted = (
            pairs.group_by(["code", "name"], use_threads=False).aggregate([([], "count_all")]).sort_by("count_all")
        )
        return {row["code"]: row["name"] for row in counted.to_pylist() if row["name"].strip()}

    return state.once(("names", of.dataset, of.column, *naming.values()), count)
