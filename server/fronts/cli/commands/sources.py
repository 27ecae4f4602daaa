"""Commands on projects, datasets and standards."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from harmolog.server.fronts.cli import options

commands = Typer()
standards = Typer(help="List, search and add standards.", no_args_is_help=True)
commands.add_typer(standards, name="standards")


@commands.command()
def projects(as_json: options.AsJson = False) -> None:
    """List projects."""
    from harmolog.server.door.operation import Request
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json, print_table
    from harmolog.server.operations.listings import list_projects

    found = perform(list_projects, Request())
    if as_json:
        return print_json(found)
    return print_table(("Project", "Records", "Head"), ((p.name, f"{p.seq:,}", p.hash) for p in found.projects))


@commands.command()
def datasets(project: options.AnyProject = None, as_json: options.AsJson = False) -> None:
    """List datasets and their versions."""
    from harmolog.server.door.requests import ProjectFilter
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json, print_table, when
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
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json, print_table
    from harmolog.server.operations import sources

    found = perform(sources.list_standards, sources.InProject(project=project))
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
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.standard_display import print_standard
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import sources

    request = sources.StandardRequest(
        standard=standard, attribute=attribute, search=search, project=project, limit=limit
    )
    (print_json if as_json else print_standard)(perform(sources.show_standard, request))


@standards.command("add")
def add_standard(
    file: Annotated[Path, Argument(metavar="FILE", help="A dictionary, a schema, a table, or GDC's YAML folder.")],
    name: Annotated[str | None, Option("--name", metavar="NAME", help="By default, the file's stem.")] = None,
    version: Annotated[str | None, Option(metavar="TEXT", help="By default, the file's own, or a hash.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Add a standard, or a new version of one."""
    from harmolog.server.door.files import File
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.standard_display import print_added
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import sources

    request = sources.AddStandardRequest(file=File.at(file), name=name, version=version)
    (print_json if as_json else print_added)(perform(sources.add_standard, request))
