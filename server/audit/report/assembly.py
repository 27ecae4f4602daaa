"""Gathering an output's report from the graph."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import get_args

from harmolog.lineage.decisions.decision import By
from harmolog.lineage.graph.projects import get_project
from harmolog.lineage.graph.reading import read_payload
from harmolog.lineage.queries.links import exported_from
from harmolog.lineage.queries.runs import nodes_of_run
from harmolog.lineage.queries.standards import get_standard
from harmolog.primitives.engine.local.checking import Finding
from harmolog.server.audit.checks import checks_of
from harmolog.server.audit.report.content import (
    AppliedElsewhere,
    Entry,
    Report,
    ReportStatus,
    Shaping,
    Share,
    Software,
    Unused,
)
from harmolog.server.audit.report.entries import Entries
from harmolog.server.audit.report.sign_offs import sign_offs_of
from harmolog.server.door.work import VERSION
from harmolog.server.privacy.discretion import Discretion
from harmolog.server.runs.stored import StoredOutput


def assemble(entries: Entries, author: str) -> Report:
    stored, standard, discretion = entries.stored, entries.standard, entries.discretion
    connection, run = stored.connection, stored.run
    applied, sign_offs = entries.applied(), sign_offs_of(stored, discretion)
    origins = {id: exported_from(connection, id) for id in run.dataset_ids}
    checked = None if stored.erased else checks_of(stored)
    return Report(
        run=run.id,
        status=_status(stored, applied),
        started_by=run.author,
        started=run.time,
        made_by=author,
        made=datetime.now(UTC),
        head=get_project(connection, run.project_id),
        sources=list(stored.datasets.values()),
        earlier_outputs={id: found[1].id for id, found in origins.items() if found},
        output=stored.output,
        spec_sha256=None if stored.erased else hashlib.sha256(stored.spec_text.encode()).hexdigest(),
        standard=get_standard(connection, run.standard_id),
        standard_credit=standard.credit,
        software=_software(stored),
        shares=_shares([entry for entry in applied if entry.by]),
        decisions=applied,
        open=[entry.id for entry in applied if entry.status == "open"],
        unreviewed=[entry.id for entry in applied if entry.unreviewed],
        capped=[entry.id for entry in applied if entry.capped],
        left_out=[entry.id for entry in applied if entry.status == "unmatched" and entry.kind in ("column", "value")],
        unused=list(_unused(stored)),
        shaping=[] if stored.erased else list(_shaping(stored)),
        checks=[_discreet(check, discretion) for check in checked.checks] if checked else [],
        completeness=checked.columns if checked else [],
        changes=entries.changes(),
        sign_offs=sign_offs,
        since_sign_off=entries.since(sign_offs[-1].time) if sign_offs else [],
        receipts=_receipts(stored),
        notes=[discretion.of_software(note) for note in _notes(stored)],
    )


def _discreet(check: Finding, discretion: Discretion) -> Finding:
    """A project names its own checks."""
    return check.model_copy(update={"name": discretion.of_a_person(check.name, short_numbers=False)})


def _status(stored: StoredOutput, applied: Sequence[Entry]) -> ReportStatus:
    if stored.erased:
        return "erased"
    if stored.stale:
        return "stale"
    return "draft" if any(entry.status == "open" for entry in applied) else "done"


def _software(stored: StoredOutput) -> list[Software]:
    """Harmolog as it worked on the run, and then whatever it called that has a version of its own."""
    nodes = [node for type in ("operation", "call") for node in nodes_of_run(stored.connection, stored.run.id, type)]
    versions = dict.fromkeys(
        ("Harmolog" if node.type == "operation" else node.attributes["name"], str(node.attributes.get("version", "")))
        for node in nodes
        if node.time <= stored.node.time
    )
    own = {version for name, version in versions if name == "Harmolog"} or {VERSION}
    return [Software(name=name, version=v) for name, v in versions if name == "Harmolog" or v not in own]


def _shares(decided: Sequence[Entry]) -> list[Share]:
    shares = []
    for by in get_args(By):
        kinds = Counter(entry.kind for entry in decided if entry.by == by)
        total, columns, values = kinds.total(), kinds["column"], kinds["value"]
        counts = {"columns": columns, "values": values, "others": total - columns - values, "decisions": total}
        shares.append(Share(by=by, share=total / max(len(decided), 1), **counts))
    return shares


def _unused(stored: StoredOutput) -> Iterator[Unused]:
    seen = {(decision.dataset, decision.column) for decision in stored.decisions}
    if not stored.erased:
        seen |= {(name.dataset, name.column) for step in stored.spec.steps for name in step.reads()}
    for name, dataset in stored.datasets.items():
        if columns := [column for column in dataset.columns if (name, column) not in seen]:
            yield Unused(dataset=name, columns=columns)


def _shaping(stored: StoredOutput) -> Iterator[Shaping]:
    """Only the counts: a step's own summary quotes its condition."""
    for made in read_payload(stored.connection, stored.node.id)["reports"]:
        if stored.spec.steps[made["step"]].changes_rows or made["dropped"]:
            counts = {name: made[name] for name in ("rows_before", "rows_after", "dropped")}
            yield from (Shaping(decision=id, **counts) for id in stored.makers[made["step"]][:1])


def _receipts(stored: StoredOutput) -> list[AppliedElsewhere]:
    nodes = nodes_of_run(stored.connection, stored.run.id, "receipt")
    outputs = nodes_of_run(stored.connection, stored.run.id, "output")
    so_far = {output.id for output in outputs if output.seq <= stored.node.seq}
    receipts = (AppliedElsewhere(id=node.id, by=node.actor, time=node.time, **node.attributes) for node in nodes)
    return [receipt for receipt in receipts if receipt.output in so_far]


def _notes(stored: StoredOutput) -> Iterator[str]:
    if not stored.erased:
        for dataset in stored.datasets.values():
            yield from (f"{dataset.file}: {note}" for note in read_payload(stored.connection, dataset.id)["notes"])
        yield from read_payload(stored.connection, stored.node.id)["notes"]
