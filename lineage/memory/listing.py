"""Listing and searching memory, and where each entry was used."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func
from sqlmodel import col

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.decisions.lookup import STANDS
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.memory.shelves import on_shelves

_USES = load_query(__package__, "uses.sql")
_SEARCHED = ("column", "value", "attribute", "target", "dataset", "author", "reason")


@dataclass(frozen=True)
class Use:
    project_id: str
    run: str
    dataset: str
    column: str
    decision: str


def in_memory(shelves: Sequence[str], search: str = "") -> list[ColumnElement[bool]]:
    """The conditions for what stands on some shelves, and holds every word of `search`."""
    source = col(DecisionRow.context)["source"].astext
    searched = func.concat_ws(" ", *(getattr(DecisionRow, name) for name in _SEARCHED), source)
    return [
        on_shelves(shelves),
        STANDS,
        ~col(DecisionRow.erased),
        col(DecisionRow.key).is_not(None) | (col(DecisionRow.kind) == "value"),
        *(searched.regexp_match(_in_any_case(word)) for word in search.split()),
    ]


def _in_any_case(word: str) -> str:
    """A pattern that spells out each letter's cases, since a database in the C locale folds only ASCII."""
    return "".join(map(_any_form, unicodedata.normalize("NFC", word)))


def _any_form(letter: str) -> str:
    cases = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    forms = cases | {unicodedata.normalize("NFD", case) for case in cases}
    return "(?:" + "|".join(map(re.escape, sorted(forms))) + ")"


def uses_of(connection: Connection, ids: Collection[str]) -> dict[str, list[Use]]:
    """The decisions of runs that repeat each of `ids` now, through any number of steps. Newest first."""
    uses = defaultdict(list)
    for root, *place in connection.execute(_USES, {"ids": list(ids)}):
        uses[root].append(Use(*place))
    return dict(uses)
