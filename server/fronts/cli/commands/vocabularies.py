"""Commands on vocabularies."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.commands.sources import print_made_stale
from harmolog.server.fronts.cli.session import perform
from harmolog.server.fronts.cli.terminal import print_json, print_table, say, when

commands = Typer()
vocabularies = Typer(help="Add, list and search vocabularies.", no_args_is_help=True)
commands.add_typer(vocabularies, name="vocabularies")


@vocabularies.command("add")
def add_vocabulary(
    path: Annotated[Path, Argument(metavar="PATH", help="An Athena folder or zip, an OBO file, or a table.")],
    name: Annotated[str | None, Option("--name", metavar="NAME", help="By default athena, or the file's stem.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Add a vocabulary, or a new version of one."""
    from harmolog.server.door.files import File
    from harmolog.server.operations import vocabularies

    request = vocabularies.AddVocabularyRequest.parse({"file": File.at(path), "name": name})
    added = perform(vocabularies.add_vocabulary, request)
    if as_json:
        print_json(added)
        return
    say(f"Added {added.vocabulary.title}, with {counted(added.vocabulary.terms, 'term')}.")
    print_made_stale(added.stale, "omop")


@vocabularies.command("list")
def list_vocabularies(as_json: options.AsJson = False) -> None:
    """List vocabularies and their versions."""
    from harmolog.server.door.operation import Request
    from harmolog.server.operations import vocabularies

    found = perform(vocabularies.list_vocabularies, Request())
    if as_json:
        return print_json(found)
    rows = ((v.name, v.version, v.format, f"{v.terms:,}", v.sha256[:12], when(v.time)) for v in found.vocabularies)
    return print_table(("Name", "Version", "Format", "Terms", "SHA-256", "Added"), rows)


@vocabularies.command("search")
def search_vocabularies(
    text: Annotated[str, Argument(metavar="TEXT", help="Words of a name or synonym, a code, or a concept's id.")],
    domain: Annotated[str | None, Option("--domain", metavar="DOMAIN", help="Such as Condition or Unit.")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="One vocabulary, or NAME@VERSION.")] = None,
    limit: options.Limit = 20,
    as_json: options.AsJson = False,
) -> None:
    """Find terms by code, name or synonym."""
    from harmolog.server.operations import vocabularies

    request = vocabularies.TermsRequest.parse({"text": text, "domain": domain, "name": name, "limit": limit})
    found = perform(vocabularies.search_vocabularies, request)
    if as_json:
        return print_json(found)
    rows = [
        (
            t.id,
            t.vocabulary,
            t.code,
            t.name,
            t.domain,
            "standard" * t.standard or "retired" * t.retired,
            f"{t.score:.2f}",
        )
        for t in found.terms
    ]
    return (
        print_table(("Id", "Vocabulary", "Code", "Name", "Domain", "", "Score"), rows) if rows else say("No term fits.")
    )
