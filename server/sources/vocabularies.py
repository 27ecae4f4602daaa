"""Storing a vocabulary, and finding the terms that a text names."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from sqlalchemy import Connection

from harmolog.lineage.graph.batch import Record
from harmolog.lineage.vocabularies.loading import Survey, keep_staged, stage
from harmolog.lineage.vocabularies.terms import Term, postings, terms_by_code, terms_by_id
from harmolog.lineage.vocabularies.versions import Vocabulary, list_vocabularies, newest_vocabularies
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.vocabularies.source import VocabularySource
from harmolog.primitives.standards.vocabularies.words import folded
from harmolog.primitives.wording import counted
from harmolog.server.door.files import File, with_names
from harmolog.server.door.work import Work

# Sites add and remove a few rows by hand, which is no damage.
_MOST_DANGLING, _MOST_ONE_WAY, _FEW = 0.01, 0.02, 10
_MOST_NAMESAKES = 50


def store_vocabulary(work: Work, source: VocabularySource, name: str, file: File) -> None:
    """Its terms are read as the operation is recorded, so the two are there together or not at all."""
    work.queue_for("vocabularies")
    known = list_vocabularies(work.connection)
    if source.sha256 == next((each.sha256 for each in known if each.name == name), None):
        return
    facts = {"name": name, "version": source.version or source.sha256[:12], "file": file.base_name}
    record = work.add("vocabulary", facts | {"format": source.format, "sha256": source.sha256, "parts": source.parts})
    record.link("wasGeneratedBy", work.activity.id)
    record.link("wasRevisionOf", *[each.id for each in known if each.name == name][:1])
    if loaded := [each.terms for each in known if each.sha256 == source.sha256]:
        record.attributes["terms"] = loaded[0]
    else:
        work.batch.contents.append(lambda connection: _load(work, connection, source, record))


def _load(work: Work, connection: Connection, source: VocabularySource, record: Record) -> None:
    survey = stage(connection, source.batches())
    _require_whole(survey)
    work.caller.progress(f"Indexing {counted(survey.terms, 'term')}")
    keep_staged(connection, Vocabulary(id=record.id, **record.attributes).key)
    record.attributes["terms"] = survey.terms


def _require_whole(survey: Survey) -> None:
    of_all = f"of the {counted(survey.mappings, 'mapping')} in CONCEPT_RELATIONSHIP.csv"
    if not survey.terms:
        raise InputError("It has no terms.")
    if survey.repeated:
        raise InputError(f"CONCEPT.csv is damaged: it repeats the ids of {counted(survey.repeated, 'concept')}.")
    if survey.dangling > _MOST_DANGLING * survey.mappings:
        raise InputError(f"CONCEPT.csv is cut short: {survey.dangling:,} {of_all} name a concept that it lacks.")
    if survey.one_way > max(_MOST_ONE_WAY * survey.mappings, _FEW):
        raise InputError(
            f"CONCEPT_RELATIONSHIP.csv is cut short: {survey.one_way:,} of its mappings lack their reverse."
        )


@contextmanager
def blaming(file: File, path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        why = f"{error.strerror or error}." if isinstance(error, OSError) else with_names(str(error), {path: file})
        raise InputError(f"Cannot add {file.name} as a vocabulary, and nothing was kept. {why}") from None


class Named(NamedTuple):
    text: str
    vocabulary: Vocabulary
    term: Term
    by_code: bool


def terms_named(connection: Connection, texts: Iterable[str]) -> Iterator[Named]:
    """The terms whose name, synonym or code is one of these texts, in the newest version of each vocabulary."""
    vocabularies = newest_vocabularies(connection)
    asked = list(dict.fromkeys(texts)) if vocabularies else []
    for vocabulary in vocabularies:
        for by_code, find in enumerate((terms_called, terms_coded)):
            for text, terms in find(connection, vocabulary, asked).items():
                yield from (Named(text, vocabulary, term, bool(by_code)) for term in terms)


def terms_called(
    connection: Connection, vocabulary: Vocabulary, texts: Sequence[str], domains: Collection[str] = ()
) -> dict[str, list[Term]]:
    """By name or synonym, whatever the letter case, accents and punctuation."""
    keys, ids = folded(pa.array(texts, pa.string())).to_pylist(), defaultdict[str, list[int]](list)
    for row in postings(connection, vocabulary.key, keys, range(1), domains):
        ids[row.word] += row.terms[:_MOST_NAMESAKES]
    terms = terms_by_id(connection, vocabulary.key, {id for some in ids.values() for id in some})
    return {text: [terms[id] for id in dict.fromkeys(ids[key])] for text, key in zip(texts, keys, strict=True)}


def terms_coded(connection: Connection, vocabulary: Vocabulary, texts: Sequence[str]) -> dict[str, list[Term]]:
    """By `8302-2` or `LOINC:8302-2`. Only where no term has the very code, also by its capitals."""
    codes = {code for text in texts for code in (text.strip(), text.strip().upper(), text.partition(":")[2].strip())}
    known = defaultdict(list)
    for term in terms_by_code(connection, vocabulary.key, codes - {""}):
        for spelling in (term.code, f"{term.vocabulary}:{term.code}".upper()):
            known[spelling].append(term)
    return {text: known.get(text.strip()) or known.get(text.strip().upper(), []) for text in texts}
