"""A person's answers. What they type becomes a proposal, and only `yes` records one. No model has a say here."""

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.operations import queue, runs
from harmolog.server.operations.candidates import TopMatchesRequest, top_matches
from harmolog.server.operations.chat import showing
from harmolog.server.operations.chat.commands import names_in, unquoted
from harmolog.server.operations.chat.messages import Asked
from harmolog.server.operations.chat.turn import Turn
from harmolog.server.runs.answers import Answer, overtaken_by
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.sentences import outcome_of, subject_of
from harmolog.server.runs.view import view_of
from harmolog.server.sources.spelling import meant

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def decisions_named(turn: Turn, subject: str) -> list[Decision]:
    """One for each dataset that has it. A decision of any kind goes by its subject, as replies show it, or its id."""
    subject, decisions = unquoted(subject), turn.state().decisions.values()
    if subject.lower() == "it" and len(turn.last_asked) == 1:
        subject = turn.last_asked[0].subject
    named: dict[str, list[Decision]] = {}
    for d in decisions:
        about = subject_of(d)
        names = d.id, about, f"{about} of {d.dataset}", d.value, d.value and f"{d.value} in {d.column}"
        for name in {unquoted(name) for name in names if name}:
            named.setdefault(name, []).append(d)
    found = [d for name in meant(f"column {subject}", named) or meant(subject, named) for d in named[name]]
    subjects = list(dict.fromkeys(map(subject_of, found)))
    if not found:
        raise UnknownName("question or decision about", subject, {subject_of(d) for d in decisions}, place="this run")
    if len(subjects) > 1:
        raise InputError(f"Which do you mean: {' or '.join(subjects[:10])}?")
    return found


def answer(turn: Turn, subject: str, target: str) -> None:
    for decision in decisions_named(turn, subject):
        _propose(turn, decision, unquoted(target), by_id=subject == decision.id)


def confirm(turn: Turn, subject: str) -> None:
    for decision in decisions_named(turn, subject):
        if decision.status == "open":
            raise InputError(f"Nothing stands yet: {outcome_of(decision)}.")
        _propose(turn, decision, decision.target or "")


def alternatives(turn: Turn, subject: str) -> None:
    state, decision = turn.state(), decisions_named(turn, subject)[0]
    candidates = list(decision.candidates)
    if meant(unquoted(subject), [column for _, column in state.all_columns()]):
        request = TopMatchesRequest(run=state.run.id, dataset=decision.dataset or "", column=decision.column or "")
        candidates = turn.work.perform(top_matches, request).candidates
    showing.offer(turn, decision, candidates)


def pick(turn: Turn, number: str) -> None:
    listed = turn.asked or [asked for asked in turn.last_asked if not asked.typed] or turn.last_asked
    if len(listed) != 1:
        raise InputError('For which question? Say "alternatives for X" first, or "map X to Y".')
    place, candidates = int(number) if number.isdigit() else _ORDINALS.index(number.lower()) + 1, listed[0].candidates
    if not 1 <= place <= len(candidates):
        raise InputError(f"There are {len(candidates)} candidates for {listed[0].subject}.")
    # By its subject, since someone may have answered it after it was listed.
    for decision in decisions_named(turn, listed[0].subject):
        _propose(turn, decision, candidates[place - 1].target, candidates=candidates)


def undo(turn: Turn) -> None:
    last = turn.work.perform(queue.show_queue, queue.QueueRequest(run=turn.state().run.id, limit=1)).undoable
    if turn.waiting:
        no(turn)
    elif last is None:
        raise InputError("No answer of yours stands in this run, so there is nothing to undo.")
    else:
        more = f", and the {last.count - 1:,} given with it" if last.count > 1 else ""
        _propose(turn, last.first, f"Take this answer back{more}", undo=last.operation)


def _propose(turn: Turn, decision: Decision, target: str, *, by_id: bool = False, **fields: object) -> None:
    """As on the review page, a colleague's answer is changed only by someone who names that very answer."""
    theirs = decision.by == "user" and decision.author != turn.work.caller.actor.name
    if theirs and not by_id and not meant(target, [decision.target or ""]):
        raise overtaken_by(typed(decision))
    proposed = showing.asked_about(turn, decision, target).model_copy(update={"typed": turn.words[:500], **fields})
    turn.waiting = [*(asked for asked in turn.waiting if asked.id != decision.id and not asked.undo), proposed]
    turn.asked = []


def no(turn: Turn) -> None:
    turn.waiting = []
    turn.say("I recorded nothing, and dropped what was proposed.", public=True)


def yes(turn: Turn, only: str = "", but: str = "", typed: str = "") -> None:
    """Each answer names the question as it was shown, so the operation refuses it if someone has answered since."""
    state = turn.state()
    taken = [a for a in turn.waiting if a.typed == typed[:500]] if typed else turn.last_asked
    taken = [asked for asked in taken if asked.proposal is not None]
    if only or but:
        named = [asked for name in names_in(only or but) for asked in _proposed_for(turn, name, taken)]
        taken = [asked for asked in taken if (asked in named) == bool(only)]
    if not taken:
        raise InputError('There is no proposal to take, so I recorded nothing. Say "questions" to see what is open.')
    turn.waiting = [asked for asked in turn.waiting if asked.id in state.decisions]
    if taken[0].undo:
        turn.waiting = []
        undone = turn.work.perform(queue.undo, queue.UndoRequest(run=state.run.id, limit=1, operation=taken[0].undo))
        turn.say("I took back your last answer.", public=True)
        turn.tell(undone.notes)
    else:
        _record(turn, state.run.id, taken)


def _proposed_for(turn: Turn, name: str, proposals: list[Asked]) -> list[Asked]:
    subjects = {showing.asked_about(turn, decision).subject for decision in decisions_named(turn, name)}
    if found := [asked for asked in proposals if asked.subject in subjects]:
        return found
    raise InputError(f"My last reply proposed nothing for {name}, so I recorded nothing.")


def _record(turn: Turn, run: str, taken: list[Asked]) -> None:
    answers = [
        Answer(
            question=a.id,
            target=a.proposal or "",
            reason=f"Said in chat: {a.typed or turn.words[:500]}",
            source=turn.source,
        )
        for a in taken
    ]
    known = view_of(turn.state()).notes
    view = turn.work.perform(runs.answer, runs.AnswerRequest(run=run, answers=answers))
    turn.waiting = [asked for asked in turn.waiting if asked not in taken]
    new = [outcome_of(d) for d in view.decisions if d.by == "user" and d.context.source == turn.source]
    turn.say(f"Recorded as your answer: {'; '.join(new)}." if new else "That had already been answered so.")
    turn.for_model.append(f"I recorded {len(new)} answers of the curator.")
    turn.tell([note for note in view.notes if note not in known])
