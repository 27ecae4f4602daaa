"""A dataset's last delivery, as the run on its next one sees it: what was decided, and what is in doubt now."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.memory.approvals import unapproved
from harmolog.lineage.memory.sameness import fold_header, fold_value
from harmolog.primitives.engine.local.checking import Finding
from harmolog.primitives.engine.local.output import Output
from harmolog.primitives.engine.steps.check import fingerprint
from harmolog.primitives.matching.changes import Changes, Shift
from harmolog.server.runs.assumptions import assumptions_of, completed, failure
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.state import RunState

SAME, NEW = "same", "new"
CARRIED = "the last delivery"
"""The `source` of a decision that was carried over."""
_FEW_ROWS, _LARGE_LOSS = 5, 1 / 3


def comparison_basis(dataset: str) -> str:
    return f"last delivery of {dataset!r}"


def comparison(state: RunState, dataset: str) -> dict[str, Any]:
    """The call that compared the dataset with its last delivery. Empty where the run started anew."""
    return state.calls.get(comparison_basis(dataset), {})


def identity(state: RunState, dataset: str) -> str | None:
    """Whether it is the `SAME` dataset as the last of its name or a `NEW` one. None while that is asked."""
    said = state.once(("identity", dataset), lambda: state.find(RunDecision, kind="dataset", dataset=dataset))
    return said[0].target if said else SAME


def first_version(state: RunState, dataset: str) -> int:
    """Earlier versions only share the dataset's name."""
    if identity(state, dataset) != SAME:
        return state.datasets[dataset].version
    return int(comparison(state, dataset).get("first_version", 0))


def is_unsettled(decision: Decision) -> bool:
    return decision.status == "open" and decision.context.changed


def last_delivery(state: RunState, dataset: str) -> "LastDelivery | None":
    if not comparison(state, dataset) or identity(state, dataset) == NEW:
        return None
    return state.once(("last delivery", dataset), lambda: LastDelivery(state, dataset))


def rows_kept(state: RunState, output: Output) -> Iterator[Finding]:
    """A file that was cut short, or exported with a filter left on, is sound in every row that it still has."""
    for dataset, stored in state.datasets.items():
        last = last_delivery(state, dataset)
        if not last or not last.changes or not identity(state, dataset) or not output.coded.num_columns:
            continue
        lost = last.changes.rows_gone - last.changes.rows_added
        name, before = f"{dataset} keeps its rows", stored.rows + lost
        shrunk = lost >= max(_FEW_ROWS, before * _LARGE_LOSS) and last.changes.rows_added < stored.rows
        yield Finding(
            name=name,
            attributes=tuple(output.coded.column_names[:1]),
            rows=0,
            status="open" if shrunk else "passed",
            says=f"The last delivery of {dataset} had {before:,} rows, and this one has {stored.rows:,}.",
            unanswered=(fingerprint(name, f"{before} {stored.rows}"),) if shrunk else (),
        )


def _key(decision: RunDecision) -> Hashable:
    """Equal for the same question in two deliveries. A step keeps its position."""
    if decision.is_step:
        return decision.context.position
    attribute = None if decision.maps else decision.attribute
    return decision.kind, fold_header(decision.column), attribute, fold_value(decision.value or "")


@dataclass
class LastDelivery:
    state: RunState
    dataset: str

    @cached_property
    def runs(self) -> list[RunState]:
        """The last run and, while its changes were in doubt, those before it: what nobody accepted is no measure."""
        return [self.state.other(id) for id in comparison(self.state, self.dataset)["runs"]]

    @property
    def is_erased(self) -> bool:
        return any(run.datasets[self.dataset].erased for run in self.runs)

    @cached_property
    def changes(self) -> Changes | None:
        """None where the last delivery was erased."""
        found = comparison(self.state, self.dataset).get("changes")
        return found and Changes(**found)

    @cached_property
    def shifts(self) -> list[Shift]:
        result = comparison(self.state, self.dataset)["result"]
        return [Shift(**each) for each in self.state.result(result)["shifts"]] if not self.is_erased else []

    @cached_property
    def decisions(self) -> dict[Hashable, list[RunDecision]]:
        found: dict[Hashable, list[RunDecision]] = {}
        for run in () if self.is_erased else reversed(self.runs):
            own = defaultdict(list)
            for d in (d for d in run.find(RunDecision, dataset=self.dataset) if d.is_repeated):
                if (
                    not is_unsettled(d)
                    and not d.erased
                    and (d.by in ("user", "precedent") or d.is_step or _key(d) not in found)
                ):
                    own[_key(d)].append(d)
            found |= own
        return found

    def every_decision(self) -> Iterator[RunDecision]:
        return (decision for decisions in self.decisions.values() for decision in decisions)

    @cached_property
    def precedents(self) -> dict[str, Decision]:
        """By a decision's id, the person's answer that it is or reuses, if that may be reused."""
        connection, project = self.state.connection, self.state.run.project_id
        said = {
            d.id: d.id if d.by == "user" else d.reused for d in self.every_decision() if d.by in ("user", "precedent")
        }
        wanted = set(filter(None, said.values()))
        found = {d.id: d for d in get_decisions(connection, wanted - unapproved(connection, project, wanted))}
        return {id: found[root] for id, root in said.items() if root in found}

    def before(self, now: RunDecision) -> list[RunDecision]:
        """The decisions on the same question. What belongs to a column follows it to its probable new name."""
        if not now.is_repeated:
            return []
        if found := self.decisions.get(_key(now)):
            return [d for d in found if d.value == now.value] or found
        former = (old for old, new in (self.changes.renamed if self.changes else {}).items() if new == now.column)
        found = [d for old in former for d in self.decisions.get(_key(now.model_copy(update={"column": old})), [])]
        return [d for d in found if not now.maps or (now.target and d.target == now.context.rule_target)]

    def answers(self, now: RunDecision) -> list[Decision]:
        """People's answers that stood last time. `doubt` tests their assumptions, as last observed."""
        found = [self.precedents[d.id] for d in self.before(now) if d.id in self.precedents]
        return [
            d.model_copy(update={"column": now.column, "context": d.context.model_copy(update={"assumptions": ()})})
            for d in found
            if not d.erased and d.standing in ("current", "aside") and identity(self.state, self.dataset)
        ]

    def passed_over(self, now: RunDecision) -> bool:
        """Whether the rules left a column out, and now ask although it and the standard are much as they were.

        A few more rows, or people's answers on other columns, can lift a score over the line.
        """
        before = self.before(now) if now.maps and now.status == "open" else []
        if [(d.by, d.status, d.unreviewed) for d in before] != [("rule", "unmatched", False)]:
            return False
        theirs = self.state.other(before[0].run or "")
        old, new = theirs.profile(self.dataset, before[0].column), self.state.profile(self.dataset, now.column)
        unseen = sum(rows for value, rows in new.counts.items() if value not in old.counts)
        alike = (old.kind, old.description, theirs.target.id) == (new.kind, new.description, self.state.target.id)
        return alike and (not new.categorical or 2 * unseen < new.rows - new.empty)

    def repeat(self, draft: Draft, past: RunDecision, now: RunDecision, replaces: Sequence[RunDecision] = ()) -> None:
        """Puts `now` in the run with the outcome of `past`, credited so that a retraction of that reaches it."""
        said = self.precedents[past.id]
        reason = f"Carried over from the last delivery. {said.author} decided it."
        # An answer that was erased with an older version lives on in its reuse.
        reused = said.id if not said.erased and said.standing in ("current", "aside") else past.id
        again = now.settled(past.target, by="precedent", reused=reused, reason=reason)
        draft.put(again.with_context(source=CARRIED, rule_asked=True), RULE_PLANNER, replaces=replaces)

    def doubt(self, now: RunDecision) -> tuple[str, list[RunDecision]]:
        """Why what would be decided is a question, if it is, and the last decisions that bear on it."""
        before = [decision for decision in self.before(now) if decision.status != "open"]
        if not identity(self.state, self.dataset):
            waits = any(
                d.id in self.precedents and d.needs_same_dataset and (d.target or now.status != d.status)
                for d in before
            )
            return f"It waits for whether {self.dataset} is the same dataset as before." * waits, before
        for shift in self.shifts:
            if (shift.column, shift.now) == (now.column, now.value) and now.value and not now.is_step:
                origin = self.before(now.model_copy(update={"value": shift.was}))
                if origin and origin[0].target not in (None, now.target):
                    return shift.sentence, [*before, *origin]
        why = next(filter(None, (self.failure(now, past) for past in before)), "")
        if (
            not why
            and now.by == "rule"
            and any(d.target for d in before)
            and now.target not in [d.target for d in before]
        ):
            why = f"In the last delivery it was {before[0].target!r}, and the rules no longer say so."
        return why, before

    def failure(self, now: RunDecision, past: RunDecision) -> str:
        """Which assumption of a past decision fails, in the column as a whole or in the known patients' cells."""
        compared = past.context.dataset_id == self.runs[-1].datasets[self.dataset].id
        for each in assumptions_of(completed(self.state, type(past), past)):
            # That it is the same dataset is settled, and in it only a filter is upset by one more code.
            assumed = each.model_copy(update={"identifiers": (), "closed": each.closed and past.is_step})
            if why := failure(self.state, now, assumed):
                return why
            column = each.column if past.is_step else now.column
            for shift in self.shifts if compared and each.dataset == self.dataset else ():
                if shift.column == column and (each.scale if shift.now is None else each.codes and past.is_step):
                    return shift.sentence
        return ""
