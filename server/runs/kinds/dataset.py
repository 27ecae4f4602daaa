"""Whether a file is the next delivery of the dataset whose name it has. It is asked only where that is in doubt."""

from collections.abc import Callable, Sequence
from typing import Literal

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.steps.step import RowStep
from harmolog.primitives.errors import InputError
from harmolog.server.runs.answers import Answer, datasets_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import CARRIED, NEW, SAME, LastDelivery, comparison, identity, last_delivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.state import RunState

_CHOICES = (
    Candidate(target=NEW, score=0.6, reason="Another dataset: decide its codes, units and steps anew."),
    Candidate(target=SAME, score=0.4, reason="The next delivery: carry everything over."),
)


class DatasetDecision(RunDecision):
    kind: Literal["dataset"]

    label = "Dataset"
    asks = "Is {dataset} the same dataset as before?"
    reported = "Compared with the last file of its name, the dataset is: {target}"
    shapes = True

    def subject(self) -> str:
        return f"whether {self.dataset} is the same dataset as before"

    def choice(self) -> str:
        return f"{self.dataset} is {'the same dataset as before' if self.target == SAME else 'a new dataset'}"

    def bears_on(self, attributes: Sequence[str], column: str | None, feeds: Callable[[str, str], bool]) -> bool:
        return bool(attributes)

    def carries_over(self, past: object) -> bool:
        return False

    def withholds(self, state: RunState) -> list[str]:
        """A filter may be waiting, or may have been erased."""
        runs = LastDelivery(state, self.dataset).runs
        steps = (d for run in runs for d in run.find(RunDecision, dataset=self.dataset) if d.status != "unmatched")
        return [self.dataset] if any(d.is_step and (d.erased or d.changes_rows) for d in steps) else []

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state = draft.state
        if answer.word not in (SAME, NEW):
            raise InputError(f"A dataset is the `{SAME}` as the last of its name, or `{NEW}`, not {answer.target!r}.")
        named = datasets_meant(state, answer)
        asked = [name for name in named if state.find(cls, dataset=name)]
        for dataset in asked or [name for name in named if comparison(state, name)]:
            if answer.word == SAME and LastDelivery(state, dataset).is_erased:
                raise InputError(
                    f"The last delivery of {dataset} was erased. Give its steps again, and answer `{NEW}`."
                )
            before = identity(state, dataset)
            give(draft, next(iter(state.find(cls, dataset=dataset)), _question(draft, dataset)), answer.word, answer)
            if before != answer.word:
                for d in state.find(RunDecision, dataset=dataset):
                    if d.by != "user" and (not d.shapes or d.context.changed or d.context.source == CARRIED):
                        draft.set_aside(d)
                carry_over(draft, [dataset])
        return []


def _question(draft: Draft, dataset: str) -> DatasetDecision:
    """Its position keeps the earlier ones free for the steps that wait, and has the table profiled anew."""
    position = max(run.next_position() for run in [draft.state, *LastDelivery(draft.state, dataset).runs])
    question = draft.question(DatasetDecision, dataset, column="", rows=draft.state.datasets[dataset].rows)
    return question.with_context(position=position, changed=True)


def ask_whether_same(draft: Draft, dataset: str, reason: str) -> None:
    erased = LastDelivery(draft.state, dataset).is_erased
    question = _question(draft, dataset).reopened(reason, candidates=_CHOICES[:1] if erased else _CHOICES)
    draft.put(question, RULE_PLANNER, evidence=[] if erased else [comparison(draft.state, dataset)["result"]])


def carry_over(draft: Draft, datasets: Sequence[str]) -> None:
    """What nobody would be asked again, such as the steps. Memory brings the rest as it is asked."""
    state = draft.state
    lasts = [last for name in datasets if identity(state, name) and (last := last_delivery(state, name))]
    pasts = [(past, last) for last in lasts for past in last.every_decision()]
    offered: list[RowStep] = []
    for past, last in sorted(pasts, key=lambda each: each[0].context.position or 0):
        past.carry_into(draft, last, offered)
