"""A bundle's description as an RO-Crate 1.1."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from harmolog.server.audit.bundle import manifest as named
from harmolog.server.audit.bundle.manifest import Manifest
from harmolog.server.audit.report.content import Report
from harmolog.server.door.files import Body

_RO_CRATE = "https://w3id.org/ro/crate/1.1"
_JSON, _BYTES = "application/json", "application/octet-stream"
_PARTS = {
    named.README: ("text/markdown", "What this is, and how to check it"),
    named.REPORT: ("text/html", "The audit report. Its first page is the summary"),
    named.OUTPUT: ("text/csv", "The harmonized table"),
    named.ORIGINS: ("text/csv", "For each row of that table, the numbers of its source rows"),
    named.SPEC: (_JSON, "The steps that made the table from the sources, and the standard's attributes"),
    named.LOCKED: (_BYTES, "The spec with nothing withheld, which only the source files unlock"),
    named.CHECKS: (_JSON, "The table's checks, and how complete each column is"),
    named.MAPPINGS: ("text/tab-separated-values", "The mappings of columns and values, as SSSOM"),
    named.PROV: (_JSON, "Who decided what, when and from what, as W3C PROV-JSON"),
    named.RECORDS: ("application/jsonl", "The same, as the records of a hash chain"),
    named.TEXTS: (_JSON, "Those records' values, reasons and statements"),
    named.KEY: ("application/x-pem-file", "The signer's public key"),
    named.MANIFEST: (_JSON, "The hash of every other file, and the chain's head"),
    named.SIGNATURE: (_BYTES, "The manifest's Ed25519 signature"),
}


def describe_part(name: str) -> tuple[str, str]:
    """A file's media type, and what it is."""
    if name.startswith(named.TABLES):
        return "text/csv" if name.endswith(".csv") else "text/tab-separated-values", "A table of the submission"
    return _PARTS.get(name, (_BYTES, "A source file, as it came in"))


def title_of(report: Report) -> str:
    return f"{', '.join(s.name for s in report.sources)} harmonized to {report.standard.name} {report.standard.version}"


def crate_of(claims: Manifest, report: Report, files: Mapping[str, Body]) -> bytes:
    parts = [*files, named.MANIFEST, named.SIGNATURE]
    standard, results = report.standard, [name for name in files if name.startswith((named.OUTPUT, named.TABLES))]
    absent = [source for source in report.sources if source.id not in claims.sources]
    graph = [
        _entity(named.CRATE, "CreativeWork", conformsTo=_to(_RO_CRATE), about=_to("./")),
        _entity(
            "./",
            "Dataset",
            name=title_of(report),
            description="A harmonized clinical table, with the signed record of how it was made.",
            datePublished=report.made.isoformat(timespec="seconds"),
            license=_to("#terms"),
            author=_to("#sender"),
            hasPart=[_to(quote(name)) for name in parts],
            mentions=_to(f"#{report.run}"),
        ),
        *(_file(name, files.get(name)) for name in parts),
        _entity(
            f"#{report.run}",
            "CreateAction",
            name="Harmonization",
            instrument=_to("#harmolog"),
            agent=_to("#curator"),
            object=[*(_to(f"#{s.id}") for s in absent), *map(_to, claims.sources.values()), _to(f"#{standard.id}")],
            result=[_to(quote(name)) for name in results],
            endTime=(report.output.time or report.made).isoformat(timespec="seconds"),
        ),
        *(_entity(f"#{s.id}", "CreativeWork", name=s.file, version=str(s.version), sha256=s.sha256) for s in absent),
        _entity(f"#{standard.id}", "CreativeWork", **standard.model_dump(include={"name", "version", "sha256"})),
        _entity("#harmolog", "SoftwareApplication", name="Harmolog", version=claims.software),
        _entity("#curator", "Person", name=report.started_by),
        _entity("#sender", "Person", name=report.made_by),
        _entity("#terms", "CreativeWork", name="No licence is granted", description="Ask the sender for the terms."),
    ]
    context = [f"{_RO_CRATE}/context", {"sha256": "http://schema.org/sha256"}]
    return json.dumps({"@context": context, "@graph": graph}, indent=2).encode() + b"\n"


def parts_in(crate: bytes) -> list[str]:
    return [unquote(entity["@id"]) for entity in json.loads(crate)["@graph"] if entity["@type"] == "File"]


def _file(name: str, body: Body | None) -> dict[str, Any]:
    """The manifest covers this description, so the description cannot hold the manifest's hash."""
    media_type, description = describe_part(name)
    facts = {"contentSize": str(body.size), "sha256": body.sha256()} if body else {}
    return _entity(quote(name), "File", name=name, description=description, encodingFormat=media_type, **facts)


def _entity(id: str, type: str, **properties: Any) -> dict[str, Any]:
    return {"@id": id, "@type": type, **properties}


def _to(id: str) -> dict[str, str]:
    return {"@id": id}
