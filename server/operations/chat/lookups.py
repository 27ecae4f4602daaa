"""Answering "why?", and other questions, from the record. The rows go to the person alone."""

from harmolog.primitives.wording import counted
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
    found = turn.work.perform(ask, AskRequest(question=question, project=turn.project, run=turn.focus.run))
    turn.show(f"From the query: {found.sql}" + ("" if found.rows else "\nIt gives no rows."), found.columns, found.rows)
    turn.for_model.append("I showed the answer to a query on the record.")
    turn.tell(found.notes)
