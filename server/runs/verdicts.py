"""From a primitive's matches to decisions, with memory consulted first."""

from collections.abc import Sequence
from typing import Any

from harmolog.lineage.decisions.decision import Candidate, Decision, DecisionKind
from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.matching.results import Match, Matches
from harmolog.server.door.call import Call
from harmolog.server.runs.draft import RULE_PLANNER, Draft, settled
from harmolog.server.runs.recall import consult_memory


def verdict(draft: Draft, kind: DecisionKind, dataset: str, column: str, match: Match, **fields: Any) -> Decision:
    """What the rules alone would decide or ask."""
    profile = draft.state.profile(dataset, column)
    context = {
        "description": profile.description,
        "column_kind": profile.kind,
        "rule_target": match.target,
        "rule_asked": match.status == "open",
        **fields.pop("context", {}),
    }
    candidates = tuple(map(Candidate.model_validate, match.candidates))
    question = draft.question(
        kind,
        dataset,
        column=column,
        candidates=candidates,
        rows=match.rows,
        reason=match.reason,
        context=context,
        **fields,
    )
    return question if match.status == "open" else settled(question, match.target, by="rule")


def keep_matches(call: Call, matches: Matches) -> None:
    call.version = f"{matches.method} {matches.version}"
    call.result = matches.model_dump(mode="json")
    call.facts |= {"method": matches.method, "notes": list(matches.notes)}


def decide(draft: Draft, verdicts: Sequence[Decision], call: Call, grounds: Sequence[str] = ()) -> None:
    """Puts each verdict in the run, unless memory knows better."""
    remembered = consult_memory(draft, verdicts)
    primitive = Agent("primitive", call.name, call.version)
    for ruled in verdicts:
        decisions, recalled = remembered.get(ruled.id, ([ruled], []))
        author = primitive if decisions[0].by == "rule" else RULE_PLANNER
        draft.put_all(decisions, author, evidence=[call.result_id], grounds=[*grounds, *recalled])
