"""The agent's actions on a run. Each does only what the run still lacks, so repeating one does no harm."""

from harmolog.server.agent.suggestions import take_suggestions
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import RunRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.edit import edit_run
from harmolog.server.runs.kinds.column import decide_columns, undecided_columns
from harmolog.server.runs.kinds.join import ask_about_joins
from harmolog.server.runs.kinds.registry import AnyDecision, make_consistent
from harmolog.server.runs.kinds.sum import ask_about_sums
from harmolog.server.runs.kinds.value import examine, unexamined
from harmolog.server.runs.output import make_output, output_basis
from harmolog.server.runs.profiling import profile_datasets
from harmolog.server.runs.recall import apply_memory


class MatchRequest(RunRequest):
    method: str | None = None
    """A matching method, in place of the run's."""


class Changes(Result):
    run: str
    decisions: list[AnyDecision]
    """The decisions and questions that the operation added."""
    notes: list[str] = []


def changes(draft: Draft) -> Changes:
    added = [decision for decision in draft.state.decisions.values() if draft.is_pending(decision)]
    return Changes(run=draft.state.run.id, decisions=added, notes=draft.notes)


@operation(Effect.WRITES, role=Role.CURATOR)
def profile(work: Work, request: RunRequest) -> Changes:
    """Profile the run's datasets as its transforms, filters and joins leave them."""
    with edit_run(work, request.run) as draft:
        profile_datasets(draft)
    return changes(draft)


@operation(Effect.WRITES, "POST /runs/{run}/match-schema", role=Role.CURATOR)
def match_schema(work: Work, request: MatchRequest) -> Changes:
    """Match each column that has no decision to an attribute, or ask."""
    with edit_run(work, request.run) as draft:
        profile_datasets(draft)
        for dataset in draft.state.datasets:
            decide_columns(draft, dataset, {}, request.method)
        ask_about_sums(draft)
    return changes(draft)


@operation(Effect.WRITES, role=Role.CURATOR)
def propose_joins(work: Work, request: RunRequest) -> Changes:
    """Ask whether datasets that look like parts of one table should be joined."""
    with edit_run(work, request.run) as draft:
        ask_about_joins(draft)
    return changes(draft)


@operation(Effect.WRITES, "POST /runs/{run}/match-values", role=Role.CURATOR)
def match_values(work: Work, request: MatchRequest) -> Changes:
    """Find the unit and match the values of each column that has its attribute, or ask."""
    with edit_run(work, request.run) as draft:
        profile_datasets(draft)
        make_consistent(draft)
        for mapping in unexamined(draft.state):
            examine(draft, mapping, request.method)
        ask_about_sums(draft)
    return changes(draft)


@operation(Effect.WRITES, role=Role.CURATOR)
def recall(work: Work, request: RunRequest) -> Changes:
    """Answer the run's questions from what people have decided since they were asked."""
    with edit_run(work, request.run) as draft:
        apply_memory(draft)
    return changes(draft)


@operation(Effect.WRITES, role=Role.CURATOR)
def accept_suggestions(work: Work, request: RunRequest) -> Changes:
    """Take the best candidate of each question, and record it as unreviewed."""
    with edit_run(work, request.run) as draft:
        take_suggestions(draft)
    return changes(draft)


@operation(Effect.WRITES, role=Role.CURATOR)
def materialize(work: Work, request: RunRequest) -> Changes:
    """Make the spec and the output from the run's decisions."""
    with edit_run(work, request.run) as draft:
        state = draft.state
        # Another curator may have answered since the planner looked. It will then see what is left to do.
        ready = state.is_profiled() and not any(undecided_columns(state, name) for name in state.datasets)
        if ready and not unexamined(state) and output_basis(state) not in state.calls:
            make_output(draft)
    return changes(draft)
