"""Taking the best candidate of each question, unreviewed."""

from harmolog.lineage.decisions.decision import TABLE_KINDS, Candidate, Decision
from harmolog.server.runs.draft import RULE_PLANNER, Draft, settled
from harmolog.server.runs.state import RunState

_REASON = "The best candidate, taken without review."


def suggestions(state: RunState) -> list[tuple[Decision, str | None]]:
    """Each question that has a suggestion, with its target. How tables combine is always left to a person."""
    taken = {(state.stack(m.dataset or ""), m.attribute) for m in state.mappings()}
    offers = [(question, offer) for question in state.questions() if (offer := _best(state, question))]
    chosen: list[tuple[Decision, str | None]] = []
    for question, candidate in sorted(offers, key=lambda offer: -offer[1].score):
        best = candidate.target
        if question.kind != "column":
            chosen.append((question, best))
            continue
        # A column that loses its attribute to a better one is left out: its second choice would be a wild guess.
        place = state.stack(question.dataset or ""), best
        chosen.append((question, None if place in taken else best))
        taken.add(place)
    return chosen


def _best(state: RunState, question: Decision) -> Candidate | None:
    """Neither a rejected candidate, which scores nothing, nor a deprecated term is taken without a person."""
    offered = (c for c in question.candidates if c.score > 0 and not _deprecated(state, question, c.target))
    return None if question.kind in TABLE_KINDS else next(offered, None)


def _deprecated(state: RunState, question: Decision, target: str) -> bool:
    if question.kind == "column":
        return state.standard.attribute(target).deprecated
    return question.kind == "value" and target in state.standard.attribute(question.attribute or "").deprecated_values


def take_suggestions(draft: Draft) -> None:
    for question, target in suggestions(draft.state):
        reason = _REASON if target else "Another column has its best attribute."
        draft.put(
            settled(question, target, by="rule", unreviewed=True, reason=reason), RULE_PLANNER, replaces=[question]
        )
