"""The decisions that a version of a standard no longer bears out. They are kept, and their outputs still replay."""

from collections.abc import Sequence

from sqlalchemy import ARRAY, Connection, Text, any_, func, literal, select
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import IS_CURRENT, count_decisions, find_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import among
from harmolog.primitives.engine.conversion import check_cell
from harmolog.primitives.standards.standard import Standard
from harmolog.server.door.operation import Result
from harmolog.server.door.requests import PageRequest

_APART = "\x1f"


class StaleDecision(Result):
    decision: Decision
    problem: str


class Stale(Result):
    total: int
    decisions: list[StaleDecision]
    """Oldest first."""


def staleness(standard: Standard, decision: Decision) -> str | None:
    """Why a decision would not stand under this version, or None if it would."""
    if decision.kind not in ("column", "value") or not decision.attribute or not decision.target:
        return None
    return _problem(standard, decision.kind, decision.attribute, decision.target)


def _problem(standard: Standard, kind: str, attribute: str, target: str) -> str | None:
    problem = standard.problem(attribute, target if kind == "value" else None)
    if problem or kind != "value":
        return problem
    fault = check_cell(target, standard.attribute(attribute))
    return fault and f"{target!r} {fault}, as {attribute!r} is in standard {standard.name} {standard.version}."


def find_stale(connection: Connection, standard: Standard, project_ids: Sequence[str], page: PageRequest) -> Stale:
    """Among the current decisions that were made under other versions of the standard."""
    context, choice = (
        col(DecisionRow.context),
        (col(DecisionRow.kind), col(DecisionRow.attribute), col(DecisionRow.target)),
    )
    conditions = [
        among(DecisionRow.project_id, project_ids),
        IS_CURRENT,
        among(DecisionRow.kind, ("column", "value")),
        *(part.is_not(None) for part in choice),
        ~context.contains({"rejection": True}),
        context["standard"].astext == standard.name,
        context["standard_version"].astext.is_distinct_from(standard.version),
    ]
    choices = [tuple(map(str, row)) for row in connection.execute(select(*choice).where(*conditions).distinct())]
    stale = [_APART.join(row) for row in choices if _problem(standard, *row)]
    if not stale:
        return Stale(total=0, decisions=[])
    conditions.append(func.concat_ws(_APART, *choice) == any_(literal(stale, ARRAY(Text))))
    found = find_decisions(connection, *conditions, limit=page.limit, offset=page.offset)
    return Stale(
        total=count_decisions(connection, *conditions),
        decisions=[StaleDecision(decision=d, problem=staleness(standard, d) or "") for d in found],
    )
