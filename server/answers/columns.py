"""Answers on columns: their attributes, their order where several fill one, and whether they are categorical."""

from collections import defaultdict
from collections.abc import Sequence

from harmolog.primitives.errors import InputError
from harmolog.server.agent.columns import decide_columns
from harmolog.server.agent.values import require_matchable
from harmolog.server.answers.places import columns_meant, datasets_meant
from harmolog.server.runs.answers import Answer, answered, blaming, give
from harmolog.server.runs.consistency import chosen_rivals, rival_name, rivals
from harmolog.server.runs.draft import Draft

Targets = dict[str | None, Answer]


def answer_columns(draft: Draft, answers: Sequence[Answer]) -> None:
    """The answers on one column, together, replace all that was decided about it."""
    given: dict[tuple[str, str], Targets] = defaultdict(dict)
    for answer in answers:
        with blaming(answer):
            for place in columns_meant(draft, answer):
                _collect(draft, place, answer, given[place])
    for dataset in draft.state.datasets:
        settled = {column: list(filter(None, targets)) for (d, column), targets in given.items() if d == dataset}
        decide_columns(draft, dataset, settled)
    for (dataset, column), targets in given.items():
        _replace(draft, dataset, column, targets)


def _collect(draft: Draft, place: tuple[str, str], answer: Answer, targets: Targets) -> None:
    attribute = draft.state.standard.attribute(answer.target.strip()) if answer.target.strip() else None
    if attribute:
        require_matchable(draft.state.profile(*place), attribute)
    targets.setdefault(attribute.name if attribute else None, answer)
    if None in targets and len(targets) > 1:
        raise InputError(f"Column {place[1]} is both left out and given an attribute. Remove one of the two answers.")


def _replace(draft: Draft, dataset: str, column: str, targets: Targets) -> None:
    olds = draft.state.find("column", dataset=dataset, column=column)
    if all(old.by == "user" for old in olds) and {old.target for old in olds} == set(targets):
        return
    draft.corrected += [old for old in olds if old.by == "user"]
    decisions = [answered(olds[0], target, answer) for target, answer in targets.items()]
    draft.put_all(decisions, draft.work.caller.person, replaces=olds)


def answer_coalesce(draft: Draft, answer: Answer) -> None:
    state = draft.state
    attribute = state.standard.attribute((answer.attribute or answer.column).strip()).name
    stacks = {state.stack(dataset) for dataset in datasets_meant(state, answer)}
    questions = [d for d in state.find("coalesce", attribute=attribute) if d.dataset in stacks]
    if not questions:
        raise InputError(f"No two columns fill {attribute}. Give each of them that attribute, then list them here.")
    for question in questions:
        mappings = rivals(state)[question.dataset or "", attribute]
        chosen = chosen_rivals(answer.target, mappings)
        if not chosen:
            raise InputError(f"The target must list, with | between, some of: {question.value}. Got {answer.target!r}.")
        give(draft, question, " | ".join(rival_name(mapping, mappings) for mapping in chosen), answer)


def answer_categorical(draft: Draft, answer: Answer) -> None:
    target = answer.target.strip().lower()
    if target not in ("yes", "no"):
        raise InputError(f"Whether a column is categorical takes `yes` or `no`, not {answer.target!r}.")
    for dataset, column in columns_meant(draft, answer):
        old = next(iter(draft.state.find("categorical", dataset=dataset, column=column)), None)
        give(draft, old or draft.question("categorical", dataset, column=column), target, answer, is_new=old is None)
