"""A download of OMOP's vocabularies from Athena, as a folder or a zip."""

import hashlib
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import IO, cast
from zipfile import BadZipFile, ZipFile
from zipfile import Path as ZipPath

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from harmolog.primitives.errors import InputError
from harmolog.primitives.progress import reported
from harmolog.primitives.standards.vocabularies.source import Batch, Progress, VocabularySource, names, terms

_CONCEPT = ("concept_id", "vocabulary_id", "concept_code", "concept_name", "domain_id", "standard_concept")
_COLUMNS = {
    "VOCABULARY": ("vocabulary_id", "vocabulary_version"),
    "CONCEPT": (*_CONCEPT, "invalid_reason"),
    "CONCEPT_RELATIONSHIP": ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"),
    # CPT-4's concepts stand apart, with no names, until the user runs the script that comes with the download.
    "CONCEPT_CPT4": (*_CONCEPT, "invalid_reason"),
    "CONCEPT_SYNONYM": ("concept_id", "concept_synonym_name"),
}
_NEEDED = tuple(_COLUMNS)[:3]
_RELATIONS = ("Maps to", "Maps to value", "Mapped from")
_BLOCK_BYTES = 2 << 20
_AGAIN = "Download it again."


@contextmanager
def open_athena(path: Path, progress: Progress) -> Iterator[VocabularySource]:
    with ExitStack() as opened:
        try:
            root = path if path.is_dir() else ZipPath(opened.enter_context(ZipFile(path)))
        except BadZipFile:
            raise InputError(f"The zip is damaged or cut short. {_AGAIN}") from None
        files = {name: _File(name, found, progress) for name, found in _members(root).items()}
        digests = "".join(f"{file.sha256()}  {name}.csv\n" for name, file in sorted(files.items()))
        rows = (row for batch in files["VOCABULARY"].batches() for row in batch.to_pylist())
        parts = {row["vocabulary_id"]: row["vocabulary_version"] for row in rows}
        version, sha256 = parts.pop("None", ""), hashlib.sha256(digests.encode()).hexdigest()
        yield VocabularySource("athena", "athena", version, sha256, lambda: _batches(files), parts)


def _members(root: Path | ZipPath) -> dict[str, Path | ZipPath]:
    """The download's files, which may lie in a folder of their own."""
    folders = [root, *(inner for inner in root.iterdir() if inner.is_dir())]
    listings = [{file.name.upper(): file for file in folder.iterdir()} for folder in folders]
    found = [{name: own[f"{name}.CSV"] for name in _COLUMNS if f"{name}.CSV" in own} for own in listings]
    if not found[0] and sum(map(bool, found)) > 1:
        raise InputError("It holds several downloads. Name the folder of one.")
    members = next(filter(None, found), {})
    if lacking := [f"{name}.csv" for name in _NEEDED if name not in members]:
        raise InputError(f"It is no whole Athena download: it lacks {' and '.join(lacking)}.")
    return members


def _batches(files: Mapping[str, "_File"]) -> Iterator[Batch]:
    apart = [batch for name in files.keys() & {"CONCEPT_CPT4"} for batch in files[name].batches()]
    for batch in files["CONCEPT"].batches():
        yield from _terms(batch)
        if "CPT4" in batch["vocabulary_id"].unique().to_pylist():
            apart = []
    for batch in apart:
        yield from _terms(batch)
    for batch in files["CONCEPT_SYNONYM"].batches() if "CONCEPT_SYNONYM" in files else ():
        yield names(*batch.columns, synonym=True)
    for batch in files["CONCEPT_RELATIONSHIP"].batches():
        wanted = pc.and_(
            pc.is_in(batch["relationship_id"], pa.array(_RELATIONS)), pc.equal(batch["invalid_reason"], "")
        )
        yield "relations", pa.table(batch.filter(wanted).columns[:3], ["term", "target", "relation"])


def _terms(batch: pa.RecordBatch) -> Iterator[Batch]:
    id, vocabulary, code, name, domain, standard, reason = batch.columns
    yield from terms(id, vocabulary, code, name, domain, pc.equal(standard, "S"), pc.not_equal(reason, ""))
    # People write a unit's code loosely, as `U/L` for `[U]/L`, so it is also found as a name is.
    units = pc.equal(domain, "Unit")
    yield names(id.filter(units), code.filter(units), synonym=True)


@dataclass(frozen=True)
class _File:
    name: str
    path: Path | ZipPath
    progress: Progress

    def sha256(self) -> str:
        self.progress(f"Checking {self.path.name}")
        with self._open() as file:
            return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Blocks are cut here: pyarrow's own stream reads ahead of a slow consumer without bound."""
        size = (
            self.path.stat().st_size if isinstance(self.path, Path) else self.path.root.getinfo(self.path.at).file_size
        )
        with self._open() as file:
            header = file.readline(_BLOCK_BYTES).decode("utf-8-sig", "replace").strip().lower().replace('"', "")
            self.progress(f"Reading {self.path.name}")
            for block in reported(iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES), b""), len, size):
                yield from self._parsed(header, block).to_batches()
            self._fields(header)

    def _parsed(self, header: str, block: bytes) -> pa.Table:
        types = {name: pa.int64() if name.startswith("concept_id") else pa.string() for name in _COLUMNS[self.name]}
        return csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(column_names=self._fields(header), use_threads=False),
            # Athena quotes nothing, and a name may start with a quotation mark.
            csv.ParseOptions(delimiter="\t", quote_char=False) if "\t" in header else None,
            csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
        )

    def _fields(self, header: str) -> list[str]:
        fields = header.split("\t" if "\t" in header else ",")
        if lacking := [name for name in _COLUMNS[self.name] if name not in fields]:
            raise InputError(f"{self.path.name} is damaged: its header lacks {', '.join(lacking)}. {_AGAIN}")
        return fields

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") as file:
                yield file
        except (pa.ArrowInvalid, BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(
                f"{self.path.name} is damaged or cut short ({ascii(str(error))[1:-1][:200]}). {_AGAIN}"
            ) from None
