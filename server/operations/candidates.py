"""Looking for a better target than the one that a decision has."""

from pydantic import Field

from harmolog.lineage.decisions.decision import Candidate
from harmolog.lineage.queries.standards import get_standard
from harmolog.primitives.errors import UnknownName
from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.results import MAX_CANDIDATES
from harmolog.server.agent.actions import MatchRequest
from harmolog.server.door.access import enter_decision, enter_run
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.work import Work
from harmolog.server.runs.answers import Answer, columns_meant
from harmolog.server.runs.edit import edit_run
from harmolog.server.runs.kinds.column import column_hints
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.profiling import profile_datasets
from harmolog.server.runs.verdicts import keep_matches
from harmolog.server.sources.concepts import Concepts
from harmolog.server.sources.standards import load_stored


class TopMatchesRequest(MatchRequest):
    column: str
    dataset: str = ""
    k: int = Field(default=MAX_CANDIDATES, ge=1, le=MAX_CANDIDATES)


class TopMatches(Result):
    dataset: str
    column: str
    method: str
    candidates: list[Candidate]


@operation(Effect.WRITES, "POST /runs/{run}/top-matches", role=Role.CURATOR)
def top_matches(work: Work, request: TopMatchesRequest) -> TopMatches:
    """List the attributes that best fit one column. It decides nothing."""
    with edit_run(work, request.run) as draft:
        profile_datasets(draft)
        state, places = draft.state, columns_meant(draft, Answer(column=request.column, dataset=request.dataset))
        if not places:
            raise UnknownName("column", request.column, state.run.columns, place="this run")
        (dataset, column), method = places[0], request.method or state.run.method
        parameters = {"dataset": dataset, "column": column, "method": method, "k": request.k}
        with work.call("top_matches", parameters, used=[state.datasets[dataset].id, state.target.id]) as call:
            profile = state.profile(dataset, column)
            matches = match_columns([profile], state.standard, method=method, hints=column_hints(state))
            keep_matches(call, matches)
    candidates = [Candidate.model_validate(candidate) for candidate in matches.matches[0].candidates[: request.k]]
    return TopMatches(dataset=dataset, column=column, method=matches.method, candidates=candidates)


class TargetsRequest(Request):
    decision: str
    search: str = ""
    limit: int = Field(default=20, ge=1, le=10_000)


class Targets(Result):
    targets: list[str]


@operation(Effect.READS, "GET /decisions/{decision}/targets", role=Role.VIEWER)
def search_targets(work: Work, request: TargetsRequest) -> Targets:
    """Search what a question or decision could be answered with: attributes, or its attribute's permissible values."""
    decision = enter_decision(work, request.decision)
    run = enter_run(work, decision.run or "")
    standard = load_stored(work.connection, get_standard(work.connection, run.standard_id))
    attribute = standard.by_name.get(decision.attribute or "")
    if attribute and attribute.takes_concepts and decision.value and request.search.strip():
        return Targets(targets=Concepts.of(work.connection).offers(request.search, attribute, min(request.limit, 100)))
    targets = typed(decision).search(standard, request.search, request.limit)
    return Targets(targets=targets[: request.limit])
