"""A run's matches and questions, as parts of a reply."""

from collections.abc import Sequence

from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.lineage.decisions.sentences import subject_of
from harmolog.server.agent.suggestions import suggestions
from harmolog.server.operations.chat.desk import Desk
from harmolog.server.operations.chat.messages import Asked
from harmolog.server.operations.functions import FunctionRequest, show_function
from harmolog.server.runs.functions import function_of
from harmolog.server.runs.state import RunState
from harmolog.server.runs.view import correction_of

_ASKED_AT_ONCE = 12
_WORTH_PROPOSING = 0.5


def show_columns(desk: Desk, state: RunState) -> None:
    found = [decision for decision in state.find("column") if decision.status != "unmatched"]
    rows = [(d.column, d.target or "(open)", d.by, correction_of(d)) for d in found]
    left_out = len(state.find("column", status="unmatched"))
    text = f"These are the column matches. {left_out} more columns are left out." if left_out else "The column matches:"
    desk.show(text, ("Column", "Attribute", "By", "Corrected?"), rows)


def show_values(desk: Desk, state: RunState, columns: Sequence[str] = ()) -> None:
    found = [decision for decision in state.find("value") if not columns or decision.column in columns]
    found.sort(key=lambda decision: (decision.column or "", -decision.rows))
    rows = [(d.column, d.value, d.target or f"({d.status})", d.rows, d.by, correction_of(d)) for d in found]
    if rows:
        desk.show("The value mappings:", ("Column", "Value", "Target", "Rows", "By", "Corrected?"), rows)
    else:
        desk.say("There are no value mappings here. Numbers and text are copied or converted.", public=True)
    if waiting := [d.column or "" for d in state.find("column", status="open") if not columns or d.column in columns]:
        desk.say(f"These columns need an attribute before their values are matched: {', '.join(waiting)}.", public=True)


def ask(desk: Desk, state: RunState, only: Sequence[str] | None = None) -> None:
    """Shows the questions, and a model's decisions for a person to confirm. A "yes" answers just what this shows."""
    waiting = [*state.questions(), *(d for d in state.decisions.values() if d.by == "llm")]
    waiting = [decision for decision in waiting if only is None or decision.id in only]
    if functions := [decision for decision in waiting if function_of(decision)]:
        _ask_about_function(desk, functions[0], len(waiting) - 1)
    elif waiting:
        _ask_about(desk, state, waiting)
    else:
        desk.say("No questions are open.", public=True)


def _ask_about(desk: Desk, state: RunState, waiting: Sequence[Decision]) -> None:
    shown = sorted(waiting, key=lambda decision: decision.kind != "column")[:_ASKED_AT_ONCE]
    best = {question.id: target for question, target in suggestions(state)}
    desk.asked = [_asked(desk, decision, decision.candidates, _proposal(decision, best)) for decision in shown]
    rows = [(a.subject, d.rows, a.proposal, _others(a), d.reason) for a, d in zip(desk.asked, shown, strict=True)]
    more = f" ({len(shown)} of {len(waiting):,})" if len(waiting) > len(shown) else ""
    desk.show(f"I need your word on these{more}:", ("About", "Rows", "I propose", "Other candidates", "Why"), rows)
    agree = 'Say "yes" to take what I propose here. ' if any(asked.proposal for asked in desk.asked) else ""
    desk.say(f'{agree}To choose yourself, say "map X to Y", "leave out X" or "alternatives for X".')
    desk.for_model.append(f"I showed {len(shown)} questions, and await the curator's word.")


def _ask_about_function(desk: Desk, question: Decision, others: int) -> None:
    """Code is approved alone, and only with its text and its effect in view."""
    function = desk.work.perform(show_function, FunctionRequest(decision=question.id))
    approval = question.candidates[0].target if question.candidates else None
    desk.asked = [_asked(desk, question, question.candidates, approval)]
    desk.say(f"{question.reason} It makes the column {function.column}:\n\n{function.code}\n")
    rows = [(*sample.cells, sample.failure or sample.result, sample.rows) for sample in function.trial.samples]
    desk.show("Its effect:", (*function.columns, function.column, "Rows"), rows)
    more = f" Other questions ({others:,}) come after it." if others else ""
    desk.say(f'Say "yes" to approve it, or "reject it".{more}' if approval else f'Say "reject it".{more}')
    desk.for_model.append("I showed the function and its effect, and await the curator's word.")


def _proposal(decision: Decision, best: dict[str, str | None]) -> str | None:
    likely = [candidate.target for candidate in decision.candidates if candidate.score >= _WORTH_PROPOSING]
    return decision.target or (best[decision.id] if best.get(decision.id) in likely else None)


def _asked(desk: Desk, decision: Decision, candidates: Sequence[Candidate], proposal: str | None = None) -> Asked:
    subject = subject_of(decision) + (f" of {decision.dataset}" if len(desk.focus.datasets) > 1 else "")
    return Asked(id=decision.id, subject=subject, candidates=list(candidates), proposal=proposal)


def _others(asked: Asked) -> str:
    return " | ".join([c.target for c in asked.candidates if c.target != asked.proposal][:2])


def offer(desk: Desk, decision: Decision, candidates: Sequence[Candidate]) -> None:
    desk.asked = [_asked(desk, decision, candidates)]
    now = f" It is now {decision.target}." if decision.target else ""
    rows = [(n, c.target, f"{c.score:.2f}", c.reason) for n, c in enumerate(candidates, 1)]
    desk.show(f"The candidates for {subject_of(decision)}.{now}", ("#", "Candidate", "Score", "Why"), rows)
    desk.say('Pick one by its number or its name, such as "use the second one".')
    desk.for_model.append(f"I listed the candidates for {decision.id}, on column {decision.column}.")
