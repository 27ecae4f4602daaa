"""Exports of a run's record as W3C PROV."""

from harmolog.lineage.prov.excerpt import run_excerpt
from harmolog.lineage.prov.notations import NOTATIONS
from harmolog.primitives.errors import InputError
from harmolog.server.audit.exports.format import ExportRequest, Format, Rendered
from harmolog.server.door.access import enter_run
from harmolog.server.door.work import Work


def _record(work: Work, request: ExportRequest) -> Rendered:
    if request.output:
        raise InputError("A run's PROV holds all of its outputs. Leave the output's id out.")
    run = enter_run(work, request.run)
    excerpt = run_excerpt(work.connection, run)
    outputs = [node.id for node in excerpt.nodes if node.type == "output" and node.run_id == run.id]
    return Rendered(NOTATIONS[request.format].write(excerpt), outputs[-1:] or list(run.dataset_ids))


FORMATS = {name: Format(notation.suffix, notation.media_type, _record) for name, notation in NOTATIONS.items()}
