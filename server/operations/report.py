"""The audit report."""

from typing import Literal

from harmolog.server.audit.exports.record import record_download
from harmolog.server.audit.report.assembly import assemble
from harmolog.server.door.files import Download
from harmolog.server.door.operation import Effect, Role, operation
from harmolog.server.door.requests import OutputRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput


class ReportRequest(OutputRequest):
    format: Literal["html", "json"] = "html"


@operation(Effect.WRITES, "GET /runs/{run}/report", role=Role.VIEWER)
def report(work: Work, request: ReportRequest) -> Download:
    """Write the audit report of a run's output. It lists no row, and is recorded as an export."""
    from harmolog.server.audit.report.page import report_html

    stored = StoredOutput.find(work, request.run, request.output)
    content = assemble(stored, work.caller.actor.name)
    as_json = request.format == "json"
    download = Download(
        name=f"{stored.run.id}.report.{request.format}",
        media_type="application/json" if as_json else "text/html",
        content=((content.model_dump_json(indent=2) if as_json else report_html(content)) + "\n").encode(),
        notes=("The run's decisions have changed since this output.",) if content.status == "stale" else (),
    )
    return record_download(work, download, f"report-{request.format}", [stored.node.id])
