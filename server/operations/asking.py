"""Asking the record, in SQL or in English. The parser and the catalogue are imported late, to start quickly."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import StringConstraints

from harmolog.primitives.errors import InputError
from harmolog.server.ask.answer import Declined, QueryResult, answer_with
from harmolog.server.door.access import DEFAULT_PROJECT, enter_project, visible_projects
from harmolog.server.door.files import Download, Saved
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name, ProjectFilter
from harmolog.server.door.work import Work
from harmolog.server.llm.settings import ModelSettings, configured_model

_Question = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
_Query = Annotated[str, StringConstraints(max_length=100_000)]


class _ScopedRequest(ProjectFilter):
    run: str | None = None
    """The run whose output is the table `output`. By default that is your own newest, and `ask` reads `pooled`."""


class SqlRequest(_ScopedRequest):
    query: _Query
    """One SELECT statement, in Postgres's dialect."""


class SqlExportRequest(SqlRequest, Saved):
    format: Literal["csv", "tsv", "parquet", "xlsx"] = "csv"
    """Parquet keeps the types of numbers, dates and truth values."""
    for_spreadsheet: bool = False
    """In CSV and TSV, put an apostrophe before cells that a spreadsheet would run as formulas."""


class AskRequest(_ScopedRequest):
    question: _Question
    prompt: Literal["IS", "AD", "S3", "1SL", "5SL", "retrieval"] | None = None
    """Has the model write the SQL from this prompt. By default it gets what the catalogue lacks, with `retrieval`."""
    pick: str | None = None
    """The name of a query of the catalogue, such as one that was offered. The question then only fills its slots."""


class NamedQuery(Result):
    name: str
    description: str
    example: str
    """A wording that it answers, with capitals in the place of your own names."""


class Queries(Result):
    queries: list[NamedQuery]


class ConfirmQueryRequest(Request):
    question: _Question
    query: _Query
    """The SQL that answers it. An empty one withdraws what was confirmed before."""
    project: Name = DEFAULT_PROJECT


class ConfirmedQuery(Result):
    id: str
    question: str
    sql: str


@operation(Effect.WRITES, "POST /sql", role=Role.VIEWER)
def sql(work: Work, request: SqlRequest) -> QueryResult:
    """Run a read-only query on the record's views, or on a run's output. It is recorded, and its rows are not."""
    from harmolog.server.ask.scope import Scope

    return answer_with(Scope(work, request.project, request.run).for_query(request.query), request.query, "user")


@operation(Effect.WRITES, "POST /sql/export", role=Role.VIEWER)
def export_sql(work: Work, request: SqlExportRequest) -> Download:
    """Run a read-only query, and get all its rows as a file. The query is recorded, and the file's hash."""
    from harmolog.server.ask.answer_file import answer_file
    from harmolog.server.ask.scope import Scope

    scope = Scope(work, request.project, request.run).for_query(request.query)
    return answer_file(scope, request.query, request.format, request.for_spreadsheet, request._sink)


@operation(Effect.WRITES, "POST /ask", role=Role.VIEWER)
def ask(work: Work, request: AskRequest) -> QueryResult:
    """Answer a question in English about the record or a run's output, and show the SQL. When unsure, offer three."""
    from harmolog.server.ask.rules import translate
    from harmolog.server.ask.scope import Scope

    model = configured_model()
    if request.prompt:
        if request.pick:
            raise InputError("A query of the catalogue needs no model. Give a prompt or a pick, and not both.")
        if model is None:
            raise InputError(f"The prompt {request.prompt} needs a model. Set HARMOLOG_MODEL, or name no prompt.")
        return _ask_model(work, request, model)
    try:
        found = translate(Scope(work, request.project, request.run, request.question), request.question, request.pick)
    except Declined as declined:
        if model is None or not declined.refusal.offers:
            raise
        return _ask_model(work, request, model)
    if not (reading := found.reading):
        return answer_with(found.scope, found.sql, "precedent", request.question, found.confirmation)
    result = answer_with(found.scope, found.sql, "rule", request.question, query=reading.entry.name)
    unused = [f"These words were not used: {', '.join(reading.left_over)}."] if reading.left_over else []
    return result.model_copy(
        update={"query": reading.entry.name, "reading": reading.says, "notes": unused + result.notes}
    )


@operation(Effect.READS, "GET /ask/queries", role=Role.VIEWER)
def list_queries(work: Work, request: Request) -> Queries:
    """List the catalogue of queries with which `ask` answers when it has no model."""
    from harmolog.server.ask.catalogue.entries import catalogue

    visible_projects(work)  # Refuses a caller who has no account.
    entries = sorted(catalogue().values(), key=lambda entry: entry.name)
    return Queries(queries=[NamedQuery(name=e.name, description=e.description, example=e.example) for e in entries])


def _ask_model(work: Work, request: AskRequest, model: ModelSettings) -> QueryResult:
    from harmolog.server.ask.model import for_a_model, material_of, write_and_run
    from harmolog.server.ask.rules import prepared
    from harmolog.server.ask.scope import Scope
    from harmolog.server.llm.client import Reply

    question, prompt = request.question, request.prompt or "retrieval"
    # The key is this operation's, and not that of the model's calls, which are recorded on their own.
    work.caller = replace(work.caller, idempotency_key=None)

    def scope() -> Scope:
        """Made anew after each call, for which the connection is given up."""
        return Scope(work, request.project, request.run, question)

    def run(query: str, reply: Reply) -> QueryResult:
        found = prepared(scope(), query)
        return answer_with(found.scope, found.sql, "llm", question, reply.result, model=model.name, prompt=prompt)

    first = scope()
    shown = for_a_model(first, question)
    return write_and_run(work, model, prompt, shown, material_of(first, shown), run)


@operation(Effect.WRITES, "POST /ask/confirmed", role=Role.CURATOR)
def confirm_query(work: Work, request: ConfirmQueryRequest) -> ConfirmedQuery:
    """Say that a query answers a question. The project's askers then get it, and a model sees it as an example."""
    from harmolog.server.ask.scope import Scope

    enter_project(work, request.project)
    scope, query = Scope(work, request.project, None, request.question), request.query.strip()
    if query:
        scope.rows(query)
    record = work.add("query", {"by": "user", "confirmed": True}, payload={"sql": query, "question": request.question})
    record.link("wasGeneratedBy", work.activity.id)
    record.link("wasAttributedTo", work.batch.agent(record.project_id, work.caller.person))
    return ConfirmedQuery(id=record.id, question=request.question, sql=query)
