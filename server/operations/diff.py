"""What changed from one output to another."""

from harmolog.lineage.contents.blocks import read_table
from harmolog.lineage.queries.links import links_from
from harmolog.lineage.queries.runs import Output
from harmolog.primitives.errors import InputError
from harmolog.server.audit.differences import Basis, CellChange, CellChanges, DecisionChange, align, changed_decisions
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput


class DiffRequest(PageRequest):
    after: str
    """An output's id, or a run's for its newest output."""
    before: str | None = None
    """The same. By default, the output that `after` replaced."""


class Diff(Result):
    holds_rows = True

    before: Output
    after: Output
    aligned_by: Basis
    """How rows were paired: by their source rows where the files are the same, else by a unique identifier."""
    rows_added: int
    rows_removed: int
    columns_added: list[str]
    columns_removed: list[str]
    cells_by_column: dict[str, int]
    """The cells that differ, in the rows and columns that both outputs have."""
    total_decisions: int
    total_cells: int
    decisions: list[DecisionChange]
    cells: list[CellChange]


@operation(Effect.READS, "GET /diff", role=Role.VIEWER)
def diff(work: Work, request: DiffRequest) -> Diff:
    """Compare two runs, or two outputs of one: the decisions and the cells that changed."""
    after = StoredOutput.named(work, request.after)
    before = StoredOutput.named(work, request.before or _replaced(after))
    old, new = (read_table(work.connection, stored.node.id) for stored in (before, after))
    alignment = align(before, after, old, new)
    decisions, cells = changed_decisions(before, after), CellChanges(old, new, alignment)
    return Diff(
        before=before.output,
        after=after.output,
        aligned_by=alignment.basis,
        rows_added=after.output.rows - len(alignment.after),
        rows_removed=before.output.rows - len(alignment.before),
        columns_added=[name for name in new.column_names if name not in old.column_names],
        columns_removed=[name for name in old.column_names if name not in new.column_names],
        cells_by_column=cells.counts(),
        total_decisions=len(decisions),
        total_cells=sum(cells.counts().values()),
        decisions=request.page(decisions),
        cells=list(cells.page(request.limit, request.offset)),
    )


def _replaced(stored: StoredOutput) -> str:
    for _, earlier in links_from(stored.connection, [stored.node.id], "wasRevisionOf"):
        return earlier
    raise InputError(f"{stored.node.id} is the first output of its run. Name another run or output to compare it with.")
