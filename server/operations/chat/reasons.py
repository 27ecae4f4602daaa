"""Answering "why?", and other questions, from the record."""

import re
from collections.abc import Collection

from pydantic import ValidationError

from harmolog.lineage.decisions.sentences import subject_of
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.operations.asking import AskRequest, ask
from harmolog.server.operations.chat import showing
from harmolog.server.operations.chat.desk import Desk
from harmolog.server.operations.chat.intents import Why
from harmolog.server.operations.chat.words import QUOTES, marked, mentioned, value_asked_about
from harmolog.server.operations.explain import ExplainRequest, Explanation, explain
from harmolog.server.operations.runs import ResumeRequest, resume
from harmolog.server.runs.state import RunState


def sources_of_values(state: RunState) -> dict[str, list[str]]:
    """By a value, the columns that hold it: those that are matched, and categories that are yet to be."""
    found: dict[str, list[str]] = {}
    for decision in state.find("value"):
        found.setdefault(decision.value or "", []).append(decision.column or "")
    for question in state.find("column", status="open"):
        profile = state.profile(question.dataset or "", question.column or "")
        for value in profile.counts if profile.kind == "category" else ():
            found.setdefault(value, []).append(profile.name)
    return found


def why(desk: Desk, intent: Why) -> None:
    state = desk.state()
    request = _request(state, intent.words)
    if waiting := state.find("column", column=request.column, status="open"):
        desk.say(f"That has not happened yet: {subject_of(waiting[0])} is still a question.", public=True)
        showing.ask(desk, state, [question.id for question in waiting])
        return
    desk.work.perform(resume, ResumeRequest(run=state.run.id))
    found = desk.work.perform(explain, request)
    rows = [(f"{step.time:%Y-%m-%d %H:%M}", step.type, step.agent, step.summary) for step in found.steps]
    desk.show(_headline(found, request), ("When", "Step", "Who", "What"), rows)
    desk.for_model.append(f"I showed the lineage of column {found.column}.")
    for note in found.notes:
        desk.say(note)


def ask_the_record(desk: Desk) -> bool:
    """Whether the rules of `ask` knew the question. Its rows go to the person alone."""
    from harmolog.server.ask.rules import Declined, translate
    from harmolog.server.ask.scope import Scope

    try:
        request = AskRequest(question=desk.words, project=desk.project, run=desk.focus.run)
        translate(Scope(desk.work, request.project, request.run, request.question), request.question)
    except (Declined, ValidationError):
        return False
    desk.work.about.update(() if desk.focus.run else (dataset.id for dataset in desk.stored()))
    found = desk.work.perform(ask, request)
    desk.show(f"From the query: {found.sql}" + ("" if found.rows else "\nIt gives no rows."), found.columns, found.rows)
    desk.for_model.append("I showed the answer to a query on the record.")
    for note in found.notes:
        desk.say(note)
    return True


def _request(state: RunState, words: str) -> ExplainRequest:
    sources = sources_of_values(state)
    written = {d.target: [d.attribute or ""] for d in state.find("value", status="accepted") if d.target}
    columns = [*(column for _, column in state.all_columns()), *(m.attribute or "" for m in state.mappings())]
    row = re.search(r"\brow (?:number |#)?([0-9]{1,9})\b", words, re.I)
    names = mentioned(words.replace(row.group(), "") if row else words, [*columns, *sources, *written])
    named = [name for name in names if name in columns]
    value = next((name for name in names if name in sources and name not in columns), None)
    value = value or next((name for name in names if name not in columns), None)
    if not row and (unknown := _unknown_value(words, [*columns, *sources, *written], sources)):
        if not named or state.find("value", column=named[0]):
            raise UnknownName("value", unknown, sources, place="this run")
        value = unknown
    holders = sources.get(value or "") or written.get(value or "") or []
    if not named and len(set(holders)) != 1:
        which = f" It could be {' or '.join(dict.fromkeys(holders))}." if holders else ""
        raise InputError(f"In which column?{which}")
    if row:
        return ExplainRequest(run=state.run.id, column=[*named, *holders][0], row=int(row[1]))
    return ExplainRequest(run=state.run.id, column=[*named, *holders][0], value=value)


def _unknown_value(words: str, names: list[str], sources: Collection[str]) -> str | None:
    """What the words ask about, if the run has no such thing. The rest of them would be another question."""
    subject = value_asked_about(words)
    if subject is None:
        rest, found = marked(words, names)
        numbered = re.search(r"(?:\w+ ){0,2}\b\d+\b", rest)
        return numbered[0] if numbered and not any(name in sources for name in found) else None
    subject = re.sub(r"^(?:the )?(?:value |column )?| (?:column|values?)$", "", subject, flags=re.I)
    placed = re.fullmatch(r"(.+) (?:in|of|under) (?:the )?(?:column )?(.+)", subject, re.I)
    if not re.sub(r"\b(?:in|of|under|the|column|value|and)\b|\W", "", marked(subject, names)[0], flags=re.I):
        return None
    return (placed[1] if placed and mentioned(placed[2], names) else subject).strip(QUOTES)


def _headline(found: Explanation, request: ExplainRequest) -> str:
    if request.value is None and request.row is None:
        fate = f"feeds {found.attribute}" if found.attribute else "is left out"
        return f"Column {found.column} {fate}. These are the steps:"
    subject = f"Row {request.row} of {found.column}" if request.row else f"{request.value!r} in {found.column}"
    fate = f"is {found.result!r} in {found.attribute}" if found.status == "filled" else f"is {found.status}"
    if (request.value, found.column) == (found.result, found.attribute):
        fate = "is in the output"
    return f"{subject} {fate} ({found.cells:,} cell{'s' * (found.cells != 1)}). These are the steps:"
