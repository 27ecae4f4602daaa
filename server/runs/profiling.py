"""Profiling a run's datasets as its steps leave them."""

from dataclasses import replace

from harmolog.primitives.tables.profile import profile_table
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.registry import KINDS
from harmolog.server.runs.state import stored_profile


def profile_datasets(draft: Draft) -> None:
    """Profiles each dataset that has not been since its shape last changed."""
    for kind in KINDS.values():
        kind.prepare(draft)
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
