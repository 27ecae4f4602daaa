"""Telling the asker of a question's other readings, where they matter."""

from collections.abc import Iterable, Sequence

from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.guard import Rows
from harmolog.server.ask.answer import QueryResult
from harmolog.server.ask.english.assumptions import Rival
from harmolog.server.ask.scope import Scope


def with_rivals(scope: Scope, result: QueryResult, rivals: Iterable[Rival]) -> QueryResult:
    """Adds a note for each reading that is not known to give the same rows."""
    notes = [rival.note for rival in rivals if not _agrees(scope, result, rival)]
    return result.model_copy(update={"notes": [*notes, *result.notes]})


def _agrees(scope: Scope, result: QueryResult, rival: Rival) -> bool:
    if rival.sql is None:
        return False
    try:
        other = scope.rows(rival.sql)
    except QueryRefused:
        return False
    shared = [name for name in result.columns if name in other.columns]
    same = _cells(result, shared or result.columns) == _cells(other, shared or other.columns)
    return same and not (result.cut or other.cut)


def _cells(found: QueryResult | Rows, columns: Sequence[str]) -> set[str]:
    places = [found.columns.index(name) for name in columns]
    return {repr([row[place] for place in places]) for row in found.rows}
