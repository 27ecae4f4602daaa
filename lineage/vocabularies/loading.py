"""Loading a vocabulary's terms. They wait in temporary tables, so one that is refused leaves not even dead rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
from psycopg import sql
from pyarrow import csv
from sqlalchemy import Connection, text

from harmolog.lineage.database.sql_files import load_query

_STAGE, _SURVEY, _TERMS, _WORDS = (
    load_query(__package__, f"{name}.sql") for name in ("stage", "survey", "terms", "words")
)
# Of the terms of one domain that have a word in a name of one length. It bounds what a search reads.
MOST_POSTINGS = 2000


@dataclass(frozen=True)
class Survey:
    """What tells whether the staged files are whole."""

    terms: int
    repeated: int
    """Terms whose number another has."""
    mappings: int
    dangling: int
    """Mappings from or to a term that is not there."""
    one_way: int
    """Mappings that lack their reverse, where there are any reverses."""


def stage(connection: Connection, batches: Iterable[tuple[str, pa.Table]]) -> Survey:
    connection.execute(_STAGE)
    cursor = connection.connection.cursor()
    for part, batch in batches:
        rows = pa.BufferOutputStream()
        csv.write_csv(batch, rows, csv.WriteOptions(include_header=False))
        with cursor.copy(sql.SQL("COPY {} FROM STDIN (FORMAT csv)").format(sql.Identifier(f"staged_{part}"))) as copy:
            copy.write(rows.getvalue().to_pybytes().replace(b"\0", b""))
    connection.execute(text("ANALYZE staged_terms, staged_names, staged_relations"))
    return Survey(*connection.execute(_SURVEY).one())


def keep_staged(connection: Connection, key: int) -> None:
    connection.execute(_TERMS, {"source": key})
    connection.execute(_WORDS, {"source": key, "most": MOST_POSTINGS})
    connection.execute(text("ANALYZE term, term_word"))
