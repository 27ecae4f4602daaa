"""What a question can name in an output: its attributes, their values, and its datasets."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.lineage.sql.tables import Table
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.ask.english.lexicon import Lexicon
from harmolog.server.ask.english.select import identifier
from harmolog.server.ask.english.terms import Name
from harmolog.server.ask.english.words import Phrase, phrase_of, vocabulary
from harmolog.server.ask.output import attributes_of

_MOST_VALUES = 5000


@dataclass
class OutputNames:
    run: str | None
    """The run that all the rows are from, if there is one."""
    specs: list[Spec]
    """They have one standard."""
    cells: pa.Table
    table: Table

    @cached_property
    def attributes(self) -> dict[str, Attribute]:
        return {name: found for name, found in attributes_of(self.specs).items() if name in self.cells.column_names}

    @cached_property
    def _mappings(self) -> list[MapColumn]:
        return [step for spec in self.specs for step in spec.steps if isinstance(step, MapColumn)]

    @property
    def source_columns(self) -> set[str]:
        """Those that are not spelled as an attribute is."""
        return {step.column for step in self._mappings} - set(self.attributes)

    def is_number(self, name: str) -> bool:
        return any(column.name == name and column.type in ("bigint", "numeric") for column in self.table.columns)

    @property
    def ages(self) -> list[str]:
        return [name for name in self.attributes if "age" in phrase_of(name) and self.is_number(name)]

    @property
    def age(self) -> str | None:
        return self.ages[0] if len(self.ages) == 1 else None

    @cached_property
    def count_of_patients(self) -> str:
        """By their identifier, where every row has one and some repeat."""
        for name in (name for name, attribute in self.attributes.items() if attribute.identifier):
            pairs = self.cells.select(["dataset", name]).group_by(["dataset", name]).aggregate([])
            if pairs.num_rows < self.cells.num_rows and "" not in pairs[name].to_pylist():
                return f"count(DISTINCT (dataset, {identifier(name)}))"
        return "count(*)"

    def lexicon(self) -> Lexicon:
        lexicon = Lexicon()
        if self.run:
            lexicon.add("run", Name("run", self.run))
        for dataset in self._values("dataset"):
            lexicon.add("dataset", Name("dataset", dataset))
        for phrase, field in self._fields().items():
            lexicon.add("field", field, phrase)
        for name, attribute in self.attributes.items():
            for value in dict.fromkeys([*attribute.values, *([] if self.is_number(name) else self._values(name))]):
                for phrase in _forms(phrase_of(value)) + _shortened(phrase_of(value), name):
                    lexicon.add("cell", Name(name, value), phrase)
        return lexicon

    def _values(self, column: str) -> list[str]:
        distinct = pc.unique(self.cells[column])
        return [value for value in distinct.to_pylist() if value] if len(distinct) <= _MOST_VALUES else []

    def _fields(self) -> dict[Phrase, Name]:
        """An attribute goes by its name, by the column that feeds it, or by a part of its name that no other has."""
        own = {
            (form, Name("attribute", a.name)) for a in self.attributes.values() for form in _forms(phrase_of(a.name))
        }
        parts = {
            (form, Name("attribute", name)) for name in self.attributes for p in _parts(name) for form in _forms(p)
        }
        steps = [step for step in self._mappings if step.attribute in self.attributes]
        columns = {(phrase_of(step.column), Name(self._kind_of(step), step.attribute)) for step in steps}
        starts = {(phrase[:-1], name) for phrase, name in columns if len(phrase) > 2}
        return _unambiguous(starts) | _unambiguous(parts) | _unambiguous(columns) | _unambiguous(own)

    def _kind_of(self, step: MapColumn) -> str:
        """A number beside the name of a column that was converted is in the wrong unit."""
        return "converted" if step.unit not in (None, self.attributes[step.attribute].unit) else "column"


def _parts(name: str) -> list[Phrase]:
    words = phrase_of(name)
    cuts = [part for cut in range(1, len(words)) for part in (words[:cut], words[cut:])]
    return [part for part in cuts if not any((word,) in vocabulary().tags for word in (part[0], part[-1]))]


def _shortened(value: Phrase, attribute: str) -> list[Phrase]:
    """The `Stage IA` of figo_stage is also "IA", since "FIGO stage IA" spends its first word on the attribute."""
    return [value[1:]] if len(value) == 2 and value[0] in phrase_of(attribute) and not value[1].isdigit() else []


def _forms(phrase: Phrase) -> list[Phrase]:
    if not phrase:
        return []
    *head, last = phrase
    plurals = [last[:-1] + "ies", last[:-2] + "es", last + "es", last + "s"]
    plural = plurals[0 if last.endswith("y") else 1 if last.endswith("is") else 2 if last.endswith(("s", "x")) else 3]
    return [phrase, *[(*head, plural)] * (len(last) > 2), *vocabulary().aliases.get("_".join(phrase), [])]


def _unambiguous(pairs: set[tuple[Phrase, Name]]) -> dict[Phrase, Name]:
    meanings = Counter(phrase for phrase, _ in {(phrase, name.text) for phrase, name in pairs})
    return {phrase: name for phrase, name in sorted(pairs, key=lambda pair: pair[1].kind) if meanings[phrase] == 1}
