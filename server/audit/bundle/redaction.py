"""A run's decisions and its spec with no more of a patient's text than its report may show."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

import pyarrow as pa
from pydantic import BaseModel

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.queries.datasets import list_datasets
from harmolog.primitives.engine.expressions.tree import Call, Number, Text, call, columns_in
from harmolog.primitives.engine.spec import Spec, SpecDataset, dump_spec
from harmolog.primitives.engine.steps.step import Step
from harmolog.primitives.tables.assumptions import Assumptions
from harmolog.primitives.tables.parts import LongTable, parts_of
from harmolog.server.audit.report.content import Entry
from harmolog.server.audit.report.entries import Entries
from harmolog.server.privacy.disclosure import WITHHELD, Disclosure
from harmolog.server.privacy.quotes import whole
from harmolog.server.runs.decision import RunDecision

WHOLE, REDACTED = '"format": "harmolog-spec"', '"format": "harmolog-redacted-spec"'
_SENTENCE_END = re.compile(r"(?<=\.) ")
Model = TypeVar("Model", bound=BaseModel)


class BundleEntries(Entries):
    """Memory also cites the past answers that it did not reuse. Those are other runs', and stay behind."""

    def entry(self, decision: RunDecision) -> Entry:
        entry = super().entry(decision)
        if decision.by in ("user", "precedent"):
            return entry
        sentences = (WITHHELD if self._cites_a_stranger(each) else each for each in _SENTENCE_END.split(entry.reason))
        return entry.model_copy(update={"reason": " ".join(sentences)})

    def _cites_a_stranger(self, sentence: str) -> bool:
        return "dataset " in sentence and any(whole(f"dataset {name}").search(sentence) for name in self._strangers)

    @cached_property
    def _strangers(self) -> set[str]:
        every = list_datasets(self.stored.connection, self.stored.run.project_id)
        return {dataset.name for dataset in every} - self.stored.datasets.keys()


def shown_of(decision: RunDecision, entry: Entry) -> dict[str, Any]:
    """What stands in for a decision's payload, with what has become of the decision."""
    offered = (c for c in decision.candidates if c.target == entry.target or c.target in _targets(entry))
    shown = entry.model_dump(mode="json", include={"value", "target", "reason"})
    shown["candidates"] = [{"target": candidate.target, "score": candidate.score} for candidate in offered]
    shown |= fate_of(decision)
    return {name: value for name, value in shown.items() if value is not None}


def fate_of(decision: Decision) -> dict[str, Any]:
    return decision.model_dump(mode="json", include={"standing", "ended"}, exclude_defaults=True)


def _targets(entry: Entry) -> set[str]:
    return {candidate.target for candidate in entry.rejected}


def _taken(spec: Spec) -> set[str]:
    return {name for table in spec.tables for name in (*table.reads, *table.own)}


def public_cells(spec: Spec, cells: pa.Table | LongTable) -> pa.Table | LongTable:
    """Of a submission's flat table, only the attributes that its tables are made of are handed in."""
    taken = _taken(spec)

    def read(names: Sequence[str]) -> Iterator[pa.Table]:
        for part in parts_of(cells, names):
            yield pa.table({name: part[name] if name in taken else pa.repeat(WITHHELD, len(part)) for name in names})

    return LongTable(cells.column_names, cells.num_rows, read) if spec.tables else cells


def public_spec(entries: Entries) -> str:
    """If the rest would not replay to the output, its format is one that `apply` refuses."""
    stored, discretion, spec = entries.stored, entries.discretion, entries.stored.spec
    sieves, layout = _Sieves(entries), spec.layout()
    steps = tuple(sieves.of(step, makers).model(step) for step, makers in zip(spec.steps, stored.makers, strict=True))
    datasets = tuple(_without_labels(entries, dataset) for dataset in spec.datasets)
    taken = _taken(spec)
    given = {(m.dataset, m.column) for m in spec.maps.values() if not spec.tables or m.attribute in taken}
    assumptions = tuple(_assumed(a, discretion.column(a.dataset, a.column), given) for a in spec.assumptions)
    asks = tuple(map(discretion.of_software, spec.asks))
    public = spec.model_copy(update={"steps": steps, "datasets": datasets, "assumptions": assumptions, "asks": asks})
    if public == spec:
        return stored.spec_text
    reads_alike = all(
        old.reading.labels.get(column) == new.reading.labels.get(column)
        for old, new in zip(spec.datasets, datasets, strict=True)
        for column in layout.needed(old.name)
    )
    return dump_spec(public).replace(WHOLE, WHOLE if reads_alike and steps == spec.steps else REDACTED, 1)


def _without_labels(entries: Entries, dataset: SpecDataset) -> SpecDataset:
    labels = {}
    for name, codes in dataset.reading.labels.items():
        column = entries.discretion.column(dataset.name, name)
        if not column.identifying and not any(column.objection(label) for label in codes.values()):
            labels[name] = codes
    return dataset.model_copy(update={"reading": dataset.reading.model_copy(update={"labels": labels})})


def _assumed(assumed: Assumptions, column: Disclosure, given: Collection[tuple[str, str]]) -> Assumptions:
    """The codes are in lower case or digests, so they go only where all the values may."""
    codes = {} if column.shows_all else {"codes": (), "closed": False, "shares": (), "groups": None}
    if assumed.groups and any((assumed.dataset, name) not in given for name in (assumed.column, assumed.groups.key)):
        # Whoever can guess the identifiers would learn of patients what the output does not tell.
        codes["groups"] = None
    return assumed.model_copy(update=codes | ({} if assumed.scale and column.statistics() else {"scale": None}))


class _Sieves:
    def __init__(self, entries: Entries) -> None:
        stored, self.discretion = entries.stored, entries.discretion
        self.names = _names(stored.spec) | {name for dataset in stored.datasets.values() for name in dataset.columns}
        self.hidden: dict[str, set[str | None]] = {}
        self.shown: dict[tuple[str, str], set[str | None]] = {}
        for decision in stored.decisions:
            entry = entries.entry(decision)
            if hidden := {decision.value, decision.target} - {entry.value, entry.target}:
                self.hidden[decision.id] = hidden
            self.shown.setdefault((decision.dataset, decision.column), set()).update((entry.value, entry.target))

    def of(self, step: Step, makers: Collection[str]) -> "_Sieve":
        places = [(name.dataset, name.column) for name in step.reads()]
        return _Sieve(
            self.names.union(*(self.shown.get(place, ()) for place in places)),
            [self.discretion.column(*place) for place in places or [("", "")]],
            {text for id in makers for text in self.hidden.get(id, ()) if text},
        )


def _names(spec: Spec) -> set[str | None]:
    made = (name.column for step in spec.steps for name in step.makes())
    return {*spec.standard.by_name, *(dataset.name for dataset in spec.datasets), *made}


@dataclass
class _Sieve:
    """Goes by the shape of a step's fields, so that it also holds for a kind of step that is added later."""

    public: Collection[str | None]
    columns: list[Disclosure]
    """Those that the step reads."""
    hidden: Collection[str]
    """What the report withholds of the decisions that the step is made of."""
    _numbers: Iterator[int] = field(default_factory=lambda: count(1))

    def model(self, part: Model) -> Model:
        words = {name for name, about in type(part).model_fields.items() if "Literal[" in str(about.annotation)}
        return part.model_copy(update={name: self._field(value) for name, value in part if name not in words})

    def _field(self, value: Any) -> Any:
        if isinstance(value, Call | Text | Number):
            return call("concat", Text(text=WITHHELD), *columns_in(value)) if self.hidden else value
        if isinstance(value, BaseModel):
            return self.model(value)
        if isinstance(value, dict):
            return {key: self._field(item) for key, item in value.items() if self._may_list(key, item)}
        if isinstance(value, tuple):
            return tuple(self._field(i) if self._may_list(i) else f"[withheld {next(self._numbers)}]" for i in value)
        typed = isinstance(value, str) and value not in self.public and any(value in text for text in self.hidden)
        return WITHHELD if typed and value else value

    def _may_list(self, *items: Any) -> bool:
        """A list in a step is of names or of cells."""
        texts = (item for item in items if isinstance(item, str) and item not in self.public)
        return not any(column.objection(text) for text in texts for column in self.columns)
