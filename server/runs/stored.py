"""An output as it was stored, with the spec and the decisions that made it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Self, cast

import pyarrow as pa
from sqlalchemy import Connection

from harmolog.lineage.contents.blocks import BLOCK_ROWS, Part, read_rows, read_table
from harmolog.lineage.decisions.lookup import find_decisions, get_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import StoredNode, among, get_node, read_payload
from harmolog.lineage.queries.datasets import Dataset, get_datasets
from harmolog.lineage.queries.links import recent_ids
from harmolog.lineage.queries.runs import Output, Run, latest_output, nodes_of_run, output_of
from harmolog.primitives.deliver.tables import MadeTable, make_tables
from harmolog.primitives.engine.cells import SourceCell, Trace
from harmolog.primitives.engine.spec import Spec, parse_spec
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.trace import Tracer
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.limits import check_held_shape
from harmolog.primitives.tables.parts import LongTable
from harmolog.server.door.access import enter_run, may_see, visible_projects
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.registry import KINDS, typed
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.view import is_stale
from harmolog.server.sources.datasets import load_table, stored_cells

_KEPT_BLOCKS = 16


@dataclass
class StoredOutput:
    connection: Connection
    run: Run
    node: StoredNode
    _blocks: dict[tuple[str, int], pa.Table] = field(default_factory=dict)
    has_blocks: ClassVar[bool] = True

    @classmethod
    def find(cls, work: Work, run_id: str, output_id: str | None = None) -> Self:
        """A run's newest output, or the one named."""
        run, connection = enter_run(work, run_id), work.connection
        node = get_node(connection, output_id, "output") if output_id else latest_output(connection, run.id)
        if node and node.run_id == run.id:
            return cls(connection, run, node)
        if output_id:
            known = [node.id for node in nodes_of_run(connection, run.id, "output")]
            raise NotFound("output", output_id, known, place=f"run {run.id}")
        raise InputError(f"Run {run.id} has no output yet. Go on with it: harmolog resume {run.id}")

    @classmethod
    def named(cls, work: Work, id: str) -> Self:
        """An output by its own id, or a run's newest by the run's."""
        node = get_node(work.connection, id, "output")
        if node and may_see(work, node.project_id):
            return cls.find(work, node.run_id or "", id)
        if id.startswith("output-"):
            project_ids = [project.id for project in visible_projects(work)]
            raise NotFound("output", id, recent_ids(work.connection, project_ids, "output"))
        return cls.find(work, id)

    @property
    def erased(self) -> bool:
        return any(dataset.erased for dataset in self.datasets.values())

    @cached_property
    def output(self) -> Output:
        return output_of(self.node)

    @cached_property
    def cells(self) -> pa.Table | LongTable:
        return stored_cells(self.connection, self.node.id, self.output.columns, self.output.rows)

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        return {dataset.name: dataset for dataset in get_datasets(self.connection, self.run.dataset_ids)}

    @cached_property
    def spec_text(self) -> str:
        return str(read_payload(self.connection, self.output.spec)["text"])

    @cached_property
    def spec(self) -> Spec:
        return parse_spec(self.spec_text)

    @cached_property
    def makers(self) -> list[list[str]]:
        """For each step of the spec, the ids of its decisions, other than those on single values."""
        node = get_node(self.connection, self.output.spec, "spec")
        return list(node.attributes["steps"]) if node else []

    @cached_property
    def decisions(self) -> list[RunDecision]:
        """The spec's members, as they stand now."""
        return list(map(typed, get_decisions(self.connection, self.node.attributes["cells"])))

    def members(self, **wanted: Collection[str]) -> list[RunDecision]:
        """Those of `decisions` whose fields are among these. There may be thousands, and a cell rests on few."""
        conditions = (among(getattr(DecisionRow, name), texts) for name, texts in wanted.items())
        found = find_decisions(self.connection, of_run(self.run.id), *conditions) if all(wanted.values()) else []
        return [typed(decision) for decision in found if decision.id in self.node.attributes["cells"]]

    @cached_property
    def on_columns(self) -> list[RunDecision]:
        """The members that are about more than one value."""
        return self.members(kind=KINDS.keys() - {ValueDecision.name})

    @cached_property
    def made(self) -> dict[str, MadeTable]:
        """A submission's tables, as the spec makes them of the flat table."""
        return make_tables(self.spec, self.cells, self.node.attributes.get("waiting", ()))

    def require_held(self, work: str) -> None:
        """For work that cannot go a part at a time."""
        check_held_shape(work, self.output.rows, len(self.output.columns))

    @property
    def stale(self) -> bool:
        return is_stale(self.connection, self.node)

    def table(self, part: Part = "cells") -> pa.Table:
        return self.cells if part == "cells" else read_table(self.connection, self.node.id, part)

    def source_table(self, dataset: str) -> pa.Table:
        return load_table(self.connection, self.datasets[dataset]).cells

    def source_row(self, dataset: str, row: int) -> Mapping[str, str]:
        return dict(self._row(self.datasets[dataset].id, "cells", row).to_pylist()[0])

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.spec, self.source_row)

    def trace(self, row: int, attribute: str) -> Trace:
        """Recomputes a cell from its sources. Rows count from 0."""
        return self.tracer.trace(self._row(self.node.id, "origins", row).to_pylist()[0], attribute)

    def cells_behind(self, row: int, column: str) -> list[SourceCell]:
        """A source column's cells in the rows that an output row came from, whether or not the column was used."""
        (origin,) = self._row(self.node.id, "origins", row).to_pylist()
        places = [
            (name, at)
            for name, dataset in self.datasets.items()
            if column in dataset.columns
            for at in origin[name] or ()
        ]
        return [SourceCell(name, at, column, self.source_row(name, at)[column]) for name, at in places]

    def decisions_behind(self, traces: Iterable[Trace]) -> list[str]:
        """The ids of the decisions that made some cells."""
        ids, traces = [], list(traces)
        texts = {text for found in traces for _, text in found.mapped}
        on_values = {(*d.place, d.value): [d.id] for d in self.members(kind=[ValueDecision.name], value=texts)}
        for found in traces:
            for index, text in found.mapped:
                step = cast(MapColumn, self.spec.steps[index])
                ids += on_values.get((step.dataset, step.column, step.attribute, text), [])
            ids += [id for index in found.steps for id in self.makers[index]]
        return list(dict.fromkeys(ids))

    def _row(self, node_id: str, part: Part, row: int) -> pa.Table:
        """One row, from a block that is kept for its neighbours."""
        key = node_id, row - row % BLOCK_ROWS
        if key not in self._blocks:
            if len(self._blocks) >= _KEPT_BLOCKS:
                self._blocks.clear()
            self._blocks[key] = read_rows(self.connection, node_id, part, key[1], BLOCK_ROWS)
        return self._blocks[key].slice(row % BLOCK_ROWS, 1)
