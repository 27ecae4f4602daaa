"""Commands that ask the record, in SQL or in English."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from harmolog.server.fronts.cli import options

if TYPE_CHECKING:
    from harmolog.server.operations.asking import SqlRequest

commands = Typer()


@commands.command()
def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="One SELECT statement.")],
    run: Annotated[
        str | None,
        Option("--run", metavar="RUN", help="The run whose output is `output`. By default, your own newest output."),
    ] = None,
    project: options.AnyProject = None,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Write all rows here: .csv, .tsv, .parquet or .xlsx.")
    ] = None,
    for_spreadsheet: options.ForSpreadsheet = False,
    as_json: options.AsJson = False,
) -> None:
    """Run a read-only query on the record's views, or on a run's output."""
    from harmolog.server.fronts.cli.asking_display import print_answer
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.operations import asking

    request = asking.SqlRequest(query=query, run=run, project=project)
    if out is None:
        return print_answer(perform(asking.sql, request), as_json)
    return _write_rows(request, out, for_spreadsheet, as_json)


def _write_rows(asked: "SqlRequest", out: Path, for_spreadsheet: bool, as_json: bool) -> None:
    from harmolog.primitives.errors import InputError
    from harmolog.primitives.replacing import replacing
    from harmolog.primitives.tables.write import format_of
    from harmolog.server.door.requests import ProjectFilter
    from harmolog.server.fronts.cli.outputs import check_destination
    from harmolog.server.fronts.cli.session import open_session
    from harmolog.server.fronts.cli.terminal import print_json, print_notes
    from harmolog.server.operations import asking, sources

    request = asking.SqlExportRequest.parse(
        dict(asked) | {"format": format_of(out), "for_spreadsheet": for_spreadsheet}
    )
    with open_session() as session:
        check_destination(out, datasets=session.perform(sources.list_datasets, ProjectFilter()).datasets)
        try:
            # The file appears only once its export is in the record.
            with replacing(out.resolve()) as sink:
                made = session.perform(asking.export_sql, request.into(sink))
        except OSError as error:
            raise InputError(f"Cannot write {out}: {error.strerror}.") from None
    if as_json:
        print_json(made)
    else:
        print_notes(made.notes, style="dim")


@commands.command()
def ask(
    question: Annotated[str | None, Argument(metavar="QUESTION", help="Such as: who mapped Histologic_type?")] = None,
    run: Annotated[
        str | None,
        Option("--run", metavar="RUN", help="The run to ask about. By default, each dataset's newest output is read."),
    ] = None,
    project: options.AnyProject = None,
    prompt: Annotated[
        str | None, Option(metavar="NAME", help="Have the model write it: IS, AD, S3, 1SL, 5SL or retrieval.")
    ] = None,
    confirm: Annotated[
        str | None, Option(metavar="QUERY", help="Keep this SQL as the question's answer. An empty one withdraws it.")
    ] = None,
    pick: Annotated[
        str | None, Option(metavar="NAME", help="Run this query of the catalogue, such as one that was offered.")
    ] = None,
    list_queries: Annotated[bool, Option("--list", help="Show the catalogue of what can be asked.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Ask the record or a run's output in English, and see the SQL."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.ask.answer import Declined
    from harmolog.server.door.access import DEFAULT_PROJECT
    from harmolog.server.door.operation import Request
    from harmolog.server.fronts.cli.asking_display import print_answer, print_confirmed, print_offers, print_queries
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.operations import asking

    if list_queries:
        return print_queries(perform(asking.list_queries, Request()), as_json)
    if question is None:
        raise InputError("Give a question. `harmolog ask --list` shows what can be asked.")
    if confirm is None:
        fields = {"question": question, "run": run, "project": project, "prompt": prompt, "pick": pick}
        try:
            return print_answer(perform(asking.ask, asking.AskRequest.model_validate(fields)), as_json)
        except Declined as declined:
            print_offers(declined, as_json)
            raise
    if run or prompt or pick:
        raise InputError("A confirmed query holds for a whole project, as given. Leave out --run, --prompt and --pick.")
    pair = asking.ConfirmQueryRequest(question=question, query=confirm, project=project or DEFAULT_PROJECT)
    return print_confirmed(perform(asking.confirm_query, pair), as_json)
