"""Asking a run's questions on the terminal."""

import re
import sys

from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli.session import Session
from harmolog.server.fronts.cli.terminal import print_table, say
from harmolog.server.operations.candidates import TargetsRequest, search_targets
from harmolog.server.operations.functions import FunctionRequest, FunctionView, show_function
from harmolog.server.operations.queue import QueueRequest, show_queue
from harmolog.server.operations.runs import AnswerRequest, ResumeRequest, answer, resume
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.view import RunView

_SHOWN, _LISTED = 5, 100
_LIST_KEYS = "`yes` confirms all, `yes but 2 5` all but those; Enter confirms none. > "
_KEYS = "A number picks; or type a target (=3 for the text 3); /words searches; - leaves out; Enter skips; q stops."
_FUNCTION_KEYS = "A number picks; an attribute's name approves it for that; - rejects; Enter skips; q stops."


class _Stop(Exception):
    pass


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def interview(session: Session, view: RunView) -> RunView:
    """Each answer is recorded at once, so stopping loses nothing. An answer may settle or raise other questions."""
    skipped: set[str] = set()
    try:
        while (waiting := _waiting(view, skipped)) or (waiting := _waiting(view := _resume(session, view), skipped)):
            _introduce(waiting[0], len(waiting))
            if waiting[0].holds_code:
                _show_function(session.perform(show_function, FunctionRequest(decision=waiting[0].id)))
            _offer(waiting[0], likely=sum(c.plausible for question in waiting for c in question.candidates[:1]))
            if answered := _ask(session, waiting[0]):
                view = answered
            else:
                skipped.add(waiting[0].id)
    except _Stop:
        view = _resume(session, view)
    say()
    return view


def _waiting(view: RunView, skipped: set[str]) -> list[RunDecision]:
    return [decision for decision in view.decisions if decision.status == "open" and decision.id not in skipped]


def _resume(session: Session, view: RunView) -> RunView:
    """Writes the output, whose checks may have questions of their own."""
    return session.perform(resume, ResumeRequest(run=view.run))


def _introduce(question: RunDecision, waiting: int) -> None:
    goal = f" to {question.attribute}" if question.attribute and isinstance(question, ValueDecision) else ""
    subject = question.subject()
    say(f"\n{subject[0].upper()}{subject[1:]}{goal}: {counted(question.rows, 'row')} ({waiting} to go)", "bold")
    say(question.reason)


def _show_function(function: FunctionView) -> None:
    goal = f", for {function.attribute}" if function.attribute else ""
    say(f"\nFrom {', '.join(function.columns)}{goal}:\n")
    for line in re.split(r"\r\n|\r|\n", function.code or function.expression):
        say(f"    {line.expandtabs(4)}")
    say()
    if samples := function.trial.samples:
        print_table(
            (*function.columns, function.column, "Rows"),
            ((*s.cells, s.failure or s.result or "(empty)", f"{s.rows:,}") for s in samples),
        )
        say()


def _offer(question: RunDecision, likely: int) -> None:
    if shown := question.candidates[:_SHOWN]:
        print_table(
            ("", "Candidate", "Score", "Why"),
            ((n, c.target, f"{c.score:.2f}", c.reason) for n, c in enumerate(shown, 1)),
        )
    say(_FUNCTION_KEYS if question.holds_code else _KEYS, "dim")
    if likely > 1:
        say(f"* lists {likely:,} likely matches, to confirm together.", "dim")


def _ask(session: Session, question: RunDecision) -> RunView | None:
    choices = [candidate.target for candidate in question.candidates[:_SHOWN]]
    while typed := _read():
        try:
            if typed.startswith("/"):
                choices = _search(session, question, typed[1:])
                continue
            if typed == "*":
                return _confirm_likely(session, question.run or "")
            target = _target(typed, choices)
            reason = _read("Why? ") if question.needs_reason(target) else ""
            given = Answer(question=question.id, target=target, reason=reason)
            return session.perform(answer, AnswerRequest(run=question.run or "", answers=[given], write_output=False))
        except InputError as error:
            say(str(error), "red")
    return None


def _confirm_likely(session: Session, run: str) -> RunView:
    likely = session.perform(show_queue, QueueRequest(run=run, likely=True, limit=_LISTED)).questions
    if not likely:
        raise InputError("No open question has a likely match.")
    rows = ((n, d.column, d.value, d.candidates[0].target, f"{d.rows:,}") for n, d in enumerate(likely, 1))
    print_table(("", "Column", "Value", "Becomes", "Rows"), rows)
    while (excepted := _excepted(typed := _read(_LIST_KEYS), len(likely))) is None and typed:
        say(f"Type yes, or yes but and numbers from 1 to {len(likely)}.", "red")
    confirmed = [d for n, d in enumerate(likely, 1) if excepted is not None and n not in excepted]
    if answers := [Answer(question=d.id, target=d.candidates[0].target) for d in confirmed]:
        return session.perform(answer, AnswerRequest(run=run, answers=answers, write_output=False))
    return session.perform(resume, ResumeRequest(run=run, write_output=False))


def _excepted(typed: str, count: int) -> set[int] | None:
    """None unless it is a clear yes."""
    numbers = set(map(int, re.findall(r"\d+", typed)))
    is_clear = re.fullmatch(r"yes(,? but([ ,]+\d+)+)?", typed.lower()) and numbers <= set(range(1, count + 1))
    return numbers if is_clear else None


def _read(prompt: str = "> ") -> str:
    try:
        typed = input(prompt).strip()
    except (EOFError, KeyboardInterrupt):
        raise _Stop from None
    if typed.lower() == "q":
        raise _Stop
    return typed


def _target(typed: str, choices: list[str]) -> str:
    if not typed.isdecimal():
        return "" if typed == "-" else typed.removeprefix("=")
    if not 1 <= int(typed) <= len(choices):
        raise InputError(f"There is no choice {typed}. For the target {typed} itself, type ={typed}")
    return choices[int(typed) - 1]


def _search(session: Session, question: RunDecision, words: str) -> list[str]:
    found = session.perform(search_targets, TargetsRequest(decision=question.id, search=words, limit=15)).targets
    if found:
        print_table(("", "Found"), enumerate(found, 1))
    else:
        say("Nothing found.")
    return found
