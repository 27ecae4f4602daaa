"""Commands on past decisions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from harmolog.server.fronts.cli import options

commands = Typer()
memory = Typer(help="Search past decisions, and move them in and out as SSSOM.", no_args_is_help=True)
libraries = Typer(help="Share decisions between projects.", no_args_is_help=True)
commands.add_typer(memory, name="memory")
commands.add_typer(libraries, name="libraries")

LibraryName = Annotated[str, Argument(metavar="LIBRARY")]


@commands.command()
def retract(
    decision: Annotated[str, Argument(metavar="DECISION", help="A decision's id, as `show --decisions` lists it.")],
    why: Annotated[str, Option(metavar="TEXT", help="The reason, for the record.")] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would be withdrawn.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Withdraw a decision, and all that reused it."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.fronts.cli.memory_display import print_retraction
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import retraction

    if dry_run:
        result = perform(retraction.preview_retraction, retraction.DecisionRequest(decision=decision))
    elif why.strip():
        result = perform(retraction.retract, retraction.RetractRequest(decision=decision, why=why))
    else:
        raise InputError("A retraction needs its reason: --why TEXT")
    (print_json if as_json else print_retraction)(result)


@commands.command()
def refresh(project: options.AnyProject = None, as_json: options.AsJson = False) -> None:
    """Give every stale run a new output."""
    from harmolog.server.door.requests import ProjectFilter
    from harmolog.server.fronts.cli.run_display import print_runs
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json, say, warn
    from harmolog.server.operations import retraction

    result = perform(retraction.refresh, ProjectFilter(project=project))
    if as_json:
        print_json(result)
    elif result.runs:
        print_runs(result.runs)
    elif not result.faults:
        say("No run is stale.")
    for fault in result.faults:
        warn(f"Error: {fault}")
    raise Exit(2 if result.faults else 3 if any(run.questions for run in result.runs) else 0)


@memory.command("list")
def list_memory(
    search: Annotated[str, Option(metavar="WORDS", help="Find in values, targets, authors and reasons.")] = "",
    library: Annotated[str | None, Option(metavar="NAME", help="List this library instead.")] = None,
    project: options.Project = "default",
    limit: options.Limit = 50,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """List or search what a project remembers, with how often and where each entry was used."""
    from harmolog.server.fronts.cli.memory_display import print_memory
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations.memory import MemoryRequest, list_memory

    request = MemoryRequest(project=project, search=search, library=library, limit=limit, offset=offset)
    found = perform(list_memory, request)
    return print_json(found) if as_json else print_memory(found, offset)


@memory.command()
def stale(
    standard: Annotated[str, Argument(metavar="STANDARD", help="A name, for its newest version, or NAME@VERSION.")],
    project: options.Project = "default",
    limit: options.Limit = 50,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """List the decisions that a version of a standard makes stale."""
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.standard_display import print_stale
    from harmolog.server.fronts.cli.terminal import print_json, print_remainder
    from harmolog.server.operations.memory import StaleRequest, list_stale

    found = perform(list_stale, StaleRequest(standard=standard, project=project, limit=limit, offset=offset))
    if as_json:
        return print_json(found)
    if found.decisions:
        print_stale(found)
    return print_remainder(found.total, offset, len(found.decisions), "stale decision")


@memory.command("import")
def import_memory(
    file: Annotated[Path, Argument(metavar="FILE", help="A mapping set in SSSOM/TSV.")],
    attribute: Annotated[
        str | None, Option(metavar="NAME", help="The attribute whose values the file maps to.")
    ] = None,
    target: Annotated[str, Option(metavar="NAME", help="The standard, for rows that name none.")] = "gdc",
    project: options.Project = "default",
    as_json: options.AsJson = False,
) -> None:
    """Add the mappings of an SSSOM file to a project's memory."""
    from harmolog.server.door.files import File
    from harmolog.server.fronts.cli.memory_display import print_imported
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations.memory import ImportRequest, import_memory

    request = ImportRequest(file=File.at(file), attribute=attribute, target=target, project=project)
    (print_json if as_json else print_imported)(perform(import_memory, request))


@memory.command("export")
def export_memory(out: options.Out, project: options.Project = "default", as_json: options.AsJson = False) -> None:
    """Write a project's mappings and rejections as SSSOM/TSV."""
    from harmolog.server.fronts.cli.outputs import check_destination, save
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations.memory import OfProject, export_memory

    check_destination(out)
    download = perform(export_memory, OfProject(project=project))
    save(download, out)
    if as_json:
        print_json(download)


@libraries.command("list")
def list_libraries(project: options.Project = "default", as_json: options.AsJson = False) -> None:
    """List the libraries."""
    from harmolog.server.fronts.cli.memory_display import print_libraries
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations.libraries import LibrariesRequest, list_libraries

    (print_json if as_json else print_libraries)(perform(list_libraries, LibrariesRequest(project=project)))


@libraries.command()
def publish(
    library: LibraryName,
    decisions: Annotated[list[str] | None, Argument(metavar="[DECISION]...")] = None,
    run: Annotated[str | None, Option("--run", metavar="RUN", help="All that people decided in this run.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Copy decisions to a library: the mapping, its author and its reason."""
    from harmolog.server.fronts.cli.memory_display import print_published
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations.libraries import PublishRequest, publish

    request = PublishRequest(library=library, decisions=decisions or [], run=run)
    (print_json if as_json else print_published)(perform(publish, request))


@libraries.command()
def subscribe(library: LibraryName, project: options.Project = "default", as_json: options.AsJson = False) -> None:
    """Add a library to a project's memory."""
    from harmolog.server.fronts.cli.memory_display import print_subscription
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations.libraries import SubscriptionRequest, subscribe

    request = SubscriptionRequest(library=library, project=project)
    (print_json if as_json else print_subscription)(perform(subscribe, request))


@libraries.command()
def unsubscribe(library: LibraryName, project: options.Project = "default", as_json: options.AsJson = False) -> None:
    """Take a library out of a project's memory. What it has answered stays."""
    from harmolog.server.fronts.cli.memory_display import print_subscription
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations.libraries import SubscriptionRequest, unsubscribe

    request = SubscriptionRequest(library=library, project=project)
    (print_json if as_json else print_subscription)(perform(unsubscribe, request))
