"""A decision that is put in its run again, by an undo or beside a new attribute, is a new node and the same decision.

It keeps its author, its approval and its reuses. Each new node links to all the earlier ones, so no walk is needed.
"""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select
from sqlmodel import col

from harmolog.lineage.graph.reading import among
from harmolog.lineage.graph.tables import Link

SAME = "same"
"""The role of that link."""


def other_ids(connection: Connection, ids: Collection[str]) -> dict[str, list[str]]:
    """The earlier and later ids of each decision that has any."""
    found = defaultdict(list)
    for own, other in ((Link.subject, Link.object), (Link.object, Link.subject)):
        pairs = select(col(own), col(other)).where(among(own, ids), col(Link.role) == SAME).order_by(col(other))
        for id, same in connection.execute(pairs):
            found[id].append(same)
    return dict(found)


def with_other_ids(connection: Connection, ids: Collection[str]) -> set[str]:
    return set(ids).union(*other_ids(connection, ids).values())
