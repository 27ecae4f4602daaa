"""Which cell a merged row gets where its rows disagree. It is asked once for each attribute, and holds for all rows."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import numpy as np

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.builder import Ruling, SpecPart
from harmolog.primitives.engine.local.checking import Finding
from harmolog.primitives.engine.local.output import Output
from harmolog.primitives.engine.names import ColumnName, Names
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.engine.steps.check import origin_of
from harmolog.primitives.engine.steps.choose import Choice, Choose
from harmolog.primitives.engine.steps.merge import Merge
from harmolog.primitives.engine.trace import Tracer
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.runs.answers import Answer, datasets_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import LastDelivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.state import RunState

_TARGET = re.compile(r"\s*(\w+)(?:\s+by\s+(.*\S))?\s*", re.IGNORECASE | re.DOTALL)
_ORDERED = ("first", "last", "list")
_EXAMPLES, _CELLS_SHOWN, _LONGEST_SHOWN = 3, 4, 60
_REASONS = {
    "empty": "Leave the cells that disagree empty.",
    "first": "The first value in the file. For another order, answer `first by COLUMN`.",
    "last": "The last value in the file. For another order, answer `last by COLUMN`.",
    "least": "The least value.",
    "greatest": "The greatest value.",
    "any": "Yes, if any row says so.",
    "list": "All the values, with | between.",
}


class MergeDecision(RunDecision):
    """`column` is the attribute. A rule that leaves rows unsettled, as a tie does, has a question beside it."""

    kind: Literal["merge"]

    label = "Rows that disagree"
    asks = "Which {attribute} holds, where merged rows disagree?"
    reported = "Where merged rows disagree on {column}: {target}"
    about_rows = True

    def subject(self) -> str:
        return f"the merged rows that disagree on {self.column}"

    def spec_part(self, state: RunState) -> SpecPart | None:
        if not self.target:
            return Ruling(Merge(dataset=self.dataset, attribute="").doubt(self.column).name, None)
        mapped = any(mapping.attribute == self.column for mapping in state.mappings())
        return _step(state, self.dataset, self.column, self.target) if mapped else None

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        """A rule whose column is gone is asked for again."""
        for decision in draft.state.find(cls, status="accepted"):
            try:
                decision.spec_part(draft.state)
            except InputError:
                draft.set_aside(decision)

    @property
    def is_repeated(self) -> bool:
        return self.status == "accepted"

    def carry_into(self, draft: Draft, last: LastDelivery, offered: object) -> None:
        if self.id in last.precedents and not draft.state.find(type(self), dataset=self.dataset, column=self.column):
            last.repeat(
                draft, self, draft.question(type(self), self.dataset, column=self.column, attribute=self.column)
            )

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state = draft.state
        attribute = state.standard.attribute((answer.attribute or answer.column).strip()).name
        # Before the first output, a merge of the last delivery may be yet to come.
        fills = {state.stack(mapping.dataset) for mapping in state.mappings() if mapping.attribute == attribute}
        merged = fills & {state.stack(step.dataset) for step in _merges(state)} if state.has_output() else fills
        stacks = [name for name in dict.fromkeys(map(state.stack, datasets_meant(state, answer))) if name in merged]
        if not stacks:
            raise InputError(
                f"No merged rows have {attribute}. Give it a column, and a row such as: identifier,ID,,merge"
            )
        for stack in stacks:
            step = _step(state, stack, attribute, answer.target)
            olds = sorted(state.find(cls, dataset=stack, column=attribute), key=lambda d: d.status == "open")
            for question in olds[1:]:
                draft.set_aside(question)
            old = olds[0] if olds else draft.question(cls, stack, column=attribute, attribute=attribute)
            give(draft, old, f"{step.rule} by {step.order.column}" if step.order else step.rule, answer)
        return []


def _merges(state: RunState) -> list[Merge]:
    parts = (decision.spec_part(state) for decision in state.find(RunDecision, kind="identifier"))
    return [part for part in parts if isinstance(part, Merge)]


def _step(state: RunState, stack: str, attribute: str, target: str) -> Choose:
    said, takes = _TARGET.fullmatch(target), state.standard.attribute(attribute)
    rules = [rule for rule in get_args(Choice) if rule != "list" or takes.many or takes.takes_any_text]
    if not said or said[1].lower() not in rules or (said[2] and said[1].lower() not in _ORDERED):
        raise InputError(
            f"Rows that disagree on {attribute} take {', '.join(rules)}, or `last by COLUMN`; not {target!r}."
        )
    order = None
    if said[2]:
        columns = {
            name: state.prepared().tables[name].column_names for name in state.datasets if state.stack(name) == stack
        }
        found = Names(columns, stack).find_column(None, said[2])
        order = ColumnName(dataset=found.dataset or stack, column=found.column)
    return Choose(dataset=stack, attribute=attribute, rule=said[1].lower(), order=order)


def ask_about_merges(draft: Draft, spec: Spec, output: Output, evidence: str) -> set[str]:
    """Leaves one question for each attribute in which a stack's rows disagree. Returns the names of those checks."""
    state, names = draft.state, set()
    asked = {(question.dataset, question.column): question for question in state.find(MergeDecision, status="open")}
    for index, finding in zip(spec.checks, output.checks, strict=True):
        merges = [merge for merge in _merges(state) if merge.doubt(finding.attributes[0]).name == finding.name]
        names |= {finding.name} if merges else set()
        for merge in {state.stack(m.dataset): m for m in merges}.values() if finding.unanswered else ():
            if question := _question(draft, spec, output, merge, index, finding):
                old = asked.pop((question.dataset, question.column), None)
                if not old or (old.rows, old.reason) != (question.rows, question.reason):
                    draft.put(question, RULE_PLANNER, evidence=[evidence], replaces=[old] if old else [])
    for question in asked.values():
        draft.set_aside(question)
    return names


def _question(
    draft: Draft, spec: Spec, output: Output, merge: Merge, index: int, finding: Finding
) -> MergeDecision | None:
    state, [name], stack = draft.state, finding.attributes, draft.state.stack(merge.dataset)
    joined = [output.origins[each] for each in state.datasets if state.stack(each) == stack]
    own = np.any([rows.combine_chunks().value_lengths().to_numpy() > 0 for rows in joined], axis=0)
    rows = np.flatnonzero(own & output.origins[origin_of(index)].is_valid().to_numpy())
    if not len(rows):
        return None
    tracer = Tracer(spec, lambda dataset, row: state.table(dataset).cells.slice(row, 1).to_pylist()[0])
    origins = output.origins.take(rows[:_EXAMPLES]).to_pylist()
    examples = "; ".join(_example(tracer, origin, merge.attribute, name) for origin in origins)
    ruled = [d.target for d in state.find(MergeDecision, dataset=stack, column=name, status="accepted")]
    still = f" `{ruled[0]}` does not settle them: they tie, or cannot be put in order." if ruled else ""
    offered = [rule for rule in _offered(state.standard.attribute(name)) if rule not in ruled]
    return draft.question(
        MergeDecision,
        stack,
        column=name,
        attribute=name,
        rows=len(rows),
        candidates=tuple(
            Candidate(target=r, score=0.5 - 0.05 * at, reason=_REASONS[r]) for at, r in enumerate(offered)
        ),
        reason=f"For {len(rows):,} of the merged rows, {name} disagrees. {examples}.{still}",
    )


def _example(tracer: Tracer, origin: dict[str, object], key: str, attribute: str) -> str:
    cells = [cell for cell in tracer.trace(origin, attribute).sources if cell.value]
    shown = [f"{cell.value[:_LONGEST_SHOWN]!r} in row {cell.row + 1}" for cell in cells[:_CELLS_SHOWN]]
    whose = tracer.trace(origin, key).result or "One"
    return f"{whose} has {', '.join(shown)}{', ...' * (len(cells) > _CELLS_SHOWN)}"


def _offered(attribute: Attribute) -> Iterator[str]:
    """What loses nothing or invents nothing comes first."""
    if attribute.takes_any_text and not attribute.identifier:
        yield "list"
    yield from ("empty", "first", "last")
    if attribute.type in ("integer", "number", "date"):
        yield from ("least", "greatest")
    if any(value.lower() in ("yes", "true") for value in attribute.values):
        yield "any"
