"""Asking the record, in SQL or in English."""

from typing import Annotated

from pydantic import StringConstraints

from harmolog.server.asking.answer import QueryResult, answer_with
from harmolog.server.door.operation import Effect, operation
from harmolog.server.door.work import Work
from harmolog.server.operations.requests import ProjectFilter


class _ScopedRequest(ProjectFilter):
    run: str | None = None
    """The run whose output is the table `output`. By default, your own newest."""


class SqlRequest(_ScopedRequest):
    query: Annotated[str, StringConstraints(min_length=1, max_length=100_000)]
    """One SELECT statement, in Postgres's dialect."""


@operation(Effect.WRITES, "POST /sql")
def sql(work: Work, request: SqlRequest) -> QueryResult:
    """Run a read-only query on the record's views, or on a run's output. The query is recorded, and its rows are not."""
    from harmolog.server.asking.scope import Scope

    return answer_with(Scope(work, request.project, request.run), request.query, "user")
