"""What changed from one output to another."""

from collections.abc import Iterator

from harmolog.lineage.queries.links import links_from
from harmolog.lineage.queries.runs import Output
from harmolog.primitives.errors import InputError
from harmolog.server.audit.differences import Basis, CellChange, CellChanges, DecisionChange, changed_decisions, compare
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
    """The cells that differ, in the rows and columns that both outputs have. A submission's go by `table.column`."""
    total_decisions: int
    total_cells: int
    decisions: list[DecisionChange]
    cells: list[CellChange]


@operation(Effect.READS, "GET /diff", role=Role.VIEWER)
def diff(work: Work, request: DiffRequest) -> Diff:
    """Compare two runs, or two outputs of one: the decisions and the cells that changed."""
    after = StoredOutput.named(work, request.after)
    return diff_of(StoredOutput.named(work, request.before or _replaced(after)), after, request)


def diff_of(before: StoredOutput, after: StoredOutput, request: PageRequest) -> Diff:
    decisions, tables = changed_decisions(before, after), compare(before, after)
    counts = {name: count for table in tables for name, count in table.counts().items()}
    return Diff(
        before=before.output,
        after=after.output,
        aligned_by=tables[0].alignment.basis,
        rows_added=sum(table.new.num_rows - len(table.alignment.after) for table in tables),
        rows_removed=sum(table.old.num_rows - len(table.alignment.before) for table in tables),
        columns_added=[name for table in tables for name in table.only_in(table.new, table.old)],
        columns_removed=[name for table in tables for name in table.only_in(table.old, table.new)],
        cells_by_column=counts,
        total_decisions=len(decisions),
        total_cells=sum(counts.values()),
        decisions=request.page(decisions),
        cells=list(_page(tables, request.limit, request.offset)),
    )


def _page(tables: list[CellChanges], limit: int, offset: int) -> Iterator[CellChange]:
    for table in tables:
        yield from (cells := list(table.page(limit, offset)))
        limit, offset = limit - len(cells), max(offset - sum(table.counts().values()), 0)


def _replaced(stored: StoredOutput) -> str:
    for _, earlier in links_from(stored.connection, [stored.node.id], "wasRevisionOf"):
        return earlier
    raise InputError(f"{stored.node.id} is the first output of its run. Name another run or output to compare it with.")
