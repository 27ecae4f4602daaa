"""Looking terms up by number, code, name or words."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, text

_TERMS = """
    SELECT id, vocabulary, code, name, domain, standard, retired, synonyms, maps_to, maps_to_value
    FROM term WHERE source = :source AND {} ORDER BY id
"""
_POSTINGS = """
    SELECT {} FROM term_word
    WHERE source = :source AND word = ANY(:words) AND length BETWEEN :shortest AND :longest
        AND (cardinality(CAST(:domains AS text[])) = 0 OR domain = ANY(:domains))
"""


@dataclass(frozen=True)
class Term:
    id: int
    """In an Athena download, the concept's id."""
    vocabulary: str
    code: str
    name: str
    domain: str
    standard: bool
    retired: bool
    synonyms: list[str]
    maps_to: list[int]
    maps_to_value: list[int]


def terms_by_id(connection: Connection, source: int, ids: Iterable[int]) -> dict[int, Term]:
    rows = connection.execute(
        text(_TERMS.format("id = ANY(CAST(:ids AS bigint[]))")), {"source": source, "ids": list(ids)}
    )
    return {row.id: Term(*row) for row in rows}


def terms_by_code(connection: Connection, source: int, codes: Iterable[str]) -> list[Term]:
    rows = connection.execute(text(_TERMS.format("code = ANY(:codes)")), {"source": source, "codes": list(codes)})
    return [Term(*row) for row in rows]


def postings(
    connection: Connection,
    source: int,
    words: Iterable[str],
    lengths: range,
    domains: Collection[str] = (),
    *,
    listed: bool = True,
) -> Sequence[Row[Any]]:
    """The terms that have these words in a name of so many words. With length 0, a word is a whole name.

    Unless they are to be `listed`, only their `total` is read.
    """
    bounds = {"shortest": lengths[0], "longest": lengths[-1]}
    parameters = {"source": source, "words": list(words), "domains": list(domains)} | bounds
    return connection.execute(text(_POSTINGS.format("word, length, total" + ", terms" * listed)), parameters).all()
