"""What people's past decisions make of a verdict or a question."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from harmolog.lineage.decisions.decision import ANY_COLUMN, Candidate, Decision, DecisionKind
from harmolog.lineage.memory.precedents import past_decisions, recent_mappings
from harmolog.lineage.memory.reuse import Recollection, is_later_version, recollect
from harmolog.primitives.matching.results import MAX_CANDIDATES, Hint
from harmolog.primitives.matching.values.fit import column_fits, depends_on_column
from harmolog.primitives.quantities.conversion import check_cell
from harmolog.server.runs.draft import RULE_PLANNER, Draft, restated, settled
from harmolog.server.runs.state import RunState

# Where memory's candidates stand among the matcher's. A unit from elsewhere is weak evidence, a word less so.
_PRECEDENT, _DOUBTED, _SUGGESTED, _SUGGESTED_UNIT = 1.0, 0.99, 0.6, 0.3


class Remembered(NamedTuple):
    decisions: list[Decision]
    """What stands in the verdict's place."""
    grounds: list[str]
    """The past decisions that make it a question."""


def hints(state: RunState, kind: DecisionKind, attribute: str | None = None) -> list[Hint]:
    mappings = recent_mappings(state.connection, state.run.project_id, kind, attribute) if state.run.reuse else []
    return [Hint(source=source, target=target) for source, target in mappings]


def consult_memory(draft: Draft, verdicts: Sequence[Decision]) -> dict[str, Remembered]:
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


def remember(state: RunState, verdicts: Sequence[Decision]) -> dict[str, Remembered]:
    """By a verdict's id, for those that memory has something on."""
    only_run = None if state.run.reuse else state.run.id
    past = past_decisions(state.connection, state.run.project_id, verdicts, only_run=only_run)
    found = {}
    for ruled in verdicts:
        if usable := [decision for decision in past.get(ruled.id, ()) if _still_permissible(state, decision)]:
            dependent = ruled.kind == "value" and depends_on_column(ruled.value or "")
            recollection = _checked(state, ruled, recollect(ruled, usable, depends_on_column=dependent))
            found[ruled.id] = _applied(ruled, recollection)
    return found


def overruled(state: RunState) -> list[tuple[Decision, Remembered]]:
    """The run's questions and guesses that memory now answers otherwise."""
    unsettled = [d for d in state.decisions.values() if d.by not in ("user", "precedent") and d.column != ANY_COLUMN]
    found = remember(state, unsettled)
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


def _still_permissible(state: RunState, decision: Decision) -> bool:
    if not decision.target or decision.kind not in ("column", "value"):
        return True
    attribute = state.standard.by_name.get(decision.attribute or "")
    if attribute is None or decision.kind == "column":
        return attribute is not None
    return check_cell(decision.target, attribute) is None


def _checked(state: RunState, ruled: Decision, recollection: Recollection) -> Recollection:
    """Turns precedents into doubts where the column or the standard has changed under them."""
    for precedent in recollection.precedents:
        if doubt := _changed_since(state, ruled, precedent):
            return replace(recollection, precedents=(), doubts=recollection.precedents, doubt=doubt)
    return recollection


def _changed_since(state: RunState, ruled: Decision, precedent: Decision) -> str:
    if not precedent.target:
        return ""
    if ruled.kind == "unit":
        now, then = ruled.context.rule_target, precedent.context.rule_target
        return f"The values now look like {now}." if now and now not in (then, precedent.target) else ""
    if ruled.kind not in ("column", "value") or precedent.run == ruled.run:
        return ""
    problem = state.standard.problem(precedent.attribute or "", precedent.target if ruled.kind == "value" else None)
    if problem and precedent.context.standard_version != state.target.version:
        return f"The past answer is stale: {problem}"
    if ruled.kind == "value":
        return ""
    profile = state.profile(ruled.dataset or "", ruled.column or "")
    unchanged = is_later_version(ruled, precedent) and precedent.context.column_kind == profile.kind
    fits = unchanged or column_fits(profile, state.standard.attribute(precedent.target))
    return "" if fits else f"A column of this name fed {precedent.target} before, but these values do not fit it."


def _applied(ruled: Decision, memory: Recollection) -> Remembered:
    if memory.precedents:
        candidates = _lifted(ruled.candidates, memory.precedents, _PRECEDENT)
        reuses = [
            settled(ruled, past.target, by="precedent", reused=past.id, reason=_credit(past), candidates=candidates)
            for past in memory.precedents
        ]
        return Remembered(reuses, [])
    candidates = _lifted(ruled.candidates, memory.suggestions, _SUGGESTED_UNIT if ruled.kind == "unit" else _SUGGESTED)
    candidates = _lifted(_lowered(candidates, memory.rejections), memory.doubts, _DOUBTED)
    against = [rejection for rejection in memory.rejections if rejection.target and rejection.target == ruled.target]
    if memory.doubts:
        reason = " ".join([memory.doubt, *dict.fromkeys(_credit(past) for past in memory.doubts[:6])])
    elif against:
        reason = f"The rules would choose {ruled.target!r}, which was rejected before."
    else:
        return Remembered([ruled.model_copy(update={"candidates": candidates})], [])
    attribute = None if ruled.kind == "column" else ruled.attribute
    question = restated(ruled, status="open", target=None, attribute=attribute, reason=reason, candidates=candidates)
    return Remembered([question], [past.id for past in (*memory.doubts[:6], *against[:1])])


def _credit(past: Decision) -> str:
    choice = f"chose {past.target!r}" if past.target else "left it out"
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
