"""Taking a run's results and its audit report out."""

from typing import Literal

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.audit.exports.format import ExportRequest, Rendered, all_formats, record_export
from harmolog.server.door.access import enter_run
from harmolog.server.door.files import Download
from harmolog.server.door.operation import Effect, Role, operation
from harmolog.server.door.requests import OutputRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput


@operation(Effect.WRITES, "GET /runs/{run}/export", role=Role.VIEWER)
def export(work: Work, request: ExportRequest) -> Download:
    """Export a run's table, spec, questions or record. The export is itself recorded, with its hash."""
    run = enter_run(work, request.run)
    if request.format not in all_formats():
        raise UnknownName("format", request.format, all_formats())
    format = all_formats()[request.format]
    return record_export(work, run.id + format.suffix, format.media_type, request.format, format.render(work, request))


class ReportRequest(OutputRequest):
    format: Literal["html", "json"] = "html"


@operation(Effect.WRITES, "GET /runs/{run}/report", role=Role.VIEWER)
def report(work: Work, request: ReportRequest) -> Download:
    """Write the audit report of a run's output. It lists no row, and is recorded as an export."""
    from harmolog.server.audit.report.assembly import assemble
    from harmolog.server.audit.report.entries import Entries
    from harmolog.server.audit.report.page import report_file
    from harmolog.server.audit.signing import signing_key

    stored = StoredOutput.find(work, request.run, request.output)
    content = assemble(Entries.of(stored), work.caller.actor.name)
    notes = ["The run's decisions have changed since this output."] if content.status == "stale" else []
    try:
        key = signing_key(work.door.settings)
        work.outcome["key"], notes = key.public.fingerprint, notes + key.notes
    except InputError as error:
        # A server with its own Postgres need not have a home that it can write to.
        key, notes = None, [*notes, f"The report is not signed. {error}"]
    media_type = "application/json" if request.format == "json" else "text/html"
    rendered = Rendered(report_file(content, request.format, key), [stored.node.id], notes)
    return record_export(
        work, f"{stored.run.id}.report.{request.format}", media_type, f"report-{request.format}", rendered
    )
