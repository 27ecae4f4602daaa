"""A value in any column: a person's answer on it, and the one question on a word that stands for a missing value."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from harmolog.lineage.decisions.decision import ANY_COLUMN, Candidate
from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.results import MAX_CANDIDATES
from harmolog.primitives.wording import counted, quoted
from harmolog.server.runs.answers import LEAVE_OUT, Answer, datasets_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.sources.spelling import permissible_value, plain, same_text

_Kind = type[RunDecision]


def answer_everywhere(draft: Draft, kind: _Kind, answer: Answer) -> None:
    """The answer also stands for columns that get their attribute later."""
    state, target = draft.state, "" if answer.target.strip() == LEAVE_OUT else answer.target.strip()
    if not answer.value:
        raise InputError("An answer for any column needs a value. Empty cells always stay empty.")
    categories = [attribute for attribute in state.standard.attributes if attribute.values]
    if target and not any(permissible_value(target, attribute) for attribute in categories):
        known = {value for attribute in categories for value in attribute.values}
        raise UnknownName("permissible value", target, known, place="any attribute")
    for dataset in datasets_meant(state, answer):
        said = [d for d in state.find(kind, column=ANY_COLUMN, dataset=dataset) if same_text(d.source, answer.value)]
        old = said[0] if said else draft.question(kind, dataset, column=ANY_COLUMN, value=answer.value)
        standing = give(draft, old, target, answer)
        _apply(draft, standing, state.find(kind, dataset=dataset))


def apply_standing_answers(draft: Draft, kind: _Kind, mapping: RunDecision) -> None:
    for standing in draft.state.find(kind, column=ANY_COLUMN, dataset=mapping.dataset):
        own = draft.state.find(kind, column=mapping.column, dataset=mapping.dataset, attribute=mapping.attribute)
        _apply(draft, standing, own)


def _apply(draft: Draft, standing: RunDecision, decisions: Sequence[RunDecision]) -> None:
    """Wherever the attribute permits the target. Where it has no such word for a missing value, the cell is empty."""
    if standing.status == "open":
        return
    said, by_person = standing.target, standing.by == "user"
    author = Agent("person", standing.author or "") if by_person else RULE_PLANNER
    credit = {"by": standing.by, "reused": standing.id if by_person else None, "unreviewed": standing.unreviewed}
    for old in (d for d in decisions if d.column != ANY_COLUMN and same_text(d.source, standing.source)):
        target = permissible_value(said, old.attribute_in(draft.state.standard)) if said else None
        fits = bool(target) or not said
        # What an earlier answer for any column settled gives way; an answer on this very column does not.
        earlier = old.by == "user" and old.reused not in (None, standing.id)
        unsettled = earlier or old.effect == "open"
        missing = is_missing_word(standing.source) and is_missing_word(said or "")
        if (unsettled and (fits or missing)) or (fits and by_person and old.by != "user"):
            new = old.settled(target, reason=standing.reason, **credit).with_context(gathered=False)
            draft.put(new, author, replaces=[old])


def ask_once(draft: Draft, kind: _Kind) -> None:
    """A word for a missing value that is open in several columns is one question. The columns wait for it."""
    words = {plain(text) for text in {d.value for d in draft.touched if d.value} if is_missing_word(text)}
    alike: dict[tuple[str, str], list[RunDecision]] = defaultdict(list)
    for decision in draft.state.find(kind) if words else ():
        alike[decision.dataset, plain(decision.source)].append(decision)
    for (_, word), group in alike.items():
        if word in words:
            _gather(draft, kind, group)


def _gather(draft: Draft, kind: _Kind, group: Sequence[RunDecision]) -> None:
    shared = next((decision for decision in group if decision.column == ANY_COLUMN), None)
    waiting = [decision for decision in group if decision.waits]
    if shared and shared.status != "open":
        _apply(draft, shared, waiting)
        for left in (decision for decision in waiting if decision.id in draft.state.decisions):
            draft.reopen(left, f"The answer for any column, {shared.target!r}, is not permissible here.")
        return
    # One that was gathered before and is open again has a doubt of its own, such as past answers that disagree.
    fresh = [d for d in group if d.status == "open" and not d.context.gathered and not d.context.changed]
    asked = [*waiting, *fresh]
    if not asked and shared:
        draft.set_aside(shared)
    if not waiting and len(fresh) < (1 if shared else 2):
        return
    for old in fresh:
        new = old.settled(None, by="rule", reason=f"It waits for the answer on {old.source!r} in any column.")
        draft.put(new.with_context(gathered=True), RULE_PLANNER, replaces=[old])
    question = _question(draft, kind, asked, [d for d in group if d.by == "rule" and d.target])
    if not shared or shared.rows != question.rows:
        draft.put(question, RULE_PLANNER, replaces=[shared] if shared else [])


def _question(draft: Draft, kind: _Kind, asked: Sequence[RunDecision], accepted: Sequence[RunDecision]) -> RunDecision:
    columns = sorted({decision.column for decision in asked})
    reason = (
        f"This stands for a missing value in {counted(len(columns), 'column')}: {quoted(columns)}. "
        "Where an attribute does not permit the answer, the cells stay empty."
    )
    fields = {"column": ANY_COLUMN, "value": asked[0].source, "rows": sum(decision.rows for decision in asked)}
    question = draft.question(kind, asked[0].dataset, reason=reason, candidates=_offers(asked, accepted), **fields)
    return question.with_context(gathered=True, rule_asked=True)


def _offers(asked: Sequence[RunDecision], accepted: Sequence[RunDecision]) -> tuple[Candidate, ...]:
    """First what the word already is in some column, so that the answer changes nothing there. Then by columns."""
    offered = [*(d.candidates[0] for d in accepted if d.candidates), *(c for d in asked for c in d.candidates)]
    spelled = {plain(c.target): c for c in reversed(offered) if is_missing_word(c.target)}
    votes = Counter({plain(decision.target or ""): len(asked) + 1 for decision in accepted})
    votes.update(plain(best.target) for decision in asked for best in decision.candidates[:1])
    ranked = sorted(spelled, key=lambda target: -votes[target])[: MAX_CANDIDATES - 1]
    return *(spelled[target] for target in ranked), Candidate(target=LEAVE_OUT, score=0.3, reason="Leave it empty.")
