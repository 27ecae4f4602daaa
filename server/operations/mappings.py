"""Across runs: where a value became what."""

from collections.abc import Iterator

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import count_decisions, find_decisions
from harmolog.lineage.queries.mappings import BY_VALUE, Conditions, disputed, spelled, spellings, standing_mappings
from harmolog.primitives.errors import UnknownName
from harmolog.server.door.access import visible_ids
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest, ProjectFilter
from harmolog.server.door.work import Work


class MappingsRequest(ProjectFilter, PageRequest):
    value: str | None = None
    """Only this source value. Letter case does not count, here or in the next two."""
    target: str | None = None
    attribute: str | None = None
    conflicts: bool = False
    """Only values that became different things for the same attribute."""


class ValueMappings(Result):
    total: int
    mappings: list[Decision]
    """One for each run and column, by attribute and value."""
    notes: list[str]


@operation(Effect.READS, "GET /mappings", role=Role.VIEWER)
def list_mappings(work: Work, request: MappingsRequest) -> ValueMappings:
    """List the decisions on values that stand in any run, or those that disagree."""
    standing = standing_mappings(visible_ids(work, request.project))
    asked = request.model_dump(include={"value", "target", "attribute"}, exclude_none=True)
    wanted = [*standing, *(spelled(field, text) for field, text in asked.items())]
    wanted += [disputed(standing)] if request.conflicts else []
    total = count_decisions(work.connection, *wanted)
    page = find_decisions(work.connection, *wanted, order=BY_VALUE, limit=request.limit, offset=request.offset)
    return ValueMappings(total=total, mappings=page, notes=[] if total else list(_unknown(work, standing, asked)))


def _unknown(work: Work, standing: Conditions, asked: dict[str, str]) -> Iterator[str]:
    for field, text in asked.items():
        if not find_decisions(work.connection, *standing, spelled(field, text), order=(), limit=1):
            yield str(UnknownName(field, text, spellings(work.connection, field, standing), place="any mapping"))
