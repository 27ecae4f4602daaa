"""The names that a question can use."""

import re
from collections.abc import Sequence

from sqlalchemy import Connection

from harmolog.lineage.database.sql_files import load_query

_NAMES = load_query(__package__, "names.sql")


def names_in(connection: Connection, project_ids: Sequence[str], question: str) -> list[tuple[str, str]]:
    """Each with its kind. Decisions are many, so only those that the question mentions are looked for."""
    parameters = {"projects": list(project_ids), "ids": re.findall(r"decision-[a-z0-9]+", question)}
    return [(kind, name) for kind, name in connection.execute(_NAMES, parameters)]
