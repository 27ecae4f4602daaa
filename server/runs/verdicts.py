"""From a primitive's matches to decisions, with memory consulted first."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from harmolog.lineage.decisions.decision import Candidate
from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.matching.results import Match, Matches
from harmolog.server.door.call import Call
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.recall import consult_memory
from harmolog.server.runs.state import D


def verdict(draft: Draft, kind: type[D], place: tuple[str, str, str | None], match: Match, **fields: Any) -> D:
    """What the rules alone would decide or ask about a dataset's column, under an attribute if it has one."""
    dataset, column, attribute = place
    profile = draft.state.profile(dataset, column)
    candidates = tuple(Candidate(**dict(each), plausible=each.target == match.suggestion) for each in match.candidates)
    fields |= {"column": column, "attribute": attribute, "candidates": candidates}
    question = draft.question(kind, dataset, rows=match.rows, reason=match.reason, **fields).with_context(
        description=profile.description,
        column_kind=profile.kind,
        computed=draft.state.is_computed(dataset, column),
        rule_target=match.target,
        rule_asked=match.status == "open",
    )
    return question if match.status == "open" else question.settled(match.target, by="rule")


def call_on(
    draft: Draft, name: str, mapping: RunDecision, *also_used: str, **parameters: object
) -> AbstractContextManager[Call]:
    """Records a primitive's call on a mapped column."""
    state, place = draft.state, {"dataset": mapping.dataset, "column": mapping.column, "attribute": mapping.attribute}
    used = [state.datasets[mapping.dataset].id, state.target.id, *also_used]
    return draft.work.call(name, place | parameters, used=used, about=state.sources_of(mapping.dataset))


def keep_matches(call: Call, matches: Matches) -> None:
    call.version = f"{matches.method} {matches.version}"
    call.result = matches.model_dump(mode="json")
    call.facts |= {"method": matches.method, "notes": list(matches.notes)}


def decide(draft: Draft, verdicts: Sequence[RunDecision], call: Call, grounds: Sequence[str] = ()) -> None:
    """Puts each verdict in the run, unless memory knows better."""
    remembered = consult_memory(draft, verdicts)
    primitive = Agent("primitive", call.name, call.version)
    for ruled in verdicts:
        decisions, recalled = remembered.get(ruled.id, ([ruled], []))
        author = primitive if decisions[0].by == "rule" else RULE_PLANNER
        draft.put_all(decisions, author, evidence=[call.result_id], grounds=[*grounds, *recalled])
