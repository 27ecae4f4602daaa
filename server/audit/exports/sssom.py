"""Mappings as SSSOM/TSV: those of a run, or all that a project remembers."""

from collections.abc import Sequence

from sqlalchemy import Connection

from harmolog.lineage.decisions.decision import ANY_COLUMN, Decision
from harmolog.lineage.decisions.lookup import IS_CURRENT, STANDS, find_decisions, of_run
from harmolog.lineage.memory.listing import as_remembered, still_rejected
from harmolog.lineage.memory.shelves import on_shelves
from harmolog.server.audit.exports.format import ExportRequest, Format, Rendered
from harmolog.server.door.access import enter_run
from harmolog.server.door.work import Work
from harmolog.server.runs.sharing import Sharing
from harmolog.server.runs.stored import StoredOutput


def _render_run(work: Work, request: ExportRequest) -> Rendered:
    run = enter_run(work, request.run)
    if request.output:
        decisions: Sequence[Decision] = StoredOutput.find(work, run.id, request.output).decisions
    else:
        decisions = find_decisions(work.connection, of_run(run.id), IS_CURRENT)
    # A column that no attribute fits says nothing, unless a person said so.
    telling = [d for d in decisions if d.target or d.by in ("user", "precedent")]
    return _rendered(work.connection, run.id, telling, chosen=True)


def render_memory(connection: Connection, project_id: str) -> Rendered:
    """With one negated row for each mapping that was retracted, and that nobody has made again since."""
    remembered = find_decisions(connection, on_shelves([project_id]), STANDS | still_rejected([project_id]))
    return _rendered(connection, project_id, as_remembered(connection, remembered))


def _rendered(connection: Connection, id: str, decisions: Sequence[Decision], *, chosen: bool = False) -> Rendered:
    from harmolog.server.memory.sssom_export import mapping_set

    mappings = [d for d in decisions if d.kind in ("column", "value") and d.column != ANY_COLUMN]
    mappings = [d for d in mappings if not d.erased and not d.waits]
    others = len(decisions) - len(mappings)
    note = f"{others:,} of the decisions are left out: SSSOM has no row for a unit, a step or an erased value."
    sharing = Sharing(connection)
    allowed = [decision for decision in mappings if not sharing.objection(decision, chosen=chosen)]
    held = len(mappings) - len(allowed)
    withheld = f"{held:,} of the values are withheld. To see or clear them: harmolog withheld list RUN"
    notes = [note] * bool(others) + [withheld] * bool(held)
    return Rendered(mapping_set(connection, id, allowed, sharing.reason), [d.id for d in allowed], notes)


SSSOM = Format(".sssom.tsv", "text/tab-separated-values", _render_run)
FORMATS = {"sssom": SSSOM}
