"""Listing and searching memory, and where each entry was used."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, case, exists, func, tuple_
from sqlalchemy.orm import aliased
from sqlmodel import col

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import STANDS
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.memory.shelves import on_shelves
from harmolog.lineage.queries.history import retractions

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
    """The conditions for what stands or was rejected on some shelves, and holds every word of `search`."""
    source = col(DecisionRow.context)["source"].astext
    searched = func.concat_ws(" ", *(getattr(DecisionRow, name) for name in _SEARCHED), source)
    return [
        on_shelves(shelves),
        STANDS | still_rejected(shelves),
        ~col(DecisionRow.erased),
        col(DecisionRow.key).is_not(None) | (col(DecisionRow.kind) == "value"),
        *(searched.regexp_match(_in_any_case(word)) for word in search.split()),
    ]


def still_rejected(shelves: Sequence[str]) -> ColumnElement[bool]:
    """The last retraction of each mapping that nobody has made again since."""
    row, other = DecisionRow, aliased(DecisionRow)
    affirms, also_affirms = (~col(each.context)["rejection"].as_boolean() for each in (row, other))
    same = on_shelves(shelves), col(other.key) == row.key, col(other.target) == row.target, also_affirms
    later = tuple_(col(other.ended), col(row.seq)) > tuple_(col(row.ended), col(other.seq))
    again = (col(other.by) == "user") & (col(other.time) >= col(row.ended))
    outdated = exists().where(*same, case((col(other.standing) == "retracted", later), else_=again))
    mapping: ColumnElement[bool] = col(row.key).is_not(None) & col(row.target).is_not(None) & affirms
    return (col(row.standing) == "retracted") & mapping & ~outdated


def as_remembered(connection: Connection, decisions: Sequence[Decision]) -> list[Decision]:
    """A retracted decision is remembered as a rejection: the word of who retracted it, with their reason and time."""
    ended = retractions(connection, [decision.id for decision in decisions if decision.standing == "retracted"])

    def rejection(old: Decision) -> Decision:
        node, context = ended[old.id], old.context.model_copy(update={"rejection": True})
        said = {"by": "user", "author": node.actor, "reason": (node.payload or {}).get("why", ""), "time": node.time}
        return old.model_copy(update=said | {"context": context, "reused": None, "unreviewed": False})

    return [rejection(decision) if decision.id in ended else decision for decision in decisions]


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
