"""The trail of an explanation, through a bundle's records in the place of the database."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.graph.reading import StoredNode
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.history import UNDOING
from harmolog.primitives.errors import UnknownName
from harmolog.server.audit.bundle.bundle import Bundle
from harmolog.server.audit.bundle.output import InferredOutput
from harmolog.server.audit.occurrences import Occurrences
from harmolog.server.audit.trail import Trail
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.story import Step, told
from harmolog.server.sources.spelling import meant


class BundleTrail(Trail):
    def __init__(self, work: Work, bundle: Bundle) -> None:
        super().__init__(work)
        self.bundle = bundle

    def steps(self) -> list[Step]:
        every, nodes, ended = self.bundle.nodes, self._ancestry(), defaultdict(list)
        for edge in (edge for node in every.values() for edge in node.links):
            if edge.relation == "wasInvalidatedBy" and edge.subject in nodes and edge.object in every:
                ended[edge.object].append(edge.subject)
        calls = [call for node in nodes.values() if node.type == "result" for call in self._linked(node, "call")]
        nodes |= {node.id: node for node in (*calls, *map(every.__getitem__, ended))}
        models = {call.id: model.attributes["name"] for call in calls for model in self._linked(call, "model")}
        decisions = {id: decision for id, decision in self.bundle.decisions.items() if id in nodes}
        makers = ((id, maker) for id in decisions for maker in self._linked(nodes[id], "operation"))
        undone = [id for id, maker in makers if maker.attributes["name"] == UNDOING]
        return told(nodes, decisions, models, undone, {**self.applied, **ended})

    def _ancestry(self) -> dict[str, StoredNode]:
        """As `ancestry.sql` walks."""
        waiting, found = [*self.entities, *self.applied, *(id for ids in self.applied.values() for id in ids)], {}
        while waiting:
            if (id := waiting.pop()) not in found and (node := self.bundle.nodes.get(id)):
                found[id] = node
                if node.type not in ("dataset", "output"):
                    waiting += [*node.objects("wasDerivedFrom"), *node.objects("wasRevisionOf")]
        return found

    def _linked(self, node: StoredNode, type: str) -> list[StoredNode]:
        linked = map(self.bundle.nodes.get, [*node.objects("wasGeneratedBy"), *node.objects("wasAssociatedWith")])
        return [other for other in linked if other and other.type == type]

    def successors(self, ids: Sequence[str]) -> dict[str, list[Decision]]:
        found = defaultdict(list)
        for id, decision in self.bundle.decisions.items():
            node = self.bundle.nodes[id]
            for old in {*node.objects("wasRevisionOf"), *node.objects("wasDerivedFrom", "question")}:
                found[old].append(decision)
        return found

    def find_value(self, stored: StoredOutput, column: str, attribute: str, typed: str) -> Occurrences:
        if not isinstance(stored, InferredOutput):
            return super().find_value(stored, column, attribute, typed)
        cells = stored.table()[attribute]
        decided = [d for d in stored.on_values(attribute) if column in (attribute, d.column)]
        known = {*pc.unique(cells).to_pylist(), *(decision.value or "" for decision in decided)}
        if not (values := meant(typed, sorted(known))):
            raise UnknownName("value", typed, known, place=f"what the bundle shows of column {column}")
        own = [decision for decision in decided if decision.value == values[0]]
        if any(decision.target != values[0] for decision in own):
            self.notes.append(f"These are all the cells that hold what {values[0]!r} became, whatever their source.")
        texts = pa.array([decision.target or "" for decision in own] or values[:1])
        return Occurrences(np.flatnonzero(pc.is_in(cells, texts)), [decision.id for decision in own])

    def _earlier(self, stored: StoredOutput, names: set[str]) -> Iterator[tuple[Dataset, StoredOutput]]:
        """A bundle ends at its own run's sources."""
        self.entities += [dataset.id for dataset in stored.datasets.values() if dataset.name in names]
        return iter(())
