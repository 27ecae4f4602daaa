"""Vocabularies. They are shared by all projects, and hold no patient's text."""

from dataclasses import asdict

from pydantic import Field, PrivateAttr

from harmolog.lineage.vocabularies import versions
from harmolog.lineage.vocabularies.versions import Vocabulary
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.built_in import built_in
from harmolog.primitives.standards.vocabularies.source import VocabularySource
from harmolog.server.door.access import visible_ids
from harmolog.server.door.files import File
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name, PageRequest
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.memory.staleness import Stale, find_stale
from harmolog.server.sources.datasets import default_name
from harmolog.server.sources.term_search import Found, search_terms
from harmolog.server.sources.vocabularies import blaming, store_vocabulary


class AddVocabularyRequest(Request):
    file: File
    """An Athena download as a zip, an OBO file, or a table of synonyms."""
    name: Name | None = None
    """By default `athena`, or the file's stem. A name that is in use makes a new version."""


class _Opened(AddVocabularyRequest):
    _source: VocabularySource = PrivateAttr()


class AddedVocabulary(Result):
    vocabulary: Vocabulary
    stale: Stale
    """The decisions on codes that it does not bear out, in every project: the first 100."""


@operation(Effect.WRITES, role=Role.SERVER_ADMIN)
def load_vocabulary(work: Work, request: _Opened) -> Result:
    """Store the terms of a vocabulary that is open."""
    store_vocabulary(work, request._source, request.name or request._source.name, request.file)
    return Result()


@operation(Effect.LEADS, "POST /vocabularies", role=Role.SERVER_ADMIN)
def add_vocabulary(work: Work, request: AddVocabularyRequest) -> AddedVocabulary:
    """Add a vocabulary, or a new version of one, for every project to use."""
    from harmolog.primitives.standards.vocabularies.read import open_vocabulary

    file, opened = request.file, _Opened(**dict(request))
    name = request.name or default_name(file)
    with file.on_disk() as path, blaming(file, path), open_vocabulary(path, name, work.caller.progress) as source:
        opened._source = source
        work.perform(load_vocabulary, opened)
    known = versions.list_vocabularies(work.connection)
    added = next(each for each in known if (each.name, each.sha256) == (request.name or source.name, source.sha256))
    projects = visible_ids(work) if added.format == "athena" else []
    return AddedVocabulary(
        vocabulary=added, stale=find_stale(work.connection, built_in("omop"), projects, PageRequest())
    )


class Vocabularies(Result):
    vocabularies: list[Vocabulary]


@operation(Effect.READS, "GET /vocabularies", role=Role.VIEWER)
def list_vocabularies(work: Work, request: Request) -> Vocabularies:
    """List every version of every vocabulary, newest first."""
    return Vocabularies(vocabularies=versions.list_vocabularies(work.connection))


class TermsRequest(Request):
    text: str = Field(min_length=1, max_length=2000)
    """Words of a name or synonym, a code, or a concept's id."""
    domain: str | None = None
    """Such as Condition or Unit."""
    name: str | None = None
    """One vocabulary, as NAME or NAME@VERSION. By default, the newest version of each."""
    limit: int = Field(default=20, ge=1, le=1000)


class FoundTerm(Result):
    id: int | str
    """A concept's id, or else the term's prefixed code."""
    vocabulary: str
    code: str
    name: str
    score: float
    domain: str
    standard: bool
    retired: bool
    synonyms: list[str]
    maps_to: list[int]
    source: str
    """The name and version under which it was added."""


class Terms(Result):
    terms: list[FoundTerm]


@operation(Effect.READS, "GET /terms", role=Role.VIEWER)
def search_vocabularies(work: Work, request: TermsRequest) -> Terms:
    """Find terms by code, name or synonym."""
    # Athena capitalizes its domains, and OBO its namespaces not.
    domains = {request.domain, request.domain.title(), request.domain.lower()} if request.domain else set()
    found = [
        _shown(each, vocabulary)
        for vocabulary in _searched(work, request.name)
        for each in search_terms(work.connection, vocabulary, request.text, domains, request.limit)
    ]
    return Terms(terms=sorted(found, key=lambda term: -term.score)[: request.limit])


def _searched(work: Work, name: str | None) -> list[Vocabulary]:
    if name is None:
        if newest := versions.newest_vocabularies(work.connection):
            return newest
        raise InputError("There is no vocabulary yet. Add one with `harmolog vocabularies add PATH`.")
    known = versions.list_vocabularies(work.connection)
    if named := [each for each in known if name in (each.id, each.name, f"{each.name}@{each.version}")]:
        return named[:1]
    raise NotFound("vocabulary", name, {each.name for each in known})


def _shown(found: Found, vocabulary: Vocabulary) -> FoundTerm:
    term = found.term
    id = term.id if vocabulary.format == "athena" else f"{term.vocabulary}:{term.code or term.id}".removeprefix(":")
    return FoundTerm(**asdict(term) | {"id": id, "score": found.score, "source": vocabulary.title})
