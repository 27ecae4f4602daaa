"""Matching, reviewing and answering, as a conversation asks for them."""

import re
from collections.abc import Sequence

from harmolog.lineage.decisions.sentences import outcome_of
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.methods import METHOD_NAMES
from harmolog.server.agent.actions import Changes
from harmolog.server.agent.review.agenda import reviews
from harmolog.server.llm.settings import configured_model
from harmolog.server.operations import queue, runs
from harmolog.server.operations.candidates import TopMatchesRequest, top_matches
from harmolog.server.operations.chat import intents, showing
from harmolog.server.operations.chat.desk import Desk
from harmolog.server.operations.chat.words import described, file_names, mentioned
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.view import RunView
from harmolog.server.sources.standards import BUILT_IN


def match(desk: Desk, intent: intents.Match) -> None:
    method = next((name for name in METHOD_NAMES if name == (intent.method or "").lower()), None)
    state = desk.state() if desk.focus.run else None
    if state is None or intent.standard not in (None, state.target.name) or method not in (None, state.run.method):
        _start(desk, intent.standard or (f"{state.target.name}@{state.target.version}" if state else BUILT_IN), method)
    else:
        _tell_notices(desk, desk.work.perform(runs.resume, runs.ResumeRequest(run=state.run.id)))
    state = desk.state()
    # Without the embedding model, another method runs than the one that the run asks for.
    used = next((c["method"] for c in state.calls.values() if "method" in c), state.run.method)
    if intent.method and not method:
        desk.say(f"There is no method {intent.method} here; the methods are {', '.join(METHOD_NAMES)}.", public=True)
    desk.say(
        f"Matched to {state.target.name} {state.target.version} with the method {used}, as {state.run.id}.", public=True
    )
    showing.show_columns(desk, state)


def _start(desk: Desk, standard: str, method: str | None) -> None:
    if not desk.focus.datasets:
        raise InputError('No table is loaded yet. Say, for example, "load cohort.csv".')
    file = desk.files.find(standard) if desk.files and file_names(f'"{standard}"') else None
    request = runs.StartRequest(
        datasets=list(desk.focus.datasets),
        columns=list(desk.focus.columns),
        project=desk.project,
        target=BUILT_IN if file else standard,
        target_file=file,
        method=method or runs.StartRequest().method,
    )
    view = desk.work.perform(runs.run, request)
    desk.turn_to_run(view.run)
    _tell_notices(desk, view)


def _tell_notices(desk: Desk, view: RunView) -> None:
    for notice in (review["notice"] for review in reviews(desk.state())[-1:] if review.get("notice") in view.notes):
        if all(part.text != notice for part in desk.parts):
            desk.say(notice, public=True)


def review(desk: Desk, *, again: bool) -> None:
    """`again` also asks a model whose review of this run has stopped before."""
    state, model = desk.state(), configured_model()
    if model is None:
        desk.say("No model is configured, so the rules alone checked the matches. What they doubt, I ask.", public=True)
        return
    view = runs.go_on(desk.work, state.run.id, runs.Goal().planner("always" if again else "never"))
    _tell_notices(desk, view)
    if any(review["reviewed"] for review in reviews(desk.state())):
        made = view.decided_by.get("llm", 0)
        desk.say(f"Model {model.name} reviewed the matches, and corrected or settled {made:,}.", public=True)


def show_values(desk: Desk, intent: intents.ShowValues) -> None:
    if desk.focus.run is None:
        match(desk, intents.Match())
    state = desk.state()
    showing.show_values(desk, state, mentioned(intent.words, [column for _, column in state.all_columns()]))


def alternatives(desk: Desk, intent: intents.Alternatives) -> None:
    state = desk.state()
    known = list(dict.fromkeys(column for _, column in state.all_columns()))
    subject = re.search(
        r"\b(?:for|to) (?!(?:it|that|this|me|choose)\b)(?:the )?(.+?)(?: column)?\??$", intent.words, re.I
    )
    loosely = described(subject[1], known) if subject else []
    columns = mentioned(intent.words, known) or (loosely if len(loosely) == 1 else [])
    on_values = [d for d in state.find("value") if not columns or d.column in columns]
    values = mentioned(intent.words, [decision.value or "" for decision in on_values])
    found = [d for d in on_values if d.value in values[:1]] or [
        d for d in state.find("column") if d.column in columns[:1]
    ]
    if (
        not found
        and subject
        and not any(mentioned(subject[1], [c.target for c in a.candidates]) for a in desk.last_asked)
    ):
        raise UnknownName("column or value", subject[1], known, place="this run")
    if not found and len(desk.last_asked) == 1:
        found = [decision for decision in state.decisions.values() if decision.id == desk.last_asked[0].id]
    if not found:
        raise InputError('For which column or value of the run? Say, for example, "alternatives for Age".')
    decision, candidates = found[0], found[0].candidates
    if decision.kind == "column":
        request = TopMatchesRequest(run=state.run.id, dataset=decision.dataset or "", column=decision.column or "")
        candidates = tuple(desk.work.perform(top_matches, request).candidates)
    showing.offer(desk, decision, candidates)


def answer(desk: Desk, said: Sequence[intents.Answering]) -> None:
    """Records the answers as the person's, with their very words as the reason."""
    before = desk.state()
    reason = f"Said in chat: {desk.words[:500]}"
    choices = [choice for intent in said for choice in _choices(desk, intent)]
    answers = [Answer(question=id, target=target, reason=reason, source=desk.source) for id, target in choices]
    recorded = desk.work.perform(runs.record_answers, runs.AnswerRequest(run=before.run.id, answers=answers))
    _tell_answers(desk, recorded)
    _tell_notices(desk, runs.go_on(desk.work, before.run.id, runs.Goal().planner()))


def undo(desk: Desk) -> None:
    run = desk.state().run.id
    last = desk.work.perform(queue.show_queue, queue.QueueRequest(run=run, limit=1)).undoable
    undone = desk.work.perform(
        queue.undo, queue.UndoRequest(run=run, limit=1, operation=last.operation if last else "")
    )
    if last:
        more = f", and {last.count - 1:,} more given with it" if last.count > 1 else ""
        desk.say(f"I took back your last answer: {outcome_of(last.first)}{more}.")
    desk.for_model.append("I took back the curator's last answer.")
    for note in undone.notes:
        desk.say(note)


def _tell_answers(desk: Desk, recorded: Changes) -> None:
    new = [decision for decision in recorded.decisions if decision.by == "user"]
    desk.say(f"Recorded as your answer: {'; '.join(map(outcome_of, new))}." if new else "You had already said so.")
    desk.for_model.append(f"I recorded {len(new)} answers of the curator.")
    for note in recorded.notes:
        desk.say(note)


def _choices(desk: Desk, intent: intents.Answering) -> list[tuple[str, str]]:
    asked = desk.last_asked
    if isinstance(intent, intents.Assign):
        return [(id, intent.target) for id in (intent.decision, *intent.namesakes)]
    if isinstance(intent, intents.Agree):
        if proposals := [(question.id, question.proposal) for question in asked if question.proposal]:
            return proposals
        raise InputError('My last reply proposed nothing, so I recorded nothing. Say "questions" to see what is open.')
    if len(asked) != 1:
        raise InputError('For which question? Say "alternatives for X" first, or "map X to Y".')
    candidates = asked[0].candidates
    if not (candidates and intent.number == -1) and not 1 <= intent.number <= len(candidates):
        raise InputError(f"There are {len(candidates)} candidates for {asked[0].subject}, so I recorded nothing.")
    return [(asked[0].id, candidates[intent.number - 1 if intent.number > 0 else -1].target)]
