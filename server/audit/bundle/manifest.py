"""The manifest: what a bundle claims, the hash of each of its files, and the signatures on those."""

import base64
from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import BaseModel, ValidationError

from harmolog.lineage.graph.projects import ProjectHead
from harmolog.lineage.queries.standards import StandardVersion
from harmolog.primitives.errors import InputError
from harmolog.server.audit.bundle.archive import Archive, Damaged
from harmolog.server.audit.signing import PublicKey, SigningKey
from harmolog.server.door.files import Body

MANIFEST, SIGNATURE, KEY, CRATE = "manifest.json", "manifest.sig", "key.pem", "ro-crate-metadata.json"
OUTPUT, ORIGINS, TABLES, SPEC, LOCKED = "output.csv", "origins.csv", "tables/", "spec.json", "locked.bin"
RECORDS, TEXTS, PROV = "records.jsonl", "texts.json", "provenance.json"
README, REPORT, CHECKS, MAPPINGS = "README.md", "report.html", "checks.json", "mappings.sssom.tsv"
ALWAYS = (README, REPORT, OUTPUT, ORIGINS, SPEC, LOCKED, CHECKS, MAPPINGS, PROV, RECORDS, TEXTS, KEY, CRATE)
_VERSION = 1


class Listed(BaseModel):
    sha256: str
    size: int
    signature: str
    """The manifest's own signature says only that something changed. These say where."""


class _Heading(BaseModel):
    """What every version has."""

    format: Literal["harmolog-bundle"] = "harmolog-bundle"
    version: int = _VERSION
    key: str


class Manifest(_Heading):
    made: str
    made_by: str
    software: str
    run: str
    output: str
    stale: bool
    """Whether the run's decisions had changed since the output."""
    head: ProjectHead
    standard: StandardVersion | None = None
    """For a shared one, this stands in for its record."""
    sources: dict[str, str] = {}
    """By a dataset's id, its file in the bundle."""
    files: dict[str, Listed] = {}

    @property
    def public_key(self) -> PublicKey:
        return PublicKey(self.key)

    def message(self, name: str, sha256: str) -> bytes:
        return f"harmolog-bundle-file\n{self.made}\n{sha256}\n{name}".encode()


def sealed(claims: Manifest, files: Mapping[str, Body], key: SigningKey) -> dict[str, Body]:
    """The files, with their manifest and its signature."""
    hashes = {name: body.sha256() for name, body in files.items()}
    listed = {
        name: Listed(sha256=sha256, size=files[name].size, signature=key.sign(claims.message(name, sha256)))
        for name, sha256 in hashes.items()
    }
    text = claims.model_copy(update={"key": key.public.text, "files": listed}).model_dump_json(indent=2).encode()
    return {**files, MANIFEST: Body(text), SIGNATURE: Body(base64.b64decode(key.sign(text)))}


def read_manifest(archive: Archive, name: str) -> Manifest:
    if not archive.is_tagged and archive.sizes.keys().isdisjoint((MANIFEST, SIGNATURE, RECORDS)):
        raise InputError(f"{name} is a zip, but no bundle: it has no {MANIFEST}.")
    if MANIFEST not in archive.sizes:
        raise Damaged(f"{MANIFEST} is missing.")
    text = archive.read(MANIFEST)
    try:
        heading = _Heading.model_validate_json(text)
        if heading.version > _VERSION and _is_signed(archive, PublicKey(heading.key)):
            raise InputError(f"{name} is a bundle of version {heading.version}. Upgrade Harmolog to read it.")
        return Manifest.model_validate_json(text)
    except ValidationError:
        if archive.sizes.keys().isdisjoint((SIGNATURE, RECORDS)):
            raise InputError(f"{name} is a zip, but no bundle: its {MANIFEST} is of something else.") from None
        raise Damaged(f"{MANIFEST} was changed: it is no manifest of a bundle.") from None


def _is_signed(archive: Archive, key: PublicKey) -> bool:
    signature = archive.read(SIGNATURE) if SIGNATURE in archive.sizes else b""
    return key.signed(archive.read(MANIFEST), base64.b64encode(signature).decode())


def seal_faults(archive: Archive, manifest: Manifest) -> Iterator[str]:
    """A file that is not listed, or not of its listed size, is never unpacked."""
    key, listed = manifest.public_key, manifest.files
    expected = dict.fromkeys([*ALWAYS, SIGNATURE, *listed, *manifest.sources.values()])
    yield from (f"{name} is missing." for name in expected if name not in archive.sizes)
    strangers = (name for name in archive.sizes if name not in (*listed, MANIFEST, SIGNATURE))
    yield from (f"{name} was added: the manifest does not list it." for name in strangers)
    signed = {name for name, file in listed.items() if key.signed(manifest.message(name, file.sha256), file.signature)}
    for name in filter(archive.sizes.__contains__, listed):
        if archive.sizes[name] != listed[name].size or archive.sha256(name) != listed[name].sha256:
            yield f"{name} was changed: it does not match its hash in the manifest."
        elif signed and name not in signed:
            yield f"{name} was changed or added, and the manifest made to match: its hash was never signed."
    if SIGNATURE in archive.sizes and not _is_signed(archive, key):
        yield f"{MANIFEST} does not match its signature in {SIGNATURE}: one of the two was changed."
