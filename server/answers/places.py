"""Which datasets, columns and mappings of a run an answer is about."""

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.decisions.sentences import outcome_of
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.errors import Superseded
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.spelling import meant, same_text
from harmolog.server.runs.state import RunState


def spelled_out(state: RunState, answer: Answer) -> Answer:
    """An answer that names a question of this run by its id, with that question's place filled in."""
    id = answer.question.strip()
    found = [state.decisions[id]] if id in state.decisions else get_decisions(state.connection, [id] if id else [])
    if not found or found[0].run != state.run.id:
        if id and not answer.kind:
            raise UnknownName("question", id, state.decisions, place=f"run {state.run.id}")
        return answer
    question = found[0]
    if id not in state.decisions and question.kind != "transform":
        _require_not_overtaken(state, question, answer)
    place = {name: getattr(question, name) or "" for name in ("kind", "dataset", "column", "value", "attribute")}
    return answer.model_copy(update=place)


def _require_not_overtaken(state: RunState, question: Decision, answer: Answer) -> None:
    same = state.find(question.kind, dataset=question.dataset, column=question.column, value=question.value)
    theirs = [d for d in same if d.by == "user" and (d.kind == "column" or d.attribute == question.attribute)]
    if theirs and not any(same_text(decision.target or "", answer.target) for decision in theirs):
        raise Superseded(
            f"{theirs[0].author} answered meanwhile: {outcome_of(theirs[0])}. "
            f"To change that, answer {theirs[0].id} instead."
        )


def datasets_meant(state: RunState, answer: Answer) -> list[str]:
    if not answer.dataset.strip():
        return list(state.datasets)
    if found := meant(answer.dataset, state.datasets):
        return found
    raise UnknownName("dataset", answer.dataset, state.datasets, place="this run")


def columns_meant(draft: Draft, answer: Answer) -> list[tuple[str, str]]:
    """As (dataset, column). None, with a note, for a column that the run was not asked to look at."""
    state, datasets = draft.state, datasets_meant(draft.state, answer)
    found = []
    for dataset in datasets:
        columns = meant(answer.column, state.columns(dataset))
        if len(columns) > 1:
            raise InputError(f"{answer.column!r} could be any of {', '.join(map(repr, columns))}. Spell it exactly.")
        found += [(dataset, column) for column in columns]
    if found:
        return found
    if state.run.columns and any(meant(answer.column, state.datasets[name].columns) for name in datasets):
        note = f"The answers on {answer.column} were not used: the run is limited to other columns."
        draft.notes += [note] if note not in draft.notes else []
        return []
    known = [column for dataset in datasets for column in state.columns(dataset)]
    raise UnknownName("column", answer.column, known, place=" or ".join(datasets))


def mappings_meant(draft: Draft, answer: Answer) -> list[Decision]:
    """The column decisions under which a unit, value or identifier answer falls."""
    state, columns = draft.state, columns_meant(draft, answer)
    mappings = [m for d, c in columns for m in state.find("column", dataset=d, column=c, status="accepted")]
    if columns and not mappings:
        raise InputError(
            f"Column {answer.column} has no attribute, so its {answer.kind.strip().lower()} cannot be answered. "
            f"Give it one first, with a row such as: column,{answer.column},,ATTRIBUTE"
        )
    if not answer.attribute.strip() or not mappings:
        return mappings
    attribute = state.standard.attribute(answer.attribute.strip()).name
    if chosen := [mapping for mapping in mappings if mapping.attribute == attribute]:
        return chosen
    fed = ", ".join(dict.fromkeys(mapping.attribute or "" for mapping in mappings))
    raise InputError(f"Column {answer.column} feeds {fed}, not {attribute}.")
