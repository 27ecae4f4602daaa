"""A query's rows for the asker, and its text for the record."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from harmolog.server.door.operation import Result

if TYPE_CHECKING:
    from harmolog.server.asking.scope import Scope

Writer = Literal["user", "rule", "precedent", "llm"]


class QueryResult(Result):
    holds_rows = True
    holds_secret = True
    """The door would store the result of a request that has an idempotency key, and rows are never stored."""

    columns: list[str]
    rows: list[list[Any]]
    sql: str
    id: str
    """The query's id in the record."""
    by: Writer
    """Who wrote the SQL: the asker, the built-in rules, a person who confirmed it earlier, or a model."""
    run: str | None
    """The run whose output was read, if one was."""
    cut: bool
    """Whether there were more rows than a query may give."""
    notes: list[str]


def answer_with(
    scope: "Scope", sql: str, by: Writer, question: str | None = None, source: str | None = None, **attributes: Any
) -> QueryResult:
    """Runs the query, and records all but its rows. `source` is the entity that the SQL came from."""
    work = scope.work
    work.details["sql"] = sql
    found, output = scope.rows(sql), scope.read_output
    attributes |= {"by": by, "rows": len(found.rows), "cut": found.cut}
    record = work.add("query", attributes, payload={"sql": sql, "question": question})
    record.link("wasGeneratedBy", work.activity.id).link("wasDerivedFrom", *filter(None, [source]), role="evidence")
    if output:
        work.activity.link("used", output.node.id)
    notes = [f"Only the first {len(found.rows):,} rows are given. Narrow the query, or page it."] if found.cut else []
    return QueryResult(
        **vars(found), sql=sql, id=record.id, by=by, run=output and output.run.id, notes=[*notes, *_caveats(scope)]
    )


def _caveats(scope: "Scope") -> Iterator[str]:
    if stored := scope.read_output:
        yield f"`output` is that of run {stored.run.id}, on {', '.join(stored.datasets)}. Its rows may be samples."
        if others := scope.dataset_names - set(stored.datasets):
            listed = ", ".join(sorted(others)[:5]) + " and others" * (len(others) > 5)
            yield f"It holds no rows of {listed}. To count those, name their run."
        if stored.output.open_cells:
            yield f"It is a draft: {stored.output.open_cells:,} cells are empty for want of an answer."
        if any(decision.standing != "current" for decision in stored.decisions):
            yield f"Decisions have changed since it was written. To write it anew: harmolog resume {stored.run.id}"
