"""Taking a run's results out."""

from harmolog.primitives.errors import UnknownName
from harmolog.server.audit.exports.format import ExportRequest, all_formats
from harmolog.server.audit.exports.record import record_download
from harmolog.server.door.access import enter_run
from harmolog.server.door.files import Download
from harmolog.server.door.operation import Effect, Role, operation
from harmolog.server.door.work import Work


@operation(Effect.WRITES, "GET /runs/{run}/export", role=Role.VIEWER)
def export(work: Work, request: ExportRequest) -> Download:
    """Export a run's table, spec, questions or record. The export is itself recorded, with its hash."""
    run = enter_run(work, request.run)
    if request.format not in all_formats():
        raise UnknownName("format", request.format, all_formats())
    format = all_formats()[request.format]
    rendered = format.render(work, request)
    download = Download(
        name=run.id + format.suffix, media_type=format.media_type, content=rendered.content, notes=tuple(rendered.notes)
    )
    return record_download(work, download, request.format, rendered.sources)
