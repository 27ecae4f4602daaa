"""Exports of a run's record as W3C PROV."""

from harmolog.lineage.prov.excerpt import run_excerpt
from harmolog.lineage.prov.notations import NOTATIONS
from harmolog.server.audit.exports.format import ExportRequest, Format, Rendered
from harmolog.server.door.access import enter_run
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput


def _record(work: Work, request: ExportRequest) -> Rendered:
    """A run's record holds all of its outputs, and so also the one that the request names."""
    named = [StoredOutput.find(work, request.run, request.output).node.id] if request.output else []
    run = enter_run(work, request.run)
    excerpt = run_excerpt(work.connection, run)
    outputs = [node.id for node in excerpt.nodes if node.type == "output" and node.run_id == run.id]
    return Rendered(NOTATIONS[request.format].write(excerpt), named or outputs[-1:] or list(run.dataset_ids))


FORMATS = {name: Format(notation.suffix, notation.media_type, _record) for name, notation in NOTATIONS.items()}
