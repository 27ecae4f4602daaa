"""A bundle as it is read. Nothing here is checked: `proof.py` does that, before anything else uses it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pyarrow as pa
from pyarrow import csv

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.projection import PROJECTED_TYPES
from harmolog.lineage.decisions.records import decision_of
from harmolog.lineage.graph.reading import StoredNode
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.runs import Output, Run, output_of, run_of
from harmolog.lineage.verification.extract import Text, read_records, read_texts
from harmolog.server.audit.bundle.archive import Archive, open_archive
from harmolog.server.audit.bundle.manifest import RECORDS, SPEC, TEXTS, Manifest, read_manifest
from harmolog.server.door.files import File
from harmolog.server.privacy.disclosure import WITHHELD

_BLOCK_BYTES = 16 << 20


@dataclass
class Bundle:
    name: str
    archive: Archive
    manifest: Manifest
    resources: ExitStack
    """What lasts while it is open."""

    @cached_property
    def records(self) -> list[StoredNode]:
        return read_records(self.archive.read(RECORDS))

    @cached_property
    def texts(self) -> dict[str, Text]:
        return read_texts(self.archive.read(TEXTS))

    @cached_property
    def nodes(self) -> dict[str, StoredNode]:
        """With as much of their payloads as is here."""
        bodies = {id: text.opening.body if text.opening else text.shown for id, text in self.texts.items()}
        nodes = {node.id: replace(node, payload=bodies.get(node.id) or {}) for node in self.records}
        if (standard := self.manifest.standard) and standard.id not in nodes:
            facts: dict[str, Any] = {"id": standard.id, "attributes": standard.model_dump(), "time": standard.time}
            nodes[standard.id] = replace(
                nodes[self.manifest.head.id], **facts, type="standard", seq=0, actor=WITHHELD, links=[]
            )
        return nodes

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        return {id: decision_of(node) for id, node in self.nodes.items() if node.type in PROJECTED_TYPES}

    @cached_property
    def run(self) -> Run:
        return run_of(self.nodes[self.manifest.run])

    @cached_property
    def output(self) -> Output:
        return output_of(self.nodes[self.manifest.output])

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        nodes = [self.nodes[id] for id in self.run.dataset_ids]
        return {n.attributes["name"]: Dataset(id=n.id, author=n.actor, time=n.time, **n.attributes) for n in nodes}

    @cached_property
    def spec_text(self) -> str:
        return self.archive.read(SPEC).decode()

    def table(self, name: str, columns: list[str]) -> pa.Table:
        """One of its CSV files, whose dialect is known."""
        if not columns:
            return pa.table({})
        texts = csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string()), include_columns=columns)
        with self.archive.open(name) as member:
            reading = csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES)
            return csv.read_csv(member, reading, csv.ParseOptions(newlines_in_values=True), texts)


@contextmanager
def open_bundle(file: File) -> Iterator[Bundle]:
    with file.on_disk() as path, open_archive(path, file.name) as archive, ExitStack() as resources:
        yield Bundle(file.name, archive, read_manifest(archive, file.name), resources)
