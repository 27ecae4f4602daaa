"""The decisions that a newer standard or vocabulary does not bear out. They are kept, and their outputs replay."""

from collections.abc import Iterable, Sequence

from sqlalchemy import ARRAY, Connection, Text, and_, any_, func, literal, select
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import IS_CURRENT, count_decisions, find_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import among
from harmolog.primitives.engine.conversion import check_cell
from harmolog.primitives.standards.coding import NO_CONCEPT
from harmolog.primitives.standards.standard import Standard
from harmolog.server.door.operation import Result
from harmolog.server.door.requests import PageRequest
from harmolog.server.sources.concepts import Concepts, described, ids_in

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


def stale_concepts(connection: Connection, standard: Standard, decisions: Iterable[Decision]) -> dict[str, str]:
    """By a decision's id, why the newest Athena download does not bear it out."""
    coded = {attribute.name: attribute for attribute in standard.attributes if attribute.takes_concepts}
    own = [d for d in decisions if d.kind == "value" and d.attribute in coded and d.target and not d.context.rejection]
    concepts = Concepts.find(connection) if own else None
    if concepts is None:
        return {}
    concepts.by_id(id for decision in own for id in ids_in(decision.target or ""))
    found = {d.id: concepts.problem(d.target or "", coded[d.attribute or ""]) for d in own}
    for name, attribute in coded.items():
        # A person's word stands against the vocabulary's, unless it was only that no concept fitted.
        followed = [d for d in own if d.attribute == name and d.run and (d.by == "rule" or d.target == NO_CONCEPT)]
        terms = concepts.coded(list({d.value or "" for d in followed}), attribute)
        mapped = concepts.standard_of([term for some in terms.values() for term in some])
        for d in followed:
            for term in (term for term in terms[d.value or ""] if term.vocabulary == d.context.unit):
                now = "|".join(str(each.id) for each in mapped[term.id]) or NO_CONCEPT
                if now not in (d.target, d.by != "rule" and d.context.rule_target):
                    found[d.id] = f"In {concepts.vocabulary.title}, {described(term)} Maps to {now}."
    return {id: problem for id, problem in found.items() if problem}


def find_stale(connection: Connection, standard: Standard, project_ids: Sequence[str], page: PageRequest) -> Stale:
    """Among the current decisions that were made under other versions of the standard, or of its vocabulary."""
    coded = among(
        DecisionRow.attribute, [attribute.name for attribute in standard.attributes if attribute.takes_concepts]
    )
    named = col(DecisionRow.context)["standard"].astext == standard.name
    context, choice = (
        col(DecisionRow.context),
        (col(DecisionRow.kind), col(DecisionRow.attribute), col(DecisionRow.target)),
    )
    current = [among(DecisionRow.project_id, project_ids), IS_CURRENT, named]
    problems = stale_concepts(connection, standard, find_decisions(connection, *current, coded))
    outdated = [
        among(DecisionRow.kind, ("column", "value")),
        *(part.is_not(None) for part in choice),
        ~context.contains({"rejection": True}),
        context["standard_version"].astext.is_distinct_from(standard.version),
    ]
    choices = [
        tuple(map(str, row)) for row in connection.execute(select(*choice).where(*current, *outdated).distinct())
    ]
    stale = [_APART.join(row) for row in choices if _problem(standard, *row)]
    if not stale and not problems:
        return Stale(total=0, decisions=[])
    outdated.append(func.concat_ws(_APART, *choice) == any_(literal(stale, ARRAY(Text))))
    conditions = [*current, and_(*outdated) | among(DecisionRow.id, problems)]
    found = find_decisions(connection, *conditions, limit=page.limit, offset=page.offset)
    return Stale(
        total=count_decisions(connection, *conditions),
        decisions=[
            StaleDecision(decision=d, problem=problems.get(d.id) or staleness(standard, d) or "") for d in found
        ],
    )
