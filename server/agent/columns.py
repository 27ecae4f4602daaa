"""The agent's work on columns: profiling them, and matching them to attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.context import TableContext, table_context
from harmolog.primitives.tables.profile import profile_table
from harmolog.server.agent.functions import recall_functions
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.functions import require_inputs
from harmolog.server.runs.recall import hints
from harmolog.server.runs.state import RunState, stored_profile
from harmolog.server.runs.verdicts import decide, keep_matches, verdict


def profile_datasets(draft: Draft) -> None:
    """Profiles each dataset that has not been since its shape last changed."""
    require_inputs(draft.state)
    recall_functions(draft)
    for name in draft.state.datasets:
        if not draft.state.profiling(name):
            draft.work.caller.progress(f"Profiling {name}")
            _profile(draft, name)


def _profile(draft: Draft, name: str) -> None:
    state, dataset = draft.state, draft.state.datasets[name]
    used = [dataset.id, *(decision.id for decision in state.table_decisions() if not draft.is_pending(decision))]
    with draft.work.call("profile", {"dataset": name}, used=used, about=state.sources_of(name)) as call:
        prepared = state.prepared()
        outside = set(dataset.columns) - set(state.run.columns) if state.run.columns else set()
        columns = [column for column in prepared.tables[name].column_names if column not in outside]
        profiles = profile_table(replace(state.table(name), cells=prepared.tables[name].select(columns)))
        call.result = {"columns": [stored_profile(profile) for profile in profiles]}
        call.facts = {"columns": columns, "stack": next(stack[0] for stack in prepared.stacks if name in stack)}
        draft.done(call, state.basis("profile", name))
    state.profiles[call.result_id] = {profile.name: profile for profile in profiles}


def context_of(state: RunState, dataset: str) -> TableContext:
    profiles = [state.profile(dataset, column) for column in state.columns(dataset)]
    return table_context(dataset, profiles, state.table(dataset).groups)


def undecided_columns(state: RunState, dataset: str) -> list[str]:
    decided = {decision.column for decision in state.find("column", dataset=dataset)}
    return [column for column in state.columns(dataset) if column not in decided]


def decide_columns(
    draft: Draft, dataset: str, answered: Mapping[str, Sequence[str]], method: str | None = None
) -> None:
    """Decides or asks about each column that has no decision. `answered` are those that a person is about to settle."""
    state = draft.state
    undecided = set(undecided_columns(state, dataset))
    if not undecided:
        return
    draft.work.caller.progress(f"Matching {len(undecided)} columns of {dataset}")
    profiles = [state.profile(dataset, column) for column in state.columns(dataset)]
    settled = _settled(state, dataset) | dict(answered)
    method, lifts = method or state.run.method, hints(state, "column")
    parameters = {"dataset": dataset, "method": method, "settled": settled, "hints": len(lifts)}
    used = [state.datasets[dataset].id, state.target.id]
    with draft.work.call("match_schema", parameters, used=used, about=state.sources_of(dataset)) as call:
        context = context_of(state, dataset)
        matches = match_columns(profiles, state.standard, method=method, settled=settled, hints=lifts, context=context)
        keep_matches(call, matches)
        draft.done(call, state.basis("columns", dataset))
    verdicts = [verdict(draft, "column", dataset, m.source, m) for m in matches.matches if m.source in undecided]
    decide(draft, verdicts, call)


def _settled(state: RunState, dataset: str) -> dict[str, Sequence[str]]:
    settled: dict[str, list[str]] = {}
    for decision in state.find("column", dataset=dataset):
        if decision.status != "open" and decision.column in state.columns(dataset):
            settled.setdefault(decision.column or "", []).extend(filter(None, [decision.target]))
    return dict(settled)
