"""Taking the best candidate of each question, unreviewed, where it is plausible."""

from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.state import RunState

_REASON = "The best candidate, taken without review."


def suggestions(state: RunState) -> list[tuple[RunDecision, str | None]]:
    """Each question that has a suggestion, with its target."""
    taken = {mapping.claim(state, mapping.target or "") for mapping in state.mappings()}
    offers = [(question, best) for question in state.questions() for best in question.candidates[:1] if best.plausible]
    chosen: list[tuple[RunDecision, str | None]] = []
    for question, candidate in sorted(offers, key=lambda offer: -offer[1].score):
        # A column that loses its attribute to a better one is left out: its second choice would be a wild guess.
        claim = question.claim(state, candidate.target)
        chosen.append((question, None if claim and claim in taken else candidate.target))
        taken.add(claim)
    return chosen


def take_suggestions(draft: Draft) -> None:
    for question, target in suggestions(draft.state):
        reason = _REASON if target else "Another column has its best attribute."
        taken = question.settled(target, by="rule", unreviewed=True, reason=reason)
        draft.put(taken, RULE_PLANNER, replaces=[question])
