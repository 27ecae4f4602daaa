"""Gathering an output's bundle."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from harmolog.lineage.contents.blocks import read_file, read_parts
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.graph.reading import StoredNode
from harmolog.lineage.prov.excerpt import Excerpt, output_excerpt
from harmolog.lineage.prov.notations import NOTATIONS
from harmolog.lineage.queries.wording import offers_in
from harmolog.lineage.verification.extract import Text, open_payloads, write_records, write_texts
from harmolog.primitives.deliver.folder import files_of
from harmolog.primitives.tables.parts import LongTable
from harmolog.primitives.tables.write import write_stream
from harmolog.server.audit.bundle import manifest as named
from harmolog.server.audit.bundle import origins
from harmolog.server.audit.bundle.archive import zipped
from harmolog.server.audit.bundle.crate import crate_of, describe_part, title_of
from harmolog.server.audit.bundle.locked import Locked, lock
from harmolog.server.audit.bundle.manifest import Manifest, sealed
from harmolog.server.audit.bundle.redaction import BundleEntries, fate_of, public_cells, public_spec, shown_of
from harmolog.server.audit.pictures.svg import visible
from harmolog.server.audit.report.assembly import assemble
from harmolog.server.audit.report.content import Report
from harmolog.server.audit.report.entries import Entries
from harmolog.server.audit.report.page import report_file
from harmolog.server.audit.signing import SigningKey
from harmolog.server.door.files import Body, File
from harmolog.server.door.work import VERSION
from harmolog.server.memory.sssom_export import mapping_set
from harmolog.server.privacy.disclosure import WITHHELD
from harmolog.server.privacy.lexicon import folded
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.templating import html_templates


def pack(stored: StoredOutput, author: str, key: SigningKey, *, with_sources: bool) -> Body:
    connection, entries = stored.connection, BundleEntries.of(stored)
    excerpt = output_excerpt(connection, stored.run, stored.node)
    excerpt = replace(excerpt, nodes=[_without_stranger(node, stored.run.project_id) for node in excerpt.nodes])
    # After the records, so that its head is no older than any of them.
    report, spec = assemble(entries, author), public_spec(entries)
    shown = _shown(entries, report, excerpt.nodes)
    claims = Manifest(
        key=key.public.text,
        made=report.made.isoformat(),
        made_by=author,
        software=VERSION,
        run=stored.run.id,
        output=stored.node.id,
        stale=report.status == "stale",
        head=report.head,
        standard=report.standard,
        sources=dict(_source_names(stored)) if with_sources else {},
    )
    texts = {
        named.REPORT: report_file(report, "html", key),
        named.SPEC: spec.encode(),
        named.LOCKED: _locked(stored),
        named.CHECKS: _checks(report),
        named.MAPPINGS: _mappings(entries, shown),
        named.PROV: _prov(excerpt, shown),
        named.RECORDS: write_records(node for node in excerpt.nodes if node.hash),
        named.TEXTS: _texts(stored, excerpt.nodes, shown, spec),
        named.KEY: f"-----BEGIN PUBLIC KEY-----\n{key.public.text}\n-----END PUBLIC KEY-----\n".encode(),
    }
    files = dict(_data(stored, claims)) | {name: Body(text) for name, text in texts.items()}
    files = {named.README: Body(_readme(claims, report, files)), **files}
    return zipped(sealed(claims, files | {named.CRATE: Body(crate_of(claims, report, files))}, key))


def _without_stranger(node: StoredNode, project_id: str) -> StoredNode:
    """A shared standard's record names someone outside the project. Its hash covers the name, so both stay behind."""
    if node.type != "standard" or node.project_id == project_id:
        return node
    return replace(node, actor=WITHHELD, actor_known=WITHHELD, hash="")


def _data(stored: StoredOutput, claims: Manifest) -> Iterator[tuple[str, Body]]:
    """The files that grow with the rows."""
    datasets = list(stored.datasets)
    rows = LongTable(datasets, stored.output.rows, partial(read_parts, stored.connection, stored.node.id, "origins"))
    flat = public_cells(stored.spec, stored.cells)
    for name, cells in ((named.OUTPUT, flat), (named.ORIGINS, origins.as_text(rows, datasets))):
        yield name, Body(partial(write_stream, cells, format="csv"))
    yield from ((named.TABLES + name, Body(write)) for name, write in files_of(stored.made).items())
    for id, name in claims.sources.items():
        body = Body()
        # Not `writelines`, which would keep all of it in memory.
        for chunk in read_file(stored.connection, id):
            body.file.write(chunk)
        yield name, body


def _source_names(stored: StoredOutput) -> Iterator[tuple[str, str]]:
    """Numbered, since a file's own name may be anything, and two may share one."""
    for number, dataset in enumerate(stored.datasets.values(), 1):
        suffixes = File(name=dataset.file).stored_name.removeprefix("file")
        yield dataset.id, f"sources/{number}{re.sub(r'[^A-Za-z0-9.]', '', suffixes)}"


def _shown(entries: Entries, report: Report, nodes: list[StoredNode]) -> dict[str, dict[str, Any]]:
    """By a record's id, what may be seen of its payload. A precedent's words stay in the run that they were said in."""
    shown = {decision.id: shown_of(decision, entries.entry(decision)) for decision in entries.ever}
    reuses = {decision.reused: shown[decision.id] for decision in entries.ever if decision.reused}
    for past in get_decisions(entries.stored.connection, reuses.keys() - shown.keys()):
        own, ours = past.model_dump(include={"value", "target"}, exclude_none=True), reuses[past.id]
        answer = {name: text if folded(text) == folded(ours.get(name, "")) else WITHHELD for name, text in own.items()}
        shown[past.id] = answer | fate_of(past)
    shown |= _offers(entries.ever, shown, {node.id: node for node in nodes})
    shown |= {each.id: {"statement": each.statement} for each in report.sign_offs}
    return {node.id: shown[node.id] for node in nodes if node.id in shown}


def _offers(
    decisions: list[RunDecision], shown: Mapping[str, dict[str, Any]], nodes: Mapping[str, StoredNode]
) -> dict[str, dict[str, Any]]:
    """Of a matcher's result, the candidates that the decisions made of it show as well."""
    matches: dict[str, dict[str, Any]] = defaultdict(dict)
    for decision in (d for d in decisions if d.id in nodes and d.value == shown[d.id].get("value")):
        allowed = {candidate["target"] for candidate in shown[decision.id]["candidates"]}
        for id in nodes[decision.id].objects("wasDerivedFrom"):
            result = nodes[id].payload if id in nodes and nodes[id].type == "result" else None
            for source, offers in offers_in(result or {}, [decision.source]).items():
                candidates = [{"target": c.target, "score": c.score} for c in offers if c.target in allowed]
                matches[id][source] = {"source": source, "candidates": candidates}
    return {id: {"matches": list(found.values())} for id, found in matches.items()}


def _texts(stored: StoredOutput, nodes: list[StoredNode], shown: Mapping[str, dict[str, Any]], spec: str) -> bytes:
    """A payload of which nothing is withheld comes with its salt, and so can be checked against its record."""
    public = {**shown, stored.output.spec: {"text": spec}}
    whole = open_payloads(stored.connection, [node.id for node in nodes if node.payload == public.get(node.id, "")])
    cut = {id: Text(shown=body) for id, body in shown.items()}
    return write_texts(cut | {id: Text(opening=opening) for id, opening in whole.items()})


def _prov(excerpt: Excerpt, shown: Mapping[str, dict[str, Any]]) -> bytes:
    cut = {node.id for node in excerpt.nodes if node.payload_digest and node.payload != shown.get(node.id, "")}
    nodes = [replace(node, payload=shown.get(node.id, {})) for node in excerpt.nodes]
    return NOTATIONS["prov-json"].write(replace(excerpt, nodes=nodes, redacted=cut))


def _locked(stored: StoredOutput) -> bytes:
    (spec,) = open_payloads(stored.connection, [stored.output.spec]).values()
    values = {d.id: (d.value, d.target) for d in stored.decisions if isinstance(d, ValueDecision)}
    return lock(Locked(spec=spec, values=values), (read_file(stored.connection, id) for id in stored.run.dataset_ids))


def _checks(report: Report) -> bytes:
    listed = report.model_dump(mode="json", include={"checks", "completeness"})
    ok = all(check.status != "open" for check in report.checks)
    return json.dumps({"ok": ok, "checks": listed["checks"], "columns": listed["completeness"]}, indent=2).encode()


def _mappings(entries: Entries, shown: Mapping[str, dict[str, Any]]) -> bytes:
    """Stricter than the export of that name, where a person has chosen to send rare values too."""
    stored = entries.stored
    whole = [d for d in stored.decisions if (d.value, d.target) == tuple(map(shown[d.id].get, ("value", "target")))]
    told = [d for d in whole if d.kind in ("column", "value") and (d.target or d.by in ("user", "precedent"))]
    told = [decision for decision in told if not decision.waits]
    return mapping_set(stored.connection, stored.run.id, told, lambda first: shown.get(first.id, {}).get("reason", ""))


def _readme(claims: Manifest, report: Report, files: Iterable[str]) -> bytes:
    """Users' text stands in indented blocks, where Markdown gives it no meaning."""
    parts = {name: describe_part(name)[1] for name in (*files, named.MANIFEST, named.SIGNATURE)}
    templates = html_templates(__package__, finalize=lambda value: visible(str(value))).overlay(autoescape=False)
    page = templates.get_template("README.md").render(claims=claims, report=report, title=title_of(report), parts=parts)
    return f"{page}\n".encode()
