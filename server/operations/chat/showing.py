"""A run's decisions, questions and proposals, as parts of a reply. They come from the record, never from a model."""

from collections.abc import Sequence

from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.server.agent.suggestions import suggestions
from harmolog.server.operations.chat.messages import Asked
from harmolog.server.operations.chat.turn import Turn
from harmolog.server.operations.functions import FunctionRequest, show_function
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.sentences import describe_decision, subject_of
from harmolog.server.runs.view import correction_of, view_of

_ASKED_AT_ONCE = 12
_WORTH_PROPOSING = 0.5


def show_decisions(turn: Turn, kind: str) -> None:
    found = [decision for decision in view_of(turn.state()).decisions if decision.kind == kind.lower()]
    found.sort(key=lambda decision: decision.status != "accepted")
    rows = [(subject_of(d), d.target or f"({d.status})", d.by, correction_of(d), d.rows) for d in found]
    text = f"The {kind} mappings:" if rows else f"This run has no {kind} mappings."
    turn.show(text, ("About", "Target", "By", "Corrected?", "Rows"), rows)


def asked_about(turn: Turn, decision: Decision, proposal: str | None = None) -> Asked:
    subject = subject_of(decision) + (f" of {decision.dataset}" if len(turn.focus.datasets) > 1 else "")
    return Asked(id=decision.id, subject=subject, candidates=list(decision.candidates), proposal=proposal)


def offer(turn: Turn, decision: Decision, candidates: Sequence[Candidate]) -> None:
    turn.asked = [asked_about(turn, decision).model_copy(update={"candidates": list(candidates)})]
    now = f" It is now {decision.target}." if decision.target else ""
    rows = [(n, c.target, f"{c.score:.2f}", c.reason) for n, c in enumerate(candidates, 1)]
    turn.show(f"The candidates for {subject_of(decision)}.{now}", ("#", "Candidate", "Score", "Why"), rows)
    turn.say('To pick one, say for example "use the second one".')
    turn.for_model.append(f"I listed the candidates for {decision.id}, on column {decision.column}.")


def ask(turn: Turn, only: Sequence[str] = ()) -> None:
    """Shows the questions, and a model's decisions to confirm, unless the person's own answers wait for a "yes"."""
    state = turn.state()
    if turn.waiting:
        return
    found = [*state.questions(), *(d for d in state.decisions.values() if d.by == "llm")]
    found = [decision for decision in found if not only or decision.id in only]
    best = {question.id: target for question, target in suggestions(state)}
    # Code is approved alone.
    shown = [decision for decision in found if decision.holds_code][:1] or found[:_ASKED_AT_ONCE]
    turn.asked = [asked_about(turn, decision, _proposal(decision, best.get(decision.id))) for decision in shown]
    if shown:
        _show_asked(turn, f"I need your word on these ({len(shown)} of {len(found):,}):", turn.asked)
    else:
        turn.tell(["No questions are open."])


def _proposal(decision: RunDecision, best: str | None) -> str | None:
    # Two names of one term share their chance, so a value's plausible reading may score little.
    likely = [
        c.target for c in decision.candidates if c.score >= _WORTH_PROPOSING or (c.plausible and not decision.maps)
    ]
    # Columns compete for attributes, and a step changes every row, so likeness alone does not propose those.
    if likely and not decision.target and (decision.holds_code or not (decision.maps or decision.shapes)):
        return likely[0]
    return decision.target or (best if best in likely else None)


def finish(turn: Turn) -> None:
    """A "yes" covers only what the reply before it shows, so what still waits for one is shown again."""
    if any(dataset.erased for dataset in turn.datasets()):
        return
    if turn.waiting:
        _show_asked(turn, "Nothing is recorded yet. This is what I understood:", turn.waiting)
        turn.asked = [*(asked for asked in turn.asked if asked.proposal is None), *turn.waiting]
    elif turn.failed and turn.last_asked and not turn.asked:
        # A slip should not cost the person the list that they were choosing from.
        current = turn.state().decisions
        turn.asked = [asked for asked in turn.last_asked if asked.id in current and not asked.typed]
        if turn.asked:
            _show_asked(turn, "These still need your word:", turn.asked)


def _show_asked(turn: Turn, text: str, asked: Sequence[Asked]) -> None:
    decisions = {d.id: typed(d) for d in get_decisions(turn.work.connection, [one.id for one in asked])}
    rows = []
    for one in asked:
        decision = decisions[one.id]
        if decision.holds_code and decision.step:
            _show_function(turn, decision)
        others = " | ".join([c.target for c in one.candidates if c.target != one.proposal and not one.undo][:2])
        now = decision.reason if decision.status == "open" else describe_decision(decision)
        rows.append((one.subject, decision.rows, "(leave out)" if one.proposal == "" else one.proposal, others, now))
    turn.show(text, ("About", "Rows", "Proposal", "Other candidates", "As it stands"), rows, limit=len(rows))
    agree = 'Say "yes" to take what is proposed here, or "no". ' if any(a.proposal is not None for a in asked) else ""
    turn.say(f'{agree}To choose yourself, say "map X to Y", "leave out X" or "alternatives for X".')
    turn.for_model.append(f"I showed {len(asked)} questions, and await the curator's word.")


def _show_function(turn: Turn, decision: Decision) -> None:
    function = turn.work.perform(show_function, FunctionRequest(decision=decision.id))
    turn.say(f"This function makes the column {function.column}:\n\n{function.code}\n")
    rows = [(*sample.cells, sample.failure or sample.result, sample.rows) for sample in function.trial.samples]
    turn.show("Its effect:", (*function.columns, function.column, "Rows"), rows)
