"""What a report must not quote. It leaves the building, and answers, filters and reasons can name patients."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

import pyarrow.compute as pc

from harmolog.lineage.decisions.decision import ANY_COLUMN
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.column_words import names_personal_text
from harmolog.primitives.tables.profile import profile_table
from harmolog.primitives.tables.table import Table
from harmolog.server.privacy.disclosure import WITHHELD
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.filter import FilterDecision
from harmolog.server.runs.kinds.require import RequireDecision
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.sources.datasets import load_table

_WORD = re.compile(r"[^\W_]+")
_DIGIT = re.compile(r"\d")
_MOST_WORDS = 6
_SHORT = 3
_PHRASE = 60

_Column = tuple[str | None, str | None]


@dataclass
class Discretion:
    standard: Standard
    plain: set[_Column] = field(default_factory=set)
    """The source columns that hold categories or measurements: no identifiers, dates or free text."""
    identifying: set[_Column] = field(default_factory=set)
    keys: set[_Column] = field(default_factory=set)
    """The columns that join tables. They identify too, unless they are categories such as a visit's name."""
    identifiers: set[str] = field(default_factory=set)
    shapes: set[str] = field(default_factory=set)
    """Identifiers with their digits masked, which also catch one that is mistyped or from another version."""

    @classmethod
    def of(cls, stored: StoredOutput, standard: Standard) -> Self:
        keys = {place for decision in stored.decisions for place in _keys_of(decision)}
        discretion = cls(standard, identifying=set(_declared_identifiers(stored.decisions, standard)), keys=keys)
        for dataset in [dataset for dataset in stored.datasets.values() if not dataset.erased]:
            discretion._survey(dataset.name, load_table(stored.connection, dataset))
        discretion._learn(
            text
            for d in stored.decisions
            if isinstance(d, ValueDecision) and (d.dataset, d.column) in discretion.identifying
            for text in (d.value or "", d.target or "")
        )
        # `Unknown` among the identifiers must not hide `Unknown` everywhere else.
        terms = (value for attribute in standard.attributes for value in attribute.values if not _DIGIT.search(value))
        discretion.identifiers -= set(map(_folded, terms))
        return discretion

    def _survey(self, dataset: str, table: Table) -> None:
        for profile in profile_table(table):
            place = dataset, profile.name
            personal = profile.kind == "text" and names_personal_text(profile.name)
            key = place in self.keys and profile.kind != "category"
            if personal or key or profile.kind == "identifier" or place in self.identifying:
                self.identifying.add(place)
                self._learn(pc.unique(table.cells[profile.name]).to_pylist())
            elif profile.kind not in ("date", "text"):
                self.plain.add(place)

    def _learn(self, values: Iterable[str]) -> None:
        for folded in map(_folded, values):
            if len(folded) > _SHORT or _DIGIT.search(folded):
                self.identifiers.add(folded)
            if len(_DIGIT.findall(folded)) >= _SHORT and any(map(str.isalpha, folded)):
                self.shapes.add(_DIGIT.sub("0", folded))

    def hides_value(self, decision: RunDecision) -> bool:
        """Whether the decision's value, or its filter's condition, may not be shown at all."""
        if isinstance(decision, FilterDecision):
            # A removed filter has no step left to tell what it read.
            return not decision.step or not self.plain.issuperset(_read_by(decision))
        if isinstance(decision, RequireDecision):
            tested = [self.standard.by_name.get(name) for name in Check.model_validate(decision.step).tested]
            return any(not each or each.identifier or each.type in ("date", "text") for each in tested)
        if not isinstance(decision, ValueDecision) or decision.column == ANY_COLUMN:
            return False
        attribute, value = self.standard.by_name.get(decision.attribute or ""), decision.value or ""
        if attribute is None or attribute.identifier or (decision.dataset, decision.column) in self.identifying:
            return True
        # The true age behind a cap is what the cap is there to hide.
        if attribute.capped or attribute.type == "date" or decision.context.column_kind in ("date", "identifier"):
            return _DIGIT.search(value) is not None
        return decision.context.column_kind == "text" and (attribute.type == "text" or len(value) > _PHRASE)

    def reads_identifiers(self, decision: RunDecision) -> bool:
        return not self.identifying.isdisjoint(_read_by(decision))

    def scrubbed(self, text: str, *, short_numbers: bool = True) -> str:
        """The text without the identifiers in it. Software's own words keep short numbers, which are counts there."""
        words, kept, done = list(_WORD.finditer(text)), [], 0
        for index, first in enumerate(words):
            for last in reversed(words[index : index + _MOST_WORDS] if first.start() >= done else []):
                if self._identifies(_folded(text[first.start() : last.end()]), short_numbers):
                    kept += [text[done : first.start()], WITHHELD]
                    done = last.end()
                    break
        return "".join([*kept, text[done:]])

    def _identifies(self, folded: str, short_numbers: bool) -> bool:
        if not short_numbers and len(folded) <= _SHORT:
            return False
        return folded in self.identifiers or _DIGIT.sub("0", folded) in self.shapes


def _folded(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))


def _declared_identifiers(decisions: Iterable[RunDecision], standard: Standard) -> Iterator[_Column]:
    """Columns that feed an identifier, whatever they look like."""
    for decision in decisions:
        attribute = standard.by_name.get(decision.attribute or "")
        if decision.maps and attribute and attribute.identifier:
            yield decision.dataset, decision.column


def _read_by(decision: RunDecision) -> list[_Column]:
    step = decision.table_step()
    return [(name.dataset, name.column) for name in step.reads()] if step else []


def _keys_of(decision: RunDecision) -> list[_Column]:
    step = decision.table_step()
    return [(name.dataset, name.column) for pair in step.equates() for name in pair] if step else []
