"""Taking the best candidate of each question, unreviewed."""

from harmolog.lineage.decisions.decision import TABLE_KINDS, Candidate, Decision
from harmolog.primitives.matching.numbers.stated_units import unit_column
from harmolog.primitives.matching.values.score import CEILING, other_organs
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
    """Neither a rejected or distrusted candidate, which scores nothing, nor a deprecated term is taken unread."""
    offered = (c for c in question.candidates if c.score > 0 and not _deprecated(state, question, c.target))
    if question.kind in TABLE_KINDS or _differs_by_row(state, question):
        return None
    return next((c for c in offered if not _remembered_for_another_organ(state, question, c)), None)


def _differs_by_row(state: RunState, question: Decision) -> bool:
    """Whether another column gives the rows several units, so that any one unit would be wrong for some."""
    if question.kind != "unit" or not (unit := state.standard.attribute(question.attribute or "").unit):
        return False
    beside = unit_column(state.prepared().tables[question.dataset or ""], question.column or "", unit)
    return beside is not None and beside.in_doubt


def _remembered_for_another_organ(state: RunState, question: Decision, candidate: Candidate) -> bool:
    """Only memory lifts a part of a name above what likeness can score, and it did not look at this column."""
    if question.kind != "value" or candidate.score <= CEILING:
        return False
    profile = state.profile(question.dataset or "", question.column or "")
    attribute = state.standard.attribute(question.attribute or "")
    return bool(other_organs(question.value or "", candidate.target, profile, attribute))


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
