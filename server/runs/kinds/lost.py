"""An attribute whose column is gone from the next delivery: which new column takes its place, if any."""

from collections.abc import Sequence
from typing import Literal

from harmolog.lineage.decisions.decision import Candidate
from harmolog.lineage.memory.sameness import fold_header
from harmolog.server.runs.answers import Answer, columns_meant, datasets_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import LastDelivery, identity, last_delivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.column import ColumnDecision, undecided_columns
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text

DROP = "drop"
_OTHERS = 4


class LostDecision(RunDecision):
    """`column` is the one that is gone, and `target` the new one."""

    kind: Literal["lost"]

    label = "Lost column"
    asks = "{column} is gone. Which column fills {attribute} now?"
    reported = "In the place of {column}, which is gone: {target}"

    def subject(self) -> str:
        return f"the lost column {self.column}, which filled {self.attribute}"

    def choice(self) -> str:
        return f"{self.subject()}, is {'done without' if self.target == DROP else f'now {self.target}'}"

    def carries_over(self, past: object) -> bool:
        return False

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        state = draft.state
        for dataset in state.datasets:
            last = last_delivery(state, dataset) if identity(state, dataset) else None
            if last is None or undecided_columns(state, dataset):
                continue
            lost = {mapping.place: mapping for mapping in lost_mappings(last) if not _is_replaced(state, last, mapping)}
            for decision in state.find(cls, dataset=dataset):
                if not lost.pop(decision.place, None) and decision.status == "open":
                    draft.set_aside(decision)
            for mapping in lost.values():
                draft.put(_question(draft, last, mapping), RULE_PLANNER, grounds=[mapping.id])

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state = draft.state
        asked = [d for name in datasets_meant(state, answer) for d in state.find(cls, dataset=name)]
        asked = [
            d for d in asked if same_text(d.column, answer.column) and answer.attribute.strip() in ("", d.attribute)
        ]
        if not asked:
            draft.notes.append(f"The answer on the lost column {answer.column} was not needed.")
        for old in asked:
            if answer.word in (DROP, ""):
                give(draft, old, DROP, answer)
                continue
            mapping = answer.model_copy(update={"dataset": old.dataset, "column": answer.target})
            for _, column in columns_meant(draft, mapping):
                give(draft, old, column, answer)
                said = [m.target for m in state.find(ColumnDecision, dataset=old.dataset, column=column, by="user")]
                fed = filter(None, [*said, old.attribute])
                ColumnDecision.answer_all(draft, [mapping.model_copy(update={"target": each}) for each in fed])
        return []


def lost_mappings(last: LastDelivery) -> list[RunDecision]:
    """Those whose source column is gone, less those that a person has already given up."""
    state, gone = last.state, last.changes.columns_gone if last.changes else []
    present = set(map(fold_header, state.datasets[last.dataset].columns))
    settled = {d.place for d in last.every_decision() if isinstance(d, LostDecision)}
    mappings = [d for d in last.every_decision() if d.maps and d.target and d.place not in settled]
    return [m for m in mappings if m.column in gone and fold_header(m.column) not in present and not state.run.columns]


def _is_replaced(state: RunState, last: LastDelivery, lost: RunDecision) -> bool:
    """By a column that did not fill the attribute before, and that is more than a guess."""
    earlier = {fold_header(d.column) for d in last.every_decision() if d.maps and d.target == lost.target}
    fillers = [m for m in state.mappings() if m.target == lost.target and m.dataset == lost.dataset]
    return any(fold_header(m.column) not in earlier and not m.unreviewed and m.by != "llm" for m in fillers)


def _question(draft: Draft, last: LastDelivery, lost: RunDecision) -> LostDecision:
    renamed, new = (last.changes.renamed, last.changes.columns_new) if last.changes else ({}, [])
    probable = [renamed[lost.column]] if lost.column in renamed else []
    candidates = (
        *(Candidate(target=name, score=0.9, reason="Its name or its cells are alike.") for name in probable),
        Candidate(target=DROP, score=0.3, reason=f"Do without what it gave to {lost.attribute}."),
        *[Candidate(target=name, score=0.1, reason="It is new.") for name in new if name not in probable][:_OTHERS],
    )
    reason = f"Column {lost.column!r} filled {lost.attribute} in the last delivery, and is gone."
    reason += "".join(f" It is probably {name!r} now." for name in probable)
    place = {"column": lost.column, "attribute": lost.attribute, "rows": draft.state.datasets[lost.dataset].rows}
    question = draft.question(LostDecision, lost.dataset, candidates=candidates, reason=reason, **place)
    return question.with_context(changed=True)
