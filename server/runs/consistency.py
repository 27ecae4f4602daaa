"""What must follow when a run's columns change, so that its decisions always make a valid spec."""

from collections import defaultdict
from collections.abc import Sequence

from harmolog.lineage.decisions.decision import ANY_COLUMN, Candidate, Decision
from harmolog.primitives.engine.steps.coalesce import Coalesce
from harmolog.primitives.engine.steps.join import Join
from harmolog.server.runs.draft import RULE_PLANNER, Draft, settled
from harmolog.server.runs.state import RunState

_FOLLOW_THE_MAPPING = ("value", "unit", "identifier")


def make_consistent(draft: Draft) -> None:
    state = draft.state
    if not all(state.profiling(dataset) for dataset in state.datasets):
        return
    columns = set(state.all_columns())
    for decision in state.find("column"):
        if (decision.dataset, decision.column) not in columns:
            draft.set_aside(decision)
    _displace_guesses(draft)
    _set_aside_orphans(draft)
    _ask_about_rivals(draft)


def rivals(state: RunState) -> dict[tuple[str, str], list[Decision]]:
    """The mappings that fill the same attribute of the same rows, by stack and attribute."""
    filling = defaultdict(list)
    for mapping in state.mappings():
        filling[state.stack(mapping.dataset or ""), mapping.attribute or ""].append(mapping)
    return {place: mappings for place, mappings in filling.items() if len(mappings) > 1}


def rival_name(mapping: Decision, mappings: Sequence[Decision]) -> str:
    """A column as an answer names it: with its dataset only where that tells two apart."""
    namesakes = [other for other in mappings if other.column == mapping.column]
    return f"{mapping.dataset}: {mapping.column}" if len(namesakes) > 1 else mapping.column or ""


def _displace_guesses(draft: Draft) -> None:
    """An answer outranks a precedent, and both outrank a rule or a model."""
    rank = {"user": 2, "precedent": 1}
    for (_, attribute), mappings in rivals(draft.state).items():
        best = max(mappings, key=lambda mapping: rank.get(mapping.by or "", 0))
        for mapping in mappings:
            if rank.get(mapping.by or "", 0) == 0 < rank.get(best.by or "", 0):
                draft.reopen(mapping, f"It fits {attribute}, which a person gave to column {best.column}.")


def _set_aside_orphans(draft: Draft) -> None:
    state = draft.state
    mapped = {(d.dataset, d.column, d.attribute) for d in state.find("column", status="accepted")}
    units = {(d.dataset, d.column, d.attribute): d for d in state.find("unit")}
    for decision in [d for d in state.decisions.values() if d.kind in _FOLLOW_THE_MAPPING and d.column != ANY_COLUMN]:
        place = decision.dataset, decision.column, decision.attribute
        unit = units[place].target if place in units else None
        in_other_unit = decision.kind == "value" and decision.status != "unmatched" and decision.context.unit != unit
        if place not in mapped or in_other_unit:
            draft.set_aside(decision)


def _ask_about_rivals(draft: Draft) -> None:
    contested = rivals(draft.state)
    for decision in draft.state.find("coalesce"):
        place = decision.dataset or "", decision.attribute or ""
        if place in contested and decision.value == _names(contested[place]):
            del contested[place]
        else:
            draft.set_aside(decision)
    for (stack, attribute), mappings in contested.items():
        question = _rival_question(draft, stack, attribute, mappings)
        if _are_one_key(draft.state, mappings):
            question = settled(question, question.value, by="rule", reason="They are the two sides of a join's key.")
        draft.put(question, RULE_PLANNER, grounds=[mapping.id for mapping in mappings])


def _are_one_key(state: RunState, mappings: Sequence[Decision]) -> bool:
    """Whether joins have made these columns equal wherever both have a value."""
    equal = {(mappings[0].dataset, mappings[0].column)}
    joins = [step for step in state.table_steps() if isinstance(step, Join)]
    pairs = [
        {(j.dataset, left), (j.right, right)} for j in joins for left, right in zip(j.keys, j.right_keys, strict=True)
    ]
    for _ in pairs:
        equal = equal.union(*(pair for pair in pairs if pair & equal))
    return all((mapping.dataset, mapping.column) in equal for mapping in mappings)


def _names(mappings: Sequence[Decision]) -> str:
    return " | ".join(rival_name(mapping, mappings) for mapping in mappings)


def _rival_question(draft: Draft, stack: str, attribute: str, mappings: Sequence[Decision]) -> Decision:
    alone = [Candidate(target=rival_name(m, mappings), score=0.4, reason="This column alone.") for m in mappings]
    in_order = Candidate(target=_names(mappings), score=0.5, reason="The first of these that has a value.")
    return draft.question(
        "coalesce",
        stack,
        column=attribute,
        value=_names(mappings),
        attribute=attribute,
        candidates=(in_order, *alone[:9]),
        rows=max(mapping.rows for mapping in mappings),
        reason=f"{len(mappings)} columns fill {attribute}. Choose one, or list them in order with | between.",
    )


def coalesce_step(state: RunState, decision: Decision) -> Coalesce:
    """The step of a coalesce decision. Its target names columns as `rival_name` does."""
    mappings = rivals(state)[decision.dataset or "", decision.attribute or ""]
    chosen = chosen_rivals(decision.target or "", mappings) if decision.target else mappings
    columns = [{"dataset": mapping.dataset, "column": mapping.column} for mapping in chosen]
    return Coalesce.model_validate({"attribute": decision.attribute, "columns": columns, "open": not decision.target})


def chosen_rivals(target: str, mappings: Sequence[Decision]) -> list[Decision]:
    """The mappings that `a | b` names, in its order; none if it names anything else."""
    chosen, rest = [], target.strip()
    # Longest first, and by prefix, because a column's own name may hold a bar.
    names = sorted(((rival_name(m, mappings).strip(), m) for m in mappings), key=lambda pair: -len(pair[0]))
    while rest:
        found = next(((n, m) for n, m in names if rest[: len(n)] == n and rest[len(n) :].lstrip()[:1] in "|"), None)
        if found is None or found[1] in chosen:
            return []
        chosen.append(found[1])
        rest = rest[len(found[0]) :].lstrip().removeprefix("|").lstrip()
    return chosen
