"""Commands that make and show runs."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import open_session, perform
from harmolog.server.fronts.cli.terminal import print_json, print_remainder

commands = Typer()
AnswersFile = Annotated[Path | None, Option("--answers", metavar="FILE", help="A table of kind,column,value,target.")]


@commands.command()
def run(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="The tables to harmonize.")],
    target: Annotated[str, Option(metavar="gdc|omop|NAME|FILE", help="The standard to harmonize to.")] = "gdc",
    project: options.Project = "default",
    dataset: Annotated[list[str] | None, Option(metavar="NAME", help="A name for each file, in order.")] = None,
    column: Annotated[list[str] | None, Option(metavar="NAME", help="Only this source column; repeatable.")] = None,
    answers: AnswersFile = None,
    no_reuse: Annotated[bool, Option("--no-reuse", help="Let no past decision answer a question.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Carry nothing over from the dataset's last run.")] = False,
    submission: Annotated[bool, Option("--submission", help="Write the standard's own tables, to a folder.")] = False,
    accept_suggestions: options.AcceptSuggestions = False,
    method: Annotated[str, Option(metavar="NAME", help="mix, lexical, embedding or rapidfuzz.")] = "mix",
    no_ask: Annotated[bool, Option("--no-ask", help="Ask nothing, even on a terminal.")] = False,
    background: Annotated[
        bool, Option("--background", help="Store the files, and leave the rest to a worker.")
    ] = False,
    out: options.TableOut = None,
    for_spreadsheet: options.ForSpreadsheet = False,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    read: options.MoreReading = None,
    dictionary: options.Dictionary = None,
    as_json: options.AsJson = False,
) -> None:
    """Harmonize tables to a standard."""
    from harmolog.server.door.files import File
    from harmolog.server.fronts.cli.finish import Finish
    from harmolog.server.fronts.cli.reading import reading_from
    from harmolog.server.operations import runs

    target_path = Path(target) if _is_path(target) else None
    request = runs.StartRequest(
        files=[File.at(path) for path in files],
        names=dataset or [],
        reading=reading_from(read, encoding=encoding, separator=separator, sheet=sheet, header_row=header_row),
        dictionary=File.at(dictionary) if dictionary else None,
        target="gdc" if target_path else target,
        target_file=File.at(target_path) if target_path else None,
        project=project,
        columns=column or [],
        answers_file=File.at(answers) if answers else None,
        method=method,
        reuse=not no_reuse,
        fresh=fresh,
        submission=submission,
        accept_suggestions=accept_suggestions,
    )
    finish = Finish(out, for_spreadsheet, as_json, ask=not no_ask)
    with open_session() as session:
        finish.check_start(request, [*files, answers, target_path, dictionary])
        if background:
            finish.in_background(session, request)
        else:
            finish(session, session.perform(runs.run, request))


def _is_path(target: str) -> bool:
    return target not in ("gdc", "omop") and (os.path.exists(target) or os.sep in target)  # noqa: PTH110 - never raises


@commands.command()
def answer(
    run: options.RunId,
    answers: AnswersFile = None,
    accept_suggestions: options.AcceptSuggestions = False,
    out: options.TableOut = None,
    for_spreadsheet: options.ForSpreadsheet = False,
    as_json: options.AsJson = False,
) -> None:
    """Answer a run's questions, or correct its decisions.

    Without --answers, the questions are asked on the terminal.
    """
    from harmolog.primitives.errors import InputError
    from harmolog.server.door.files import File
    from harmolog.server.fronts.cli.finish import Finish
    from harmolog.server.fronts.cli.interview import can_ask
    from harmolog.server.operations import runs

    if not answers and not accept_suggestions and (as_json or not can_ask()):
        raise InputError(
            f"Give --answers FILE. To get one to fill in: harmolog export {run} --format questions -o FILE"
        )
    finish = Finish(out, for_spreadsheet, as_json, ask=not answers)
    with open_session() as session:
        finish.check(session, [answers], run)
        if answers:
            request = runs.AnswerRequest(run=run, answers_file=File.at(answers), accept_suggestions=accept_suggestions)
            finish(session, session.perform(runs.answer, request))
        finish(
            session, session.perform(runs.resume, runs.ResumeRequest(run=run, accept_suggestions=accept_suggestions))
        )


@commands.command()
def resume(
    run: options.RunId,
    out: options.TableOut = None,
    for_spreadsheet: options.ForSpreadsheet = False,
    as_json: options.AsJson = False,
) -> None:
    """Go on with a run that was interrupted or is stale."""
    from harmolog.server.fronts.cli.finish import Finish
    from harmolog.server.operations import runs

    finish = Finish(out, for_spreadsheet, as_json)
    with open_session() as session:
        finish.check(session, [], run)
        finish(session, session.perform(runs.resume, runs.ResumeRequest(run=run)))


@commands.command("runs")
def list_runs(
    project: options.AnyProject = None,
    limit: options.Limit = 50,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """List runs, newest first."""
    from harmolog.server.fronts.cli.run_display import print_runs
    from harmolog.server.operations import listings

    found = perform(listings.list_runs, listings.RunsRequest(project=project, limit=limit, offset=offset))
    if as_json:
        return print_json(found)
    print_runs(found.runs)
    return print_remainder(found.total, offset, len(found.runs), "run")


@commands.command()
def show(
    run: options.RunId,
    decisions: Annotated[bool, Option("--decisions", help="List every decision, with its id.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Show a run."""
    from harmolog.server.door.requests import RunRequest
    from harmolog.server.fronts.cli.run_display import print_decisions, print_run
    from harmolog.server.operations.listings import show_run

    view = perform(show_run, RunRequest(run=run))
    if as_json:
        print_json(view)
    elif decisions:
        print_decisions(view.decisions, with_dataset=len(view.datasets) > 1)
    else:
        print_run(view)


@commands.command()
def questions(
    run: options.RunId, limit: options.Limit = 1000, offset: options.Offset = 0, as_json: options.AsJson = False
) -> None:
    """List a run's open questions, most rows first."""
    from harmolog.server.fronts.cli.run_display import print_questions
    from harmolog.server.operations import listings

    found = perform(listings.list_questions, listings.QuestionsRequest(run=run, limit=limit, offset=offset))
    if as_json:
        return print_json(found)
    if found.questions:
        print_questions(found.questions, with_dataset=len({question.dataset for question in found.questions}) > 1)
    return print_remainder(found.total, offset, len(found.questions), "open question")
