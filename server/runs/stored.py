"""An output as it was stored, with the spec and the decisions that made it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from sqlalchemy import Connection

from harmolog.lineage.contents.blocks import read_rows
from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.graph.reading import StoredNode, get_node, read_payload
from harmolog.lineage.queries.datasets import Dataset, get_datasets
from harmolog.lineage.queries.runs import Output, Run, latest_output, nodes_of_run, output_of
from harmolog.primitives.errors import InputError
from harmolog.primitives.spec.files import parse_spec
from harmolog.primitives.spec.spec import Spec
from harmolog.server.door.access import enter_run
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound


@dataclass
class StoredOutput:
    connection: Connection
    run: Run
    node: StoredNode
    _rows: dict[tuple[str, int], Mapping[str, str]] = field(default_factory=dict)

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

    @cached_property
    def output(self) -> Output:
        return output_of(self.node)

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
    def decisions(self) -> list[Decision]:
        """The spec's members, as they stand now."""
        return get_decisions(self.connection, self.node.attributes["cells"])

    def source_row(self, dataset: str, row: int) -> Mapping[str, str]:
        if (dataset, row) not in self._rows:
            self._rows[dataset, row] = read_rows(
                self.connection, self.datasets[dataset].id, "cells", row, 1
            ).to_pylist()[0]
        return self._rows[dataset, row]
