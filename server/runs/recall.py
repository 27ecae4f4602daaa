"""What people's past decisions make of a verdict or a question."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from harmolog.lineage.decisions.decision import ANY_COLUMN, Candidate, Decision
from harmolog.lineage.memory.hints import mappings_like
from harmolog.lineage.memory.precedents import answers_set_aside, past_decisions, with_a_past
from harmolog.primitives.matching.results import MAX_CANDIDATES, Hint
from harmolog.primitives.tables.assumptions import Assumptions
from harmolog.server.runs.assumptions import assumptions_of, completed, failure
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import CARRIED, first_version, is_unsettled, last_delivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.reuse import Recollection, recollect, rejects
from harmolog.server.runs.state import RunState

# Where memory's candidates stand among the matcher's.
_PRECEDENT, _DOUBTED, _UNFOUNDED = 1.0, 0.99, 0.1
_SHOWN = 6


class Remembered(NamedTuple):
    decisions: list[RunDecision]
    """What stands in the verdict's place."""
    grounds: list[str]
    """The past decisions that make it a question."""


def hints(state: RunState, sources: Iterable[str], attribute: str | None = None) -> list[Hint]:
    """People's mappings of headers like these, or of values like these to `attribute`."""
    mappings = mappings_like(state.connection, state.run.project_id, sources, attribute) if state.run.reuse else []
    return [Hint(source=source, target=target) for source, target in mappings]


def consult_memory(draft: Draft, verdicts: Sequence[RunDecision]) -> dict[str, Remembered]:
    """`remember`, on the record."""
    if not verdicts:
        return {}
    if not draft.state.run.reuse:
        return remember(draft.state, verdicts)
    with draft.work.call("find_precedents", {"kind": verdicts[0].kind, "questions": len(verdicts)}) as call:
        found = remember(draft.state, verdicts)
        reused = [d.reused for remembered in found.values() for d in remembered.decisions if d.reused]
        call.facts["precedents"] = list(dict.fromkeys(reused))
    return found


def remember(state: RunState, verdicts: Sequence[RunDecision]) -> dict[str, Remembered]:
    """By a verdict's id, for those that memory has something on."""
    if state.run.reuse:
        past = past_decisions(state.connection, state.run.project_id, verdicts)
    else:
        past = answers_set_aside(state.connection, state.run.id, verdicts)
    found = {v.id: _remembered(state, v, [_seen_from(state, v, d) for d in past.get(v.id, ())]) for v in verdicts}
    return {id: remembered for id, remembered in found.items() if remembered}


def _remembered(state: RunState, ruled: RunDecision, past: Sequence[Decision]) -> Remembered | None:
    """The last delivery's answer outranks all others but this run's own, unless something has changed."""
    last = last_delivery(state, ruled.dataset)
    if any((d.run, d.dataset, d.column, d.standing) == (ruled.run, ruled.dataset, ruled.column, "aside") for d in past):
        last = None
    own = last.answers(ruled) if last else []
    # An answer that the standard no longer permits may have been replaced in another dataset.
    own = own if all(ruled.permits(state.standard, decision) for decision in own) else []
    past = [*own, *filter(rejects, past)] if own else past
    found = _applied(state, ruled, _recollected(state, ruled, past)) if past else None
    why, before = last.doubt(found.decisions[0] if found else ruled) if last else ("", [])
    if why:
        question = ruled.reopened(why, candidates=_lifted(ruled.candidates, before, ruled.suggested_score))
        return Remembered([question.with_context(changed=True)], [decision.id for decision in before])
    if last and not found and last.passed_over(ruled):
        return Remembered([ruled.settled(None, by="rule", reason="It was left out of the last delivery too.")], [])
    if own and found and found.decisions[0].reused:
        return Remembered([decision.with_context(source=CARRIED) for decision in found.decisions], [])
    return found


def _seen_from(state: RunState, question: RunDecision, past: Decision) -> Decision:
    """With its assumptions. If its dataset only has this one's name, it is no earlier version."""
    past = completed(state, type(question), past)
    if past.dataset != question.dataset or past.run == question.run or not past.context.dataset_version:
        return past
    sketches = (Assumptions(identifiers=each.identifiers) for each in assumptions_of(past) if each.identifiers)
    too_early = past.context.dataset_version < first_version(state, question.dataset)
    if too_early or any(failure(state, question, each) for each in sketches):
        return past.model_copy(update={"context": past.context.model_copy(update={"dataset_version": None})})
    return past


def _unfounded(state: RunState, question: RunDecision, past: Decision) -> str:
    if (past.run, past.dataset) == (question.run, question.dataset):
        return ""
    for each in assumptions_of(past):
        if question.continues(past):
            each = each.model_copy(update={"closed": False})
        elif past.target and past.target == question.context.rule_target:
            # The rules find the same in this table, so it does not rest on the other's cells.
            each = Assumptions(description=each.description * question.maps)
        else:
            # Another study may lack the column's values, or write the same letters small.
            codes = (*each.codes, *map(str.swapcase, each.codes))
            each = each.model_copy(update={"filled": None if each.filled else each.filled, "codes": codes})
        if why := failure(state, question, each.model_copy(update={"identifiers": ()})):
            return why
    return ""


def _recollected(state: RunState, ruled: RunDecision, past: Sequence[Decision]) -> Recollection:
    """An answer that this version of the standard no longer permits is a doubt, until there is one that it does."""
    recall = partial(
        recollect, ruled, objection=partial(ruled.objection, state), unfounded=partial(_unfounded, state, ruled)
    )
    usable = [decision for decision in past if ruled.permits(state.standard, decision)]
    found = recall(usable)
    if found.precedents or found.doubts or len(usable) == len(past):
        return found
    return recall([d for d in past if d.context.standard == state.target.name or ruled.permits(state.standard, d)])


def overruled(state: RunState) -> list[tuple[RunDecision, Remembered]]:
    """The run's questions and guesses that memory now answers otherwise."""
    known = with_a_past(state.connection, state.run.project_id, state.run.id)
    follows = any(last_delivery(state, dataset) for dataset in state.datasets)
    relevant = [decision for id, decision in state.decisions.items() if follows or id in known]
    unsettled = [d for d in relevant if d.by not in ("user", "precedent") and d.column != ANY_COLUMN]
    # A question about a change is for a person to see.
    found = remember(state, [d for d in unsettled if not is_unsettled(d)])
    return [(old, found[old.id]) for old in unsettled if old.id in found and _differs(old, found[old.id].decisions)]


def apply_memory(draft: Draft) -> None:
    with draft.work.call("find_precedents", {}) as call:
        changes = overruled(draft.state)
        call.facts["precedents"] = sorted({d.reused for _, new in changes for d in new.decisions if d.reused})
    for old, new in changes:
        draft.put_all(new.decisions, RULE_PLANNER, grounds=new.grounds, replaces=[old])


def _differs(old: Decision, new: Sequence[Decision]) -> bool:
    if new[0].by != "precedent":
        # Someone chose to take the suggestions; doubts would only have them taken again.
        return new[0].status != old.status and not old.unreviewed
    return old.unreviewed or [(d.status, d.target) for d in new] != [(old.status, old.target)]


def _applied(state: RunState, ruled: RunDecision, memory: Recollection) -> Remembered:
    if memory.precedents:
        candidates = _lifted(ruled.candidates, memory.precedents, _PRECEDENT)
        reuses = [
            ruled.settled(past.target, by="precedent", reused=past.id, reason=_credit(past), candidates=candidates)
            for past in memory.precedents
        ]
        return Remembered(reuses, [])
    candidates = _candidates(state, ruled, memory)
    against = [past for past in memory.rejections if (past.status, past.target) == (ruled.status, ruled.target)]
    if memory.doubts:
        reason = " ".join([memory.doubt, *dict.fromkeys(_credit(past) for past in memory.doubts[:_SHOWN])])
    elif against:
        choice = f"choose {ruled.target!r}" if ruled.target else "leave it out"
        reason = f"The rules would {choice}, which was rejected before."
    else:
        return Remembered([ruled.model_copy(update={"candidates": candidates})], [])
    question = ruled.reopened(reason, candidates=candidates)
    return Remembered([question], [past.id for past in (*memory.doubts[:_SHOWN], *against[:1])])


def _candidates(state: RunState, ruled: RunDecision, memory: Recollection) -> tuple[Candidate, ...]:
    suggested, doubted = (
        [past for past in some if ruled.permits(state.standard, past)] for some in (memory.suggestions, memory.doubts)
    )
    lifted = _lifted(ruled.candidates, suggested, ruled.suggested_score)
    return _lifted(_lowered(lifted, memory.rejections), doubted, _UNFOUNDED if memory.unfounded else _DOUBTED)


def _credit(past: Decision) -> str:
    verb = "chose" if past.by == "user" else "suggested"
    choice = f"{verb} {past.target!r}" if past.target else "left it out"
    place = f"in dataset {past.dataset}" if past.dataset else f"in {past.context.source}"
    return f"{past.author} {choice} {place}."


def _lifted(candidates: Iterable[Candidate], past: Sequence[Decision], score: float) -> tuple[Candidate, ...]:
    by_target = {candidate.target: candidate for candidate in candidates}
    for decision in reversed(past):
        if decision.target:
            own = by_target[decision.target].score if decision.target in by_target else 0
            lifted = Candidate(target=decision.target, score=max(own, score), reason=_credit(decision))
            by_target[decision.target] = lifted
    remembered = {decision.target for decision in past}
    kept = sorted(by_target.values(), key=lambda c: (c.target not in remembered, -c.score))[:MAX_CANDIDATES]
    return tuple(sorted(kept, key=lambda candidate: -candidate.score))


def _lowered(candidates: Iterable[Candidate], rejections: Sequence[Decision]) -> list[Candidate]:
    rejected = {rejection.target for rejection in rejections}
    return [
        Candidate(target=c.target, score=0, reason="Rejected before.") if c.target in rejected else c
        for c in candidates
    ]
