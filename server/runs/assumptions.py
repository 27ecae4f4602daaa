"""The assumptions of a run's decisions: recording them, and testing those of a past decision here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.matching.assumptions import HEAD, failed, identifier_column, observe, observe_groups, sketch
from harmolog.primitives.matching.context import NO_CONTEXT, table_context
from harmolog.primitives.matching.language.meanings import means
from harmolog.primitives.tables.assumptions import Assumptions, Groups
from harmolog.primitives.tables.parts import texts_of
from harmolog.server.recent import Recent
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.state import D, RunState

_sketches: Recent[tuple[int, ...]] = Recent(256)


def assumptions_of(decision: Decision) -> list[Assumptions]:
    return [Assumptions.model_validate(each) for each in decision.context.assumptions or ()]


def assuming(state: RunState, decision: D) -> D:
    """With what it rests on in this run."""
    found = [
        _observed(state, name, frozenset(facts), decision.is_step) for name, facts in decision.rests_on(state).items()
    ]
    kept = (each.model_dump(mode="json", exclude_defaults=True) for each in found if each.clauses(quoting=False))
    return decision.with_context(assumptions=tuple(kept))


def _observed(state: RunState, name: ColumnName, facts: frozenset[str], of_source: bool) -> Assumptions:
    def look() -> Assumptions:
        profile = (state.source_profile if of_source else state.profile)(name.dataset, name.column)
        context = state.context(name.dataset) if "organs" in facts else NO_CONTEXT
        return observe(
            name.dataset, profile, facts, context, identifiers(state, name.dataset) if "identifiers" in facts else ()
        )

    return state.once((name, facts, of_source), look) if facts else Assumptions()


def identifiers(state: RunState, dataset: str) -> tuple[int, ...]:
    """Salted with the project, so that no other can tell which patients it shares with this one."""
    key = state.datasets[dataset].id
    if (known := _sketches.get(key)) is not None:
        return known
    cells = state.table(dataset).cells
    column = identifier_column(cells)
    return _sketches.put(key, sketch(texts_of(cells, column), state.run.project_id) if column else ())


def key_of(state: RunState, dataset: str) -> str | None:
    """The file's own column of identifiers."""
    mapped = (m.column for m in state.mappings() if m.dataset == dataset and m.attribute_in(state.standard).identifier)
    own = next((column for column in mapped if not state.is_computed(dataset, column)), None)
    return own or state.once(("key", dataset), lambda: identifier_column(state.table(dataset).cells))


def meanings_of(state: RunState, dataset: str) -> dict[str, dict[str, str]]:
    """By column, the permissible value that each of its values becomes."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for d in state.find(RunDecision, kind="value", dataset=dataset, status="accepted"):
        if (attribute := state.standard.by_name.get(d.attribute or "")) and attribute.values and d.target:
            found[d.column][d.source] = attribute.labels.get(d.target, d.target)
    return found


def completed(state: RunState, kind: type[RunDecision], past: Decision) -> Decision:
    """Release 0.1 recorded no assumptions, so they are derived from the profile that its run stored."""
    if past.context.assumptions is not None or past.erased:
        return past
    # An imported mapping has no run, and may say how its column was described.
    context = past.context.model_copy(update={"assumptions": ({"description": past.context.description},)})
    theirs = state.other(past.run) if past.run else None
    if theirs and not any(dataset.erased for dataset in theirs.datasets.values()):
        old = kind(**vars(past))
        context = assuming(theirs, old.with_context(computed=theirs.is_computed(old.dataset, old.column))).context
    return past.model_copy(update={"context": context})


def failure(state: RunState, question: RunDecision, assumed: Assumptions) -> str:
    """Which of these does not hold: for a step in the source column that they name, or else in the question's."""
    dataset, column = (assumed.dataset, assumed.column) if question.is_step else (question.dataset, question.column)

    def test() -> str:
        profile = (state.source_profile if question.is_step else state.profile)(dataset, column)
        context = state.context(dataset) if assumed.organs else NO_CONTEXT
        return failed(assumed, profile, context, identifiers(state, dataset) if assumed.identifiers else ())

    known = dataset in state.datasets and (
        not state.is_computed(dataset, column) if question.is_step else column in state.columns(dataset)
    )
    return state.once((dataset, column, assumed, question.is_step), test) if known else ""


def of_sources(state: RunState, decisions: Iterable[Decision]) -> Iterator[Assumptions]:
    """For a spec: the same facts, of the columns as a file holds them before any step. It serves any patients."""
    facts: dict[tuple[str, str], set[str]] = {}
    for decision in decisions:
        for each in decision.context.assumptions or () if decision.status == "accepted" else ():
            wanted = each.keys() - {"dataset", "column", "identifiers"} - ({"closed"} if not decision.step else set())
            facts.setdefault((each["dataset"], each["column"]), set()).update(wanted)
    for dataset, stored in state.datasets.items():
        own = {column: facts[dataset, column] for column in stored.columns if facts.get((dataset, column))}
        context = NO_CONTEXT
        if any("organs" in wanted for wanted in own.values()):
            context = table_context(
                dataset, [state.source_profile(dataset, c) for c in stored.columns], state.table(dataset).groups
            )
        groups = _groups(state, dataset, [column for column, wanted in own.items() if "codes" in wanted])
        for column, wanted in own.items():
            assumed = observe(dataset, state.source_profile(dataset, column), wanted, context)
            yield assumed.model_copy(update={"groups": groups.get(column)})


def _groups(state: RunState, dataset: str, coded: list[str]) -> dict[str, Groups | None]:
    """Of the columns whose values are decided one by one, or whose codes a step reads."""
    meanings = meanings_of(state, dataset)
    columns = [column for column in dict.fromkeys([*coded, *meanings]) if not state.is_computed(dataset, column)]
    if not columns or not (key := key_of(state, dataset)):
        return {}
    head = state.table(dataset).cells.select(list({key, *columns})).slice(0, HEAD).to_pydict()
    dead = {c: [text for text, target in meanings[c].items() if means(target, "dead")] for c in columns}
    return {column: observe_groups(head, key, column, dead[column]) for column in columns if column != key}
