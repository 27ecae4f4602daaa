"""People's mappings that may lift the candidates of similar questions."""

from collections.abc import Iterable
from itertools import islice

from sqlalchemy import Connection, text

from harmolog.lineage.database.sql_files import read_sql
from harmolog.lineage.decisions.tables import BEGINNING, ENDING, HINTING, SHELF, SOURCE, TOPIC
from harmolog.lineage.memory.shelves import shelves_of

RECENT = 200
_STEPS = 2
_MAX_SOURCES = 500

_RECENT = text(
    f"SELECT latest.* FROM unnest(CAST(:shelves AS text[])) AS shelf, LATERAL (SELECT {SOURCE}, target FROM decision "
    f"WHERE {HINTING} AND {SHELF} = shelf AND {TOPIC} = :topic ORDER BY seq DESC LIMIT {RECENT}) AS latest"
)


def _walk(order: str, beyond: str, direction: str) -> str:
    template = read_sql(__package__, "neighbours.sql")
    spellings = {"spelling": order.format(SOURCE), "asked": order.format("asked"), "source": SOURCE}
    return template.format(hinting=HINTING, shelf=SHELF, topic=TOPIC, beyond=beyond, direction=direction, **spellings)


_WAYS = [(order, *way) for order in (BEGINNING, ENDING) for way in ((">", "ASC"), ("<", "DESC"))]
_NEIGHBOURS = text(" UNION ".join(f"({_walk(*way)})" for way in _WAYS) + " ORDER BY 1, 2")


def mappings_like(
    connection: Connection, project_id: str, sources: Iterable[str], attribute: str | None = None
) -> list[tuple[str, str]]:
    """As (source, target): of an attribute's values, or with no attribute, of headers.

    A small memory is given whole. Of a large one, the latest and those that begin or end most like `sources`.
    """
    scope = {"shelves": shelves_of(connection, project_id), "topic": attribute or ""}
    rows = list(connection.execute(_RECENT, scope))
    if len(rows) >= RECENT:
        asked = list(islice(dict.fromkeys(sources), _MAX_SOURCES))
        rows += connection.execute(_NEIGHBOURS, scope | {"sources": asked, "steps": _STEPS})
    return list(dict.fromkeys((source, target) for source, target in rows if source))
