"""What a bundle proves, what it cannot, and where it fails."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa

from harmolog.lineage.verification.extract import chain_faults, count_gaps, text_faults
from harmolog.primitives.deliver.tables import make_tables
from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted
from harmolog.server.audit.bundle import manifest as named
from harmolog.server.audit.bundle import origins
from harmolog.server.audit.bundle.archive import Damaged
from harmolog.server.audit.bundle.bundle import Bundle, open_bundle
from harmolog.server.audit.bundle.crate import parts_in
from harmolog.server.audit.bundle.manifest import seal_faults
from harmolog.server.audit.bundle.redaction import public_cells
from harmolog.server.audit.bundle.replaying import Replayed, replay
from harmolog.server.audit.signing import PublicKey
from harmolog.server.door.files import File
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.output import csv_sha256, table_files

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, pa.ArrowException)


@dataclass
class Proof:
    bundle: Bundle
    key: str | None
    """The fingerprint that the reader trusts."""
    faults: list[str] = field(default_factory=list)
    first_bad_record: str | None = None
    replayed: Replayed | None = None

    def check(self, sources: Sequence[File]) -> None:
        """Each stage trusts those before it, so the first that fails is the last."""
        bundle, archive = self.bundle, self.bundle.archive
        stages = {
            named.MANIFEST: lambda: [*seal_faults(archive, bundle.manifest), *archive.faults()] or self._key_faults(),
            named.RECORDS: self._record_faults,
            named.TEXTS: self._text_faults,
            named.OUTPUT: self._output_faults,
            named.LOCKED: lambda: self._replay_faults(sources),
        }
        for place, stage in stages.items():
            self._try(place, stage)
            if self.faults:
                return self._try(named.CRATE, self._unlisted) if place == named.MANIFEST else None
        return None

    def _try(self, place: str, stage: Callable[[], Iterable[str]]) -> None:
        try:
            self.faults += stage()
        except Damaged as damage:
            self.faults += [] if str(damage) in self.faults else [str(damage)]
        except InputError:
            raise
        except _MALFORMED as error:
            self.faults.append(f"{place} holds what Harmolog cannot have written ({type(error).__name__}).")

    def _unlisted(self) -> Iterator[str]:
        """Names a file that was taken out of both the zip and the manifest."""
        archive = self.bundle.archive
        if not any(fault.startswith(named.CRATE) for fault in self.faults):
            lacking = (name for name in parts_in(archive.read(named.CRATE)) if name not in archive.sizes)
            yield from [fault for name in lacking if (fault := f"{name} is missing.") not in self.faults]

    def _key_faults(self) -> list[str]:
        return key_faults("bundle", self.bundle.manifest.public_key, self.key)

    def _record_faults(self) -> Iterator[str]:
        bundle, manifest = self.bundle, self.bundle.manifest
        for node, fault in chain_faults(bundle.records, manifest.head):
            self.first_bad_record = self.first_bad_record or node.id
            yield f"{named.RECORDS}: record {node.seq}, {node.id}, {fault}."
        nodes = {node.id: node for node in bundle.records}
        named_only = manifest.standard and manifest.standard.id
        run, output = nodes[manifest.run], nodes[manifest.output]
        if (output.run_id, output.project_id) != (run.id, manifest.head.id):
            yield f"{named.RECORDS}: {output.id} is not of the run and project that the manifest names."
        needed = [*output.objects("wasDerivedFrom"), *output.attributes["cells"], run.attributes["standard_id"]]
        lacking = (id for id in needed if id not in nodes and id != named_only)
        yield from (f"{named.RECORDS} lacks {id}, which the output rests on." for id in lacking)

    def _text_faults(self) -> Iterator[str]:
        bundle = self.bundle
        for id in text_faults({node.id: node for node in bundle.records}, bundle.texts):
            yield f"{named.TEXTS}: the text of {id} is not the one that its record vouches for."
        for id in bundle.nodes[bundle.output.id].attributes["cells"]:
            typed(bundle.decisions[id])
        if self.spec_is_whole and (bundle.nodes[bundle.output.spec].payload or {})["text"] != bundle.spec_text:
            yield f"{named.SPEC} is not the spec of record {bundle.output.spec}."

    def _output_faults(self) -> Iterator[str]:
        bundle, output = self.bundle, self.bundle.output
        recorded = {named.TABLES + table.file: table.sha256 for table in output.tables} or {named.OUTPUT: output.sha256}
        listed = {n: f.sha256 for n, f in bundle.manifest.files.items() if n in recorded or n.startswith(named.TABLES)}
        for name in {**recorded, **listed}:
            if recorded.get(name) != listed.get(name):
                yield f"{name} is not what record {output.id} vouches for."

    def _replay_faults(self, sources: Sequence[File]) -> Iterator[str]:
        bundle, datasets = self.bundle, list(self.bundle.datasets)
        self.replayed = replay(bundle, sources)
        if not self.replayed:
            return
        made, listed = self.replayed.made, bundle.manifest.files[named.OUTPUT].sha256
        public = csv_sha256(public_cells(self.replayed.spec, made.coded))
        if public != listed or (bundle.output.tables and csv_sha256(made.coded) != bundle.output.sha256):
            yield f"{named.OUTPUT} is not what the spec makes of the sources."
        elif csv_sha256(origins.as_text(made.origins, datasets)) != bundle.manifest.files[named.ORIGINS].sha256:
            yield f"{named.ORIGINS} does not hold the source rows that the spec takes."
        elif table_files(make_tables(self.replayed.spec, made.coded, made.waiting)) != bundle.output.tables:
            yield f"The files in {named.TABLES} are not what the spec makes of the sources."

    @property
    def spec_is_whole(self) -> bool:
        text = self.bundle.texts.get(self.bundle.output.spec)
        return bool(text and text.opening)

    def findings(self) -> Iterator[tuple[bool, str]]:
        """Of a sound bundle: each claim, and whether it was proved."""
        bundle, manifest = self.bundle, self.bundle.manifest
        yield True, "Its files are as they were signed: none was changed, added or removed."
        yield signer_finding(self.key)
        what = "The tables are those" if bundle.output.tables else "The output is the one"
        yield True, f"{what} that record {bundle.output.id} names, and each of its decisions is here."
        yield True, f"Its {counted(len(bundle.records), 'record')} hold each other's hashes, wherever two adjoin."
        if self.replayed:
            yield True, "The source files are those on record, and the spec on record makes this very output of them."
        else:
            yield False, "That the output follows from the sources. Give each source file to --source."
        if not (self.replayed or self.spec_is_whole):
            yield False, "That the spec is the one on record: part of it is withheld, and only the sources unlock that."
        gaps = counted(count_gaps(bundle.records, manifest.head), "gap")
        yield False, f"What other records lie between these ({gaps}), or that the history was never rewritten."
        told = "the decisions' texts, a shared standard's hash, the report, PROV, SSSOM and checks"
        yield False, f"That {told} are true to the record."
        yield False, "That a decision was right, or that a name or time is true. These, too, are the signer's word."


def key_faults(what: str, signer: PublicKey, trusted: str | None) -> list[str]:
    if trusted in (None, signer.fingerprint):
        return []
    return [f"The {what} was signed by the key {signer.fingerprint}, and not by {trusted}."]


def signer_finding(trusted: str | None) -> tuple[bool, str]:
    if trusted:
        return True, "It was signed with the key whose fingerprint you gave."
    return False, (
        "Who signed it. Anyone can forge all of it and sign that with a key of their own: "
        "get the sender's fingerprint by another way, and give it to --key."
    )


@contextmanager
def proved(file: File, key: str | None, sources: Sequence[File] = ()) -> Iterator[Proof]:
    """For work on a bundle, which must be sound."""
    with open_bundle(file) as bundle:
        proof = Proof(bundle, key)
        proof.check(sources)
        if proof.faults:
            raise Damaged(f"{file.name} does not verify. {' '.join(proof.faults[:3])}")
        try:
            yield proof
        except _MALFORMED as error:
            if isinstance(error, InputError):
                raise
            raise Damaged(f"{file.name} holds what Harmolog cannot have written ({type(error).__name__}).") from error
