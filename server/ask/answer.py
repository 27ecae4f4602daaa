"""A query's rows for the asker, and its text for the record."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted
from harmolog.server.door.operation import Result

if TYPE_CHECKING:
    from harmolog.server.ask.pool import Part
    from harmolog.server.ask.scope import Scope

Writer = Literal["user", "rule", "precedent", "llm"]
_MOST_LISTED = 5


class QueryResult(Result):
    holds_rows = True
    kept = False

    columns: list[str]
    rows: list[list[Any]]
    sql: str
    id: str
    """The query's id in the record."""
    by: Writer
    """Who wrote the SQL: the asker, the catalogue, a person who confirmed it earlier, or a model."""
    run: str | None
    """The run whose output was read, if just one was."""
    cut: bool
    """Whether there were more rows than a query may give."""
    notes: list[str]
    query: str | None = None
    """The name of the catalogue's query, if the SQL is from there."""
    reading: str | None = None
    """How the question was then read, in plain words."""


class Offer(BaseModel):
    """A query of the catalogue that is near a question. Ask again with its name as `pick`, or run its SQL."""

    name: str
    reading: str
    left_over: list[str]
    """The question's words that it does not use."""
    sql: str


class Refusal(BaseModel):
    detail: str
    offers: list[Offer]


class Declined(InputError):
    """The question was not answered. There are offers where it was not understood."""

    def __init__(self, cause: str, offers: Sequence[Offer] = ()) -> None:
        self.refusal = Refusal(detail=f"The question was not answered: {cause}", offers=list(offers))
        lines = ["To run one of the nearest queries, ask again with its --pick. `ask --list` shows all."] * bool(offers)
        for offer in offers:
            unused = f" Not used: {', '.join(offer.left_over)}." if offer.left_over else ""
            lines.append(f"  --pick {offer.name}: {offer.reading}{unused}")
        super().__init__("\n".join([self.refusal.detail, *lines]))


def answer_with(
    scope: "Scope", sql: str, by: Writer, question: str | None = None, source: str | None = None, **attributes: Any
) -> QueryResult:
    """Runs the query, and records all but its rows. The scope is `for_query`; `source` is where the SQL came from."""
    found, outputs = scope.rows(sql), [part.stored for part in scope.read_parts]
    id = record_query(scope, sql, attributes | {"by": by, "rows": len(found.rows), "cut": found.cut}, question, source)
    notes = [f"Only the first {len(found.rows):,} rows are given. For all of them: sql -o FILE"] if found.cut else []
    run = outputs[0].run.id if len(outputs) == 1 else None
    return QueryResult(**vars(found), sql=sql, id=id, by=by, run=run, notes=[*notes, *caveats(scope, sql)])


def record_query(
    scope: "Scope", sql: str, attributes: dict[str, Any], question: str | None = None, source: str | None = None
) -> str:
    work = scope.work
    record = work.add("query", attributes, payload={"sql": sql, "question": question})
    record.link("wasGeneratedBy", work.activity.id).link("wasDerivedFrom", *filter(None, [source]), role="evidence")
    for part in scope.read_parts:
        work.activity.link("used", part.stored.node.id)
    return record.id


def caveats(scope: "Scope", sql: str) -> Iterator[str]:
    if not (parts := scope.read_parts):
        return
    sources = "; and ".join(f"run {part.stored.run.id}, on {', '.join(part.datasets)}" for part in parts)
    yield f"The rows are from {sources}. They may be samples."
    if absent := scope.absent_datasets:
        yield f"There are no rows of {some_of(absent)}. To count those, name their run."
    named = [name for name in scope.cells.column_names if re.search(rf"\b{re.escape(name)}\b", sql)]
    for part in parts:
        yield from _caveats_of(part, named)


def _caveats_of(part: "Part", columns: Sequence[str]) -> Iterator[str]:
    stored, whose = part.stored, f"The output for {', '.join(part.datasets)}"
    if lacking := [name for name in columns if name not in part.cells.column_names]:
        yield f"{whose} has no {some_of(lacking)}, so those cells count as empty."
    if stored.output.open_cells:
        yield f"{whose} is a draft: its run has {counted(stored.output.open_cells, 'cell')} empty until answered."
    if part.stale_columns:
        yield f"{whose} is older than its decisions. To write it anew: harmolog resume {stored.run.id}"


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + " and others" * (len(names) > _MOST_LISTED)
