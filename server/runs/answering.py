"""Turning answers into decisions. One wrong answer refuses them all."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from harmolog.lineage.decisions.decision import TABLE_KINDS
from harmolog.server.agent.columns import profile_datasets
from harmolog.server.answers.columns import answer_categorical, answer_coalesce, answer_columns
from harmolog.server.answers.places import spelled_out
from harmolog.server.answers.tables import answer_table
from harmolog.server.answers.values import answer_identifier, answer_unit, answer_values
from harmolog.server.errors import Forbidden
from harmolog.server.runs.answers import UNANSWERED, Answer, blaming, kind_of
from harmolog.server.runs.consistency import make_consistent
from harmolog.server.runs.draft import Draft


def apply_answers(draft: Draft, answers: Sequence[Answer]) -> None:
    """Steps that shape tables keep their order. Otherwise each kind comes after those that it depends on."""
    if draft.work.caller.is_model:
        raise Forbidden("Only a person gives answers. A model suggests, decides or proposes in its own name.")
    by_kind: dict[str, list[Answer]] = defaultdict(list)
    for given in answers:
        if given.target.strip() != UNANSWERED:
            with blaming(given):
                answer = spelled_out(draft.state, given)
                by_kind["table" if kind_of(answer) in TABLE_KINDS else kind_of(answer)].append(answer)
    implied = []
    for answer in by_kind["table"]:
        with blaming(answer):
            implied += answer_table(draft, answer)
    profile_datasets(draft)
    # A transform with no target feeds only later steps, unless a column answer gives it an attribute.
    named = {answer.column.strip() for answer in by_kind["column"]}
    answer_columns(draft, [*(a for a in implied if a.target.strip() or a.column not in named), *by_kind["column"]])
    make_consistent(draft)
    _each(draft, by_kind["unit"], answer_unit)
    make_consistent(draft)
    answer_values(draft, by_kind["value"])
    _each(draft, by_kind["identifier"], answer_identifier)
    _each(draft, by_kind["coalesce"], answer_coalesce)
    _each(draft, by_kind["categorical"], answer_categorical)


def _each(draft: Draft, answers: Sequence[Answer], apply: Callable[[Draft, Answer], None]) -> None:
    for answer in answers:
        with blaming(answer):
            apply(draft, answer)
