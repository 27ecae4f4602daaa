"""A run as the graph has it now. Planners decide from this alone, so any process can go on with a run."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar, cast

from sqlalchemy import Connection

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.graph.chain import canonical_json
from harmolog.lineage.graph.reading import get_node, read_payload
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.runs import Run, run_of
from harmolog.lineage.queries.standards import StandardVersion
from harmolog.primitives.engine.local.prepared import Prepared, prepare
from harmolog.primitives.engine.steps.step import RowStep
from harmolog.primitives.matching.context import TableContext, table_context
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.counts import commonest, counts_of
from harmolog.primitives.tables.profile import ColumnProfile, profile_table
from harmolog.primitives.tables.table import Table
from harmolog.server.privacy.discretion import Discretion
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.preparing import prepared_once
from harmolog.server.sources.datasets import load_table
from harmolog.server.sources.standards import load_stored

D = TypeVar("D", bound=RunDecision)
T = TypeVar("T")


@dataclass
class RunState:
    connection: Connection
    run: Run
    datasets: dict[str, Dataset]
    """By name, in the run's order."""
    target: StandardVersion
    load: "Callable[[Connection, Run], RunState]"
    """Reads another run."""
    revision: int = 0
    decisions: dict[str, RunDecision] = field(default_factory=dict)
    """The current ones, questions included, by id. Change them through `add` and `remove`."""
    calls: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The attributes of past calls by their basis: a digest of all that a call's result depends on."""
    tables: dict[str, Table] = field(default_factory=dict)
    profiles: dict[str, dict[str, ColumnProfile]] = field(default_factory=dict)
    """By the id of the call's result, then by column."""
    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Other results of calls, by their id."""
    discretions: dict[str, Discretion] = field(default_factory=dict)
    """The latest, by its basis."""
    _contexts: dict[str, TableContext] = field(default_factory=dict)
    _others: "dict[str, RunState]" = field(default_factory=dict)
    _known: dict[Hashable, Any] = field(default_factory=dict)
    _prepared: tuple[str, Prepared] | None = None

    def __post_init__(self) -> None:
        self._by_kind: dict[type[RunDecision], dict[str, RunDecision]] = defaultdict(dict)
        # Removed steps count too, so that a basis never comes back: its calls' decisions may be gone by then.
        self._shaping: set[str] = set()
        for decision in list(self.decisions.values()):
            self.add(decision)

    @cached_property
    def standard(self) -> Standard:
        return load_stored(self.connection, self.target)

    def add(self, decision: RunDecision) -> None:
        self.decisions[decision.id] = self._by_kind[type(decision)][decision.id] = decision
        if decision.context.position is not None:
            self._shaping.add(decision.id)

    def remove(self, decision: Decision) -> None:
        del self._by_kind[type(self.decisions.pop(decision.id))][decision.id]
        self._shaping.discard(decision.id)

    def find(self, kind: type[D], /, **fields: str | None) -> list[D]:
        found = chain.from_iterable(own.values() for each, own in self._by_kind.items() if issubclass(each, kind))
        wanted = fields.items()
        return cast(list[D], [decision for decision in found if wanted <= decision.__dict__.items()])

    def _accepted(self, wanted: Callable[[type[RunDecision]], bool]) -> Iterator[RunDecision]:
        return (d for kind in self._by_kind if wanted(kind) for d in self.find(kind, status="accepted"))

    def mappings(self) -> list[RunDecision]:
        """The decisions that give a column an attribute, in the order of their datasets and columns."""
        place = {name: index for index, name in enumerate(self.all_columns())}
        accepted = self._accepted(lambda kind: kind.maps)
        return sorted(accepted, key=lambda d: place.get((d.dataset, d.column), len(place)))

    def contested(self) -> dict[tuple[str, str], list[RunDecision]]:
        """The mappings that fill the same attribute of the same rows, by stack and attribute."""
        filling = defaultdict(list)
        for mapping in self.mappings():
            filling[self.stack(mapping.dataset), mapping.attribute or ""].append(mapping)
        return {place: mappings for place, mappings in filling.items() if len(mappings) > 1}

    def is_key(self, attribute: str) -> bool:
        """Whether a table of the run's submission knows its rows by it."""
        return self.run.submission and any(attribute in table.key for table in self.standard.tables)

    def questions(self) -> list[RunDecision]:
        """Those that affect the most rows first, and of those the steps, which may settle the others."""
        return sorted((d for d in self.decisions.values() if d.status == "open"), key=lambda d: (-d.rows, not d.shapes))

    def table_decisions(self) -> list[RunDecision]:
        return sorted(self._accepted(lambda kind: kind.shapes), key=lambda d: d.context.position or 0)

    def table_steps(self) -> list[RowStep]:
        return [step for decision in self.table_decisions() if (step := decision.table_step())]

    def next_position(self) -> int:
        return 1 + max((self.decisions[id].context.position or 0 for id in self._shaping), default=-1)

    def basis(self, *parts: object) -> str:
        """A digest of `parts` and of the steps that shape the tables."""
        return hashlib.sha256(canonical_json([sorted(self._shaping), *parts])).hexdigest()[:24]

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Works something out once for each shape of the tables."""
        if (key := (key, frozenset(self._shaping))) not in self._known:
            self._known[key] = compute()
        return cast(T, self._known[key])

    def other(self, run_id: str) -> "RunState":
        if run_id not in self._others and (node := get_node(self.connection, run_id, "run")):
            self._others[run_id] = self.load(self.connection, run_of(node))
        return self._others[run_id]

    def result(self, id: str) -> dict[str, Any]:
        if id not in self.results:
            self.results[id] = read_payload(self.connection, id)
        return self.results[id]

    def table(self, dataset: str) -> Table:
        if dataset not in self.tables:
            self.tables[dataset] = load_table(self.connection, self.datasets[dataset])
        return self.tables[dataset]

    def sources_of(self, dataset: str) -> list[str]:
        """The dataset versions whose text can show in a dataset's columns: a transform may read across a join."""
        joined = any(len(step.datasets()) > 1 for step in self.table_steps())
        return list(self.run.dataset_ids) if joined else [self.datasets[dataset].id]

    def prepared(self) -> Prepared:
        """The tables after their transforms, filters and joins."""
        if self._prepared is None or self._prepared[0] != self.basis():
            sources = {name: self.table(name).cells for name in self.datasets}
            self._prepared = self.basis(), prepared_once(self.run.dataset_ids, self.table_steps(), sources)
        return self._prepared[1]

    def prepared_before(self, decision: Decision | None) -> Prepared:
        """The tables as the steps before this one leave them. A new step or a proposal comes after them all."""
        position = decision.context.position if decision else None
        if position is None:
            return self.prepared()
        earlier = [d.table_step() for d in self.table_decisions() if (d.context.position or 0) < position]
        return prepare(list(filter(None, earlier)), {name: self.table(name).cells for name in self.datasets})

    def counts(self, mapping: RunDecision) -> dict[str, int]:
        dataset, column = mapping.dataset, mapping.column
        # Most profiles hold every value, which saves loading the table and reading the column again.
        if column in self.columns(dataset) and (profile := self.profile(dataset, column)).is_complete:
            return dict(profile.counts)
        return commonest(counts_of(self.prepared().tables[dataset], column))

    def profiling(self, dataset: str) -> dict[str, Any] | None:
        """The call that profiled a dataset as it is now shaped, if that has happened."""
        return self.calls.get(self.once(("basis of profile", dataset), lambda: self.basis("profile", dataset)))

    def is_profiled(self) -> bool:
        return all(self.profiling(dataset) for dataset in self.datasets)

    def was_ever_profiled(self) -> bool:
        return any("stack" in call for call in self.calls.values())

    def has_output(self) -> bool:
        return any(call.get("name") == "materialize_mapping" for call in self.calls.values())

    def columns(self, dataset: str) -> list[str]:
        """The dataset's own and derived columns, as far as the run is about them."""
        call = self.profiling(dataset)
        return list(call["columns"]) if call else []

    def all_columns(self) -> Iterator[tuple[str, str]]:
        return ((dataset, column) for dataset in self.datasets for column in self.columns(dataset))

    def stack(self, dataset: str) -> str:
        """The leftmost of the datasets that are joined with this one, which together fill the same rows."""
        call = self.profiling(dataset)
        return str(call["stack"]) if call else dataset

    def context(self, dataset: str) -> TableContext:
        """What the table as a whole says: whom its rows are about, and which disease."""
        result = (self.profiling(dataset) or {})["result"]
        if result not in self._contexts:
            profiles = [self.profile(dataset, column) for column in self.columns(dataset)]
            self._contexts[result] = table_context(dataset, profiles, self.table(dataset).groups)
        return self._contexts[result]

    def profile(self, dataset: str, column: str) -> ColumnProfile:
        result = (self.profiling(dataset) or {})["result"]
        if result not in self.profiles:
            stored = read_payload(self.connection, result)["columns"]
            self.profiles[result] = {entry["name"]: _profile(entry) for entry in stored}
        return self.profiles[result][column]

    def source_profile(self, dataset: str, column: str) -> ColumnProfile:
        """Of the file's own column, before any step."""
        if column in self.columns(dataset) and not self.table_steps():
            return self.profile(dataset, column)
        table = self.table(dataset)
        return self.once(
            ("source profile", dataset, column),
            lambda: profile_table(replace(table, cells=table.cells.select([column])))[0],
        )

    def is_computed(self, dataset: str, column: str) -> bool:
        return column not in self.datasets[dataset].columns


def _profile(stored: dict[str, Any]) -> ColumnProfile:
    return ColumnProfile(**stored | {"counts": dict(stored["counts"])})


def stored_profile(profile: ColumnProfile) -> dict[str, Any]:
    """The counts go as pairs, because jsonb does not keep the order of keys."""
    return profile.model_dump(mode="json") | {"counts": list(profile.counts.items())}
