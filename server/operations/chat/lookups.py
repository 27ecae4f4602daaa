"""Answering "why?", and other questions, from the record. The rows go to the person alone."""

from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted
from harmolog.server.ask.answer import Declined, Offer
from harmolog.server.operations.asking import AskRequest, ask
from harmolog.server.operations.chat.answers import decisions_named
from harmolog.server.operations.chat.commands import unquoted
from harmolog.server.operations.chat.turn import Turn
from harmolog.server.operations.explain import ExplainRequest, explain
from harmolog.server.operations.runs import ResumeRequest, resume
from harmolog.server.sources.spelling import meant


def why(turn: Turn, subject: str, row: str = "") -> None:
    view = turn.work.perform(resume, ResumeRequest(run=turn.state().run.id))
    column, value, about = unquoted(subject), None, f"Row {row} of {subject}"
    if not row and not meant(column, view.output.columns if view.output else ()):
        decision = decisions_named(turn, subject)[0]
        column, value = decision.column or decision.attribute or "", None if decision.step else decision.value
        about = f"{value!r} in {column}"
    found = turn.work.perform(
        explain, ExplainRequest(run=view.run, column=column, value=value, row=int(row) if row else None)
    )
    fate = f"is {found.result!r} in {found.attribute}" if found.status == "filled" else f"is {found.status}"
    if value is None and not row:
        about, fate = f"Column {found.column}", f"feeds {found.attribute}" if found.attribute else fate
    steps = [(f"{step.time:%Y-%m-%d %H:%M}", step.type, step.agent, step.summary) for step in found.steps]
    turn.show(f"{about} {fate} ({counted(found.cells, 'cell')}). The steps:", ("When", "Step", "Who", "What"), steps)
    turn.for_model.append(f"I showed the lineage of column {found.column}.")
    turn.tell(found.notes)


def query(turn: Turn, question: str) -> None:
    # Either the rows or a refusal may quote any dataset that the question reaches.
    turn.work.about.update(() if turn.focus.run else (dataset.id for dataset in turn.stored()))
    try:
        found = turn.work.perform(ask, AskRequest(question=question, project=turn.project, run=turn.focus.run))
    except Declined as declined:
        raise InputError("\n".join([declined.refusal.detail, *map(_nearest, declined.refusal.offers)])) from declined
    lines = [found.reading and f"Read as: {found.reading}", f"From the query: {found.sql}"]
    turn.show("\n".join(filter(None, [*lines, "" if found.rows else "It gives no rows."])), found.columns, found.rows)
    turn.for_model.append("I showed the answer to a query on the record.")
    turn.tell(found.notes)


def _nearest(offer: Offer) -> str:
    """Chat cannot pick an offer, so it says how to ask for it. The catalogue is imported late, to start quickly."""
    from harmolog.server.ask.catalogue.entries import catalogue

    unused = f" Not used: {', '.join(offer.left_over)}." if offer.left_over else ""
    return f'Near it: {offer.reading}{unused} Ask as in "{catalogue()[offer.name].example}".'
