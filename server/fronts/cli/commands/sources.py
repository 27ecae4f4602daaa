"""Commands on projects, datasets and standards."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import perform
from harmolog.server.fronts.cli.terminal import outcome, print_json, print_page, print_table, say, when

if TYPE_CHECKING:
    from harmolog.primitives.standards.standard import Attribute
    from harmolog.server.memory.staleness import Stale

commands = Typer()
standards = Typer(help="List, search and add standards.", no_args_is_help=True)
commands.add_typer(standards, name="standards")
_VALUES_SHOWN = 4


@commands.command()
def projects(as_json: options.AsJson = False) -> None:
    """List projects."""
    from harmolog.server.door.operation import Request
    from harmolog.server.operations.listings import list_projects

    found = perform(list_projects, Request())
    if as_json:
        return print_json(found)
    return print_table(("Project", "Records", "Head"), ((p.name, f"{p.seq:,}", p.hash) for p in found.projects))


@commands.command()
def datasets(project: options.AnyProject = None, as_json: options.AsJson = False) -> None:
    """List datasets and their versions."""
    from harmolog.server.door.requests import ProjectFilter
    from harmolog.server.operations.sources import list_datasets

    found = perform(list_datasets, ProjectFilter(project=project))
    if as_json:
        return print_json(found)
    rows = (
        (d.project, d.name, d.version, "(erased)" if d.erased else d.file, f"{d.rows:,}", len(d.columns), when(d.time))
        for d in found.datasets
    )
    return print_table(("Project", "Dataset", "Version", "File", "Rows", "Columns", "Added"), rows)


@standards.command("list")
def list_standards(project: options.Project = "default", as_json: options.AsJson = False) -> None:
    """List the standards that --target can name."""
    from harmolog.server.door.requests import ProjectRequest
    from harmolog.server.operations import sources

    found = perform(sources.list_standards, ProjectRequest(project=project))
    if as_json:
        return print_json(found)
    rows = ((s.name, s.version, f"{s.attribute_count:,}", "built in" if s.built_in else "") for s in found.standards)
    return print_table(("Name", "Version", "Attributes", ""), rows)


@standards.command("show")
def show_standard(
    standard: Annotated[str, Argument(metavar="NAME", help="A name, or NAME@VERSION.")],
    attribute: Annotated[str | None, Argument(metavar="ATTRIBUTE", help="Show this one whole.")] = None,
    search: Annotated[str, Option(metavar="WORDS", help="Find in names, descriptions and values.")] = "",
    project: options.Project = "default",
    limit: options.Limit = 20,
    as_json: options.AsJson = False,
) -> None:
    """Show or search a standard's attributes."""
    from harmolog.server.operations import sources

    request = sources.StandardRequest(
        standard=standard, attribute=attribute, search=search, project=project, limit=limit
    )
    view = perform(sources.show_standard, request)
    if as_json:
        print_json(view)
        return
    say(f"{view.name} {view.version}: {len(view.attributes):,} of {counted(view.attribute_count, 'attribute')}", "bold")
    print_table(
        ("Attribute", "Type", "Unit", "Permits"), ((a.name, a.type, a.unit, _permits(a)) for a in view.attributes)
    )
    if len(view.attributes) == 1:
        (only,) = view.attributes
        say(only.description)
        for value in only.values:
            label = f" ({only.labels[value]})" if value in only.labels else ""
            say(f"  {value}{label}{' (deprecated)' if value in only.deprecated_values else ''}")


def _permits(attribute: "Attribute") -> str:
    more = len(attribute.values) - _VALUES_SHOWN
    values = " | ".join(attribute.values[:_VALUES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
    bounds = (("from", attribute.minimum), ("to", attribute.maximum))
    limits = " ".join(f"{word} {bound:g}" for word, bound in bounds if bound is not None)
    return ", or ".join(filter(None, (limits, values)))


@standards.command("add")
def add_standard(
    file: Annotated[Path, Argument(metavar="FILE", help="A dictionary, a schema, a table, or GDC's YAML folder.")],
    name: Annotated[str | None, Option("--name", metavar="NAME", help="By default, the file's stem.")] = None,
    version: Annotated[str | None, Option(metavar="TEXT", help="By default, the file's own, or a hash.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Add a standard, or a new version of one."""
    from harmolog.server.door.files import File
    from harmolog.server.operations import sources

    added = perform(sources.add_standard, sources.AddStandardRequest(file=File.at(file), name=name, version=version))
    if as_json:
        print_json(added)
        return
    standard = added.standard
    say(f"Added {standard.name} {standard.version}, with {counted(standard.attribute_count, 'attribute')}.")
    print_made_stale(added.stale, standard.name)


def print_made_stale(stale: "Stale", standard: str) -> None:
    if stale.total:
        say(f"It makes {counted(stale.total, 'decision')} stale. They are kept, and their outputs still replay.")
        print_stale(stale, 0)
        say(f"To list a project's again: harmolog memory stale {standard}")


def print_stale(stale: "Stale", offset: int) -> None:
    rows = [(s.decision.id, s.decision.dataset, outcome(s.decision), s.problem) for s in stale.decisions]
    print_page(("Id", "Dataset", "Decision", "Why it is stale"), rows, stale.total, offset, "stale decision")
