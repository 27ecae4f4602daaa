"""A run as the graph has it now. Planners decide from this alone, so any process can go on with a run."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from pydantic import TypeAdapter
from sqlalchemy import Connection

from harmolog.lineage.decisions.decision import TABLE_KINDS, Decision, DecisionKind
from harmolog.lineage.decisions.lookup import current_ids, get_decisions, run_revision
from harmolog.lineage.graph.chain import canonical_json
from harmolog.lineage.graph.reading import read_payload
from harmolog.lineage.queries.datasets import Dataset, get_datasets
from harmolog.lineage.queries.runs import Run, nodes_of_run
from harmolog.lineage.queries.standards import StandardVersion, get_standard
from harmolog.primitives.engine.local.execution import Prepared, prepare
from harmolog.primitives.engine.steps.registry import AnyTableStep
from harmolog.primitives.engine.steps.step import TableStep
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.profile import ColumnProfile, value_counts
from harmolog.primitives.tables.table import Table
from harmolog.server.recent import Recent
from harmolog.server.sources.datasets import load_table
from harmolog.server.sources.standards import load_stored

TABLE_STEP: TypeAdapter[TableStep] = TypeAdapter(AnyTableStep)
_recent: Recent[dict[str, Decision]] = Recent(64)


@dataclass
class RunState:
    connection: Connection
    run: Run
    datasets: dict[str, Dataset]
    """By name, in the run's order."""
    target: StandardVersion
    revision: int = 0
    decisions: dict[str, Decision] = field(default_factory=dict)
    """The current ones, questions included, by id. Change them through `add` and `remove`."""
    calls: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The attributes of past calls by their basis: a digest of all that a call's result depends on."""
    tables: dict[str, Table] = field(default_factory=dict)
    profiles: dict[str, dict[str, ColumnProfile]] = field(default_factory=dict)
    """By the id of the call's result, then by column."""
    _prepared: tuple[str, Prepared] | None = None

    @classmethod
    def load(cls, connection: Connection, run: Run) -> Self:
        # The revision is read first: a write between the two reads then shows as a conflict.
        revision = run_revision(connection, run.id)
        calls = (node.attributes for node in nodes_of_run(connection, run.id, "call"))
        return cls(
            connection,
            run,
            {dataset.name: dataset for dataset in get_datasets(connection, run.dataset_ids)},
            get_standard(connection, run.standard_id),
            revision,
            _current_decisions(connection, run.id),
            {call["basis"]: call for call in calls if "basis" in call},
        )

    @cached_property
    def standard(self) -> Standard:
        return load_stored(self.connection, self.target)

    @cached_property
    def _shaping(self) -> set[str]:
        # Removed steps count too, so that a basis never comes back: its calls' decisions may be gone by then.
        return {decision.id for decision in self.decisions.values() if decision.context.position is not None}

    def add(self, decision: Decision) -> None:
        self.decisions[decision.id] = decision
        if decision.context.position is not None:
            self._shaping.add(decision.id)

    def remove(self, decision: Decision) -> None:
        del self.decisions[decision.id]
        self._shaping.discard(decision.id)

    def find(self, kind: DecisionKind, **fields: str | None) -> list[Decision]:
        found = [decision for decision in self.decisions.values() if decision.kind == kind]
        for name, value in fields.items():
            found = [decision for decision in found if getattr(decision, name) == value]
        return found

    def under(self, mapping: Decision, kind: DecisionKind) -> list[Decision]:
        """The decisions of a kind that belong to one column's mapping to one attribute."""
        return self.find(kind, dataset=mapping.dataset, column=mapping.column, attribute=mapping.attribute)

    def mappings(self) -> list[Decision]:
        """The accepted column decisions, in the order of their datasets and columns."""
        place = {name: index for index, name in enumerate(self.all_columns())}
        accepted = self.find("column", status="accepted")
        return sorted(accepted, key=lambda d: place.get((d.dataset or "", d.column or ""), len(place)))

    def questions(self) -> list[Decision]:
        """Those that affect the most rows first."""
        return sorted((d for d in self.decisions.values() if d.status == "open"), key=lambda d: -d.rows)

    def table_decisions(self) -> list[Decision]:
        shaping = [d for d in self.decisions.values() if d.kind in TABLE_KINDS and d.status == "accepted"]
        return sorted(shaping, key=lambda decision: decision.context.position or 0)

    def table_steps(self) -> list[TableStep]:
        return [TABLE_STEP.validate_python(decision.step) for decision in self.table_decisions()]

    def basis(self, *parts: object) -> str:
        """A digest of `parts` and of the steps that shape the tables."""
        return hashlib.sha256(canonical_json([sorted(self._shaping), *parts])).hexdigest()[:24]

    def table(self, dataset: str) -> Table:
        if dataset not in self.tables:
            self.tables[dataset] = load_table(self.connection, self.datasets[dataset])
        return self.tables[dataset]

    def sources_of(self, dataset: str) -> list[str]:
        """The dataset versions whose text can show in a dataset's columns: a transform may read across a join."""
        joined = any(decision.kind == "join" for decision in self.table_decisions())
        return list(self.run.dataset_ids) if joined else [self.datasets[dataset].id]

    def prepared(self) -> Prepared:
        """The tables after their transforms, filters and joins."""
        if self._prepared is None or self._prepared[0] != self.basis():
            sources = {name: self.table(name).cells for name in self.datasets}
            self._prepared = self.basis(), prepare(self.table_steps(), sources)
        return self._prepared[1]

    def counts(self, mapping: Decision) -> dict[str, int]:
        dataset, column = mapping.dataset or "", mapping.column or ""
        # Most profiles hold every value, which saves loading the table and reading the column again.
        if column in self.columns(dataset) and (profile := self.profile(dataset, column)).is_complete:
            return dict(profile.counts)
        return value_counts(self.prepared().tables[dataset][column])

    def profiling(self, dataset: str) -> dict[str, Any] | None:
        """The call that profiled a dataset as it is now shaped, if that has happened."""
        return self.calls.get(self.basis("profile", dataset))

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

    def is_categorical(self, dataset: str, column: str) -> bool:
        """Whether a model may see the column's values: as a person said, or else as its profile has it."""
        said = self.find("categorical", dataset=dataset, column=column)
        return said[0].target == "yes" if said else self.profile(dataset, column).categorical

    def profile(self, dataset: str, column: str) -> ColumnProfile:
        result = (self.profiling(dataset) or {})["result"]
        if result not in self.profiles:
            stored = read_payload(self.connection, result)["columns"]
            self.profiles[result] = {entry["name"]: _profile(entry) for entry in stored}
        return self.profiles[result][column]


def _current_decisions(connection: Connection, run_id: str) -> dict[str, Decision]:
    """Reads only those that are new to this process. While a decision is current, nothing but an erasure changes it."""
    erased, known = current_ids(connection, run_id), _recent.get(run_id) or {}
    fresh = [id for id in erased if id not in known or erased[id] != known[id].erased]
    found = known | {decision.id: decision for decision in (get_decisions(connection, fresh) if fresh else ())}
    return dict(_recent.put(run_id, {id: found[id] for id in erased}))


def _profile(stored: dict[str, Any]) -> ColumnProfile:
    return ColumnProfile(**stored | {"counts": dict(stored["counts"])})


def stored_profile(profile: ColumnProfile) -> dict[str, Any]:
    """The counts go as pairs, because jsonb does not keep the order of keys."""
    return profile.model_dump(mode="json") | {"counts": list(profile.counts.items())}
