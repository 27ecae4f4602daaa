"""The agent's work on a column that has its attribute: the unit, the values, and identifiers that repeat."""

from collections.abc import Mapping

from harmolog.lineage.decisions.decision import ANY_COLUMN, Decision
from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.numbers.units import infer_unit
from harmolog.primitives.matching.results import Candidate, Match
from harmolog.primitives.matching.values.match import match_column_values
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile
from harmolog.server.agent.columns import context_of
from harmolog.server.runs.draft import Draft, settled
from harmolog.server.runs.recall import hints
from harmolog.server.runs.spelling import permissible_value, same_text
from harmolog.server.runs.state import RunState
from harmolog.server.runs.verdicts import decide, keep_matches, verdict

MAX_MATCHED_VALUES = 20_000
_ON_REPEATS = (
    Candidate(target="keep", score=0.5, reason="Keep every row, as when rows are samples or visits."),
    Candidate(target="first", score=0.3, reason="Keep only the first row of each identifier."),
)


def require_matchable(profile: ColumnProfile, attribute: Attribute) -> None:
    """Refuses a mapping in which each of very many values would be a decision of its own."""
    converts = attribute.type != "category" and profile.kind in ("number", "date", "identifier")
    if attribute.type != "text" and not converts and profile.distinct > MAX_MATCHED_VALUES:
        raise InputError(
            f"Column {profile.name} has {profile.distinct:,} distinct values, and at most {MAX_MATCHED_VALUES:,} can "
            f"be matched to {attribute.name}. Reduce them with a transform, or choose another attribute."
        )


def unexamined(state: RunState) -> list[Decision]:
    """The mappings whose values have not been looked at since the mapping, its unit or the table changed."""
    units = {(d.dataset, d.column, d.attribute): d for d in state.find("unit")}
    mappings = state.mappings()
    return [m for m in mappings if _basis(state, m, units.get((m.dataset, m.column, m.attribute))) not in state.calls]


def _basis(state: RunState, mapping: Decision, unit: Decision | None) -> str:
    return state.basis("values", mapping.id, unit and unit.id)


def unit_of(state: RunState, mapping: Decision) -> Decision | None:
    return next(iter(state.under(mapping, "unit")), None)


def decide_unit(draft: Draft, mapping: Decision) -> None:
    state, dataset, column = draft.state, mapping.dataset or "", mapping.column or ""
    attribute = state.standard.attribute(mapping.attribute or "")
    if unit_of(state, mapping) or not (attribute.unit or attribute.type == "date"):
        return
    with draft.work.call("infer_unit", _parameters(mapping), **_evidence(state, dataset)) as call:
        table, context = state.prepared().tables[dataset], context_of(state, dataset)
        match = infer_unit(state.profile(dataset, column), state.counts(mapping), attribute, table, context=context)
        call.result = {"match": match and match.model_dump(mode="json")}
    if match:
        decide(draft, [verdict(draft, "unit", dataset, column, match, attribute=attribute.name)], call, [mapping.id])


def examine(draft: Draft, mapping: Decision, method: str | None = None) -> None:
    """Decides or asks about each value that needs it. Values that already have a decision keep it."""
    draft.work.caller.progress(f"Matching the values of {mapping.column}")
    decide_unit(draft, mapping)
    state, dataset, column = draft.state, mapping.dataset or "", mapping.column or ""
    attribute, unit = state.standard.attribute(mapping.attribute or ""), unit_of(state, mapping)
    source_unit = unit.target if unit else None
    # An odd number can be judged only in its unit, and text is copied as it is.
    counts = {} if attribute.type == "text" or (unit and unit.status == "open") else state.counts(mapping)
    method, lifts = method or state.run.method, hints(state, "value", attribute.name) if counts else []
    parameters = _parameters(mapping) | {"method": method, "unit": source_unit, "hints": len(lifts)}
    with draft.work.call("match_values", parameters, **_evidence(state, dataset)) as call:
        profile, context = state.profile(dataset, column), context_of(state, dataset)
        matches = match_column_values(
            profile, counts, attribute, unit=source_unit, method=method, hints=lifts, context=context
        )
        keep_matches(call, matches)
        draft.done(call, _basis(state, mapping, unit))
    fresh = _bring_up_to_date(draft, mapping, {match.source: match for match in matches.matches})
    place = {"attribute": attribute.name}
    verdicts = [
        verdict(draft, "value", dataset, column, match, value=match.source, context={"unit": source_unit}, **place)
        for match in fresh
    ]
    decide(draft, verdicts, call, [mapping.id, *([unit.id] if unit else [])])
    apply_standing_answers(draft, mapping)
    if attribute.identifier:
        _check_identifier(draft, mapping)


def _parameters(mapping: Decision) -> dict[str, object]:
    return {"dataset": mapping.dataset, "column": mapping.column, "attribute": mapping.attribute}


def _evidence(state: RunState, dataset: str) -> dict[str, list[str]]:
    return {"used": [state.datasets[dataset].id, state.target.id], "about": state.sources_of(dataset)}


def _bring_up_to_date(draft: Draft, mapping: Decision, matches: Mapping[str, Match]) -> list[Match]:
    """Sets aside what a filter has made moot or miscounted, and returns the matches that lack a decision."""
    kept = set()
    for decision in draft.state.under(mapping, "value"):
        match = matches.get(decision.value or "")
        if decision.by != "user" and match is None:
            draft.set_aside(decision)
            continue
        kept.add(decision.value)
        if match and decision.status == "open" and decision.rows != match.rows:
            draft.reopen(decision, decision.reason, rows=match.rows)
    return [match for value, match in matches.items() if value not in kept]


def apply_standing_answers(draft: Draft, mapping: Decision) -> None:
    """Applies what a person said about a value in any column, wherever this attribute permits it."""
    attribute = draft.state.standard.attribute(mapping.attribute or "")
    for answer in draft.state.find("value", dataset=mapping.dataset, column=ANY_COLUMN):
        target = permissible_value(answer.target, attribute) if answer.target else None
        if answer.target and target is None:
            continue
        for old in draft.state.under(mapping, "value"):
            # What an earlier answer for any column settled gives way; an answer on this very column does not.
            gives_way = old.by != "user" or old.reused not in (None, answer.id)
            if gives_way and same_text(old.value or "", answer.value or ""):
                new = settled(old, target, by="user", reused=answer.id, reason=answer.reason)
                draft.put(new, Agent("person", answer.author or ""), replaces=[old])


def _check_identifier(draft: Draft, mapping: Decision) -> None:
    state, dataset, column = draft.state, mapping.dataset or "", mapping.column or ""
    profile, asked = state.profile(dataset, column), state.under(mapping, "identifier")
    surplus = profile.rows - profile.empty - profile.distinct
    if asked and not surplus and asked[0].by != "user":
        draft.set_aside(asked[0])
    if asked or not surplus:
        return
    with draft.work.call("count_repeats", _parameters(mapping), **_evidence(state, dataset)) as call:
        repeats = [count for count in state.counts(mapping).values() if count > 1]
        call.result = {"identifiers": len(repeats), "rows": sum(repeats)}
    reason = f"{len(repeats):,} identifiers repeat, in {sum(repeats):,} rows. The rows are kept meanwhile."
    match = Match(source=column, status="open", candidates=_ON_REPEATS, rows=sum(repeats), reason=reason)
    decide(
        draft, [verdict(draft, "identifier", dataset, column, match, attribute=mapping.attribute)], call, [mapping.id]
    )
