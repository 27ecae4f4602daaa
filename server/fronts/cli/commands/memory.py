"""Commands on past decisions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.commands.sources import print_stale
from harmolog.server.fronts.cli.session import open_session, perform
from harmolog.server.fronts.cli.terminal import outcome, print_json, print_notes, print_page, print_table, say, warn

if TYPE_CHECKING:
    from harmolog.server.operations.libraries import Subscription
    from harmolog.server.operations.memory import MemoryEntry

commands = Typer()
memory = Typer(help="Search past decisions, and move them in and out as SSSOM.", no_args_is_help=True)
libraries = Typer(help="Share decisions between projects.", no_args_is_help=True)
commands.add_typer(memory, name="memory")
commands.add_typer(libraries, name="libraries")

LibraryName = Annotated[str, Argument(metavar="LIBRARY")]


@commands.command()
def retract(
    decision: Annotated[str, Argument(metavar="DECISION", help="An id from `show --decisions`, or an import's.")],
    why: Annotated[str, Option(metavar="TEXT", help="The reason, for the record.")] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would be withdrawn.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Withdraw a decision or a whole import, and all that reused it."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.door.requests import DecisionRequest
    from harmolog.server.operations import retraction

    if dry_run:
        result = perform(retraction.preview_retraction, DecisionRequest(decision=decision))
    elif why.strip():
        result = perform(retraction.retract, retraction.RetractRequest(decision=decision, why=why))
    else:
        raise InputError("A retraction needs its reason: --why TEXT")
    if as_json:
        print_json(result)
        return
    say(f"{'Would withdraw' if result.dry_run else 'Withdrew'} {counted(len(result.decisions), 'decision')}:")
    print_table(("Id", "Dataset", "By", "Decision"), ((d.id, d.dataset, d.by, outcome(d)) for d in result.details))
    if result.outputs:
        say("\nOutputs that applied them:")
        rows = ((o.run, o.output + ("" if o.latest else " (older)"), f"{o.cells:,}") for o in result.outputs)
        print_table(("Run", "Output", "Cells"), rows)
    if result.stale_runs and not result.dry_run:
        say(f"\nThe question is open again in {counted(len(result.stale_runs), 'run')}. Next: harmolog refresh")


@commands.command()
def refresh(project: options.AnyProject = None, as_json: options.AsJson = False) -> None:
    """Give every stale run a new output."""
    from harmolog.server.door.requests import ProjectFilter
    from harmolog.server.fronts.cli.run_display import print_runs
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
    from harmolog.server.operations.memory import MemoryRequest, list_memory

    request = MemoryRequest(project=project, search=search, library=library, limit=limit, offset=offset)
    found = perform(list_memory, request)
    if as_json:
        return print_json(found)
    headers = ("Id", "Decision", "Role", "Author", "From", "Uses", "Used in")
    return print_page(headers, [*map(_memory_row, found.entries)], found.total, offset, "remembered decision")


def _memory_row(entry: "MemoryEntry") -> tuple[object, ...]:
    decision, role = entry.decision, entry.role + (", stale" if entry.stale else "")
    datasets = list(dict.fromkeys(place.dataset for place in entry.used_in))
    used_in = ", ".join(datasets[:3]) + (" and more" if datasets[3:] else "")
    origin = f"{entry.origin} ({entry.imported})" if entry.imported else entry.origin
    return decision.id, outcome(decision), role, decision.author, origin, f"{entry.uses:,}", used_in


@memory.command()
def stale(
    standard: Annotated[str, Argument(metavar="STANDARD", help="A name, for its newest version, or NAME@VERSION.")],
    project: options.Project = "default",
    limit: options.Limit = 50,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """List the decisions that a version of a standard makes stale."""
    from harmolog.server.operations.memory import StaleRequest, list_stale

    found = perform(list_stale, StaleRequest(standard=standard, project=project, limit=limit, offset=offset))
    if as_json:
        return print_json(found)
    return print_stale(found, offset)


@memory.command("import")
def import_memory(
    file: Annotated[Path, Argument(metavar="FILE", help="SSSOM/TSV, a file of Usagi's, or a source_to_concept_map.")],
    attribute: Annotated[
        str | None, Option(metavar="NAME", help="The attribute whose values the file maps to.")
    ] = None,
    target: Annotated[str | None, Option(metavar="NAME", help="The standard: gdc, or omop for Usagi.")] = None,
    project: options.Project = "default",
    as_json: options.AsJson = False,
) -> None:
    """Add the mappings of an SSSOM or Usagi file to a project's memory."""
    from harmolog.server.door.files import File
    from harmolog.server.operations.memory import ImportRequest, import_memory

    request = ImportRequest(file=File.at(file), attribute=attribute, target=target, project=project)
    done = perform(import_memory, request)
    if as_json:
        return print_json(done)
    kinds = {"precedent": done.precedents, "suggestion": done.suggestions, "rejection": done.rejections}
    known = f", {done.known:,} imported before" if done.known else ""
    say(f"Read {counted(done.rows, 'row')}: {', '.join(counted(n, noun) for noun, n in kinds.items())}{known}.")
    if done.known < done.rows:
        say(f"To take it all back: harmolog retract {done.id} --why TEXT")
    return print_notes(done.notes)


@memory.command("export")
def export_memory(out: options.Out, project: options.Project = "default", as_json: options.AsJson = False) -> None:
    """Write a project's mappings and rejections as SSSOM/TSV."""
    from harmolog.server.door.requests import ProjectRequest
    from harmolog.server.fronts.cli.outputs import download
    from harmolog.server.operations.memory import export_memory

    with open_session() as session:
        made = download(session, export_memory, ProjectRequest(project=project), out)
    if as_json:
        print_json(made)


@libraries.command("list")
def list_libraries(project: options.Project = "default", as_json: options.AsJson = False) -> None:
    """List the libraries."""
    from harmolog.server.door.requests import ProjectRequest
    from harmolog.server.operations.libraries import list_libraries

    found = perform(list_libraries, ProjectRequest(project=project))
    if as_json:
        return print_json(found)
    if not found.libraries:
        return say("There are no libraries.")
    rows = (
        (each.name, f"{each.mappings:,}", "publishes" if each.own else "subscribes" if each.subscribed else "")
        for each in found.libraries
    )
    return print_table(("Library", "Mappings", "This project"), rows)


@libraries.command()
def publish(
    library: LibraryName,
    decisions: Annotated[list[str] | None, Argument(metavar="[DECISION]...")] = None,
    run: Annotated[str | None, Option("--run", metavar="RUN", help="All that people decided in this run.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Copy decisions to a library: the mapping, its author and its reason."""
    from harmolog.server.operations.libraries import PublishRequest, publish

    published = perform(publish, PublishRequest(library=library, decisions=decisions or [], run=run))
    if as_json:
        return print_json(published)
    say(f"Published {counted(len(published.copies), 'decision')} in library {published.library}.")
    if published.copies:
        rows = ((copy.id, outcome(copy), copy.author, copy.reason) for copy in published.copies)
        print_table(("Id", "Decision", "Author", "Reason"), rows)
    return print_notes(published.notes)


@libraries.command()
def subscribe(library: LibraryName, project: options.Project = "default", as_json: options.AsJson = False) -> None:
    """Add a library to a project's memory."""
    from harmolog.server.operations.libraries import SubscriptionRequest, subscribe

    request = SubscriptionRequest(library=library, project=project)
    (print_json if as_json else _print_subscription)(perform(subscribe, request))


@libraries.command()
def unsubscribe(library: LibraryName, project: options.Project = "default", as_json: options.AsJson = False) -> None:
    """Take a library out of a project's memory. What it has answered stays."""
    from harmolog.server.operations.libraries import SubscriptionRequest, unsubscribe

    request = SubscriptionRequest(library=library, project=project)
    (print_json if as_json else _print_subscription)(perform(unsubscribe, request))


def _print_subscription(done: "Subscription") -> None:
    say(f"Project {done.project} {'subscribes' if done.subscribed else 'does not subscribe'} to {done.library}.")
