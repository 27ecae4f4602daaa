"""Changes to a run, gathered in memory until the operation is done with them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection

from harmolog.lineage.decisions.decision import Context, Decision
from harmolog.lineage.decisions.lookup import run_revision
from harmolog.lineage.decisions.records import add_decision
from harmolog.lineage.errors import Conflict, Erased
from harmolog.lineage.graph.batch import Agent, new_id
from harmolog.lineage.memory.identity import SAME, other_ids
from harmolog.lineage.memory.precedents import require_standing
from harmolog.lineage.queries.datasets import get_datasets
from harmolog.lineage.queries.links import links_from
from harmolog.server.door.call import Call
from harmolog.server.door.work import VERSION, Work
from harmolog.server.runs.assumptions import assuming
from harmolog.server.runs.state import D, RunState

RULE_PLANNER = Agent("planner", "rule planner", VERSION)


@dataclass
class _Pending:
    author: Agent | str
    """Or the id of one that the graph has."""
    evidence: list[str] = field(default_factory=list)
    """The results of calls."""
    grounds: list[str] = field(default_factory=list)
    """Other entities that it rests on."""
    replaced: list[Decision] = field(default_factory=list)
    same: Sequence[str] = ()
    """The ids that it had before."""


class Draft:
    """A decision that is replaced before `flush` never took effect, and so leaves no record of its own."""

    def __init__(self, work: Work, state: RunState) -> None:
        self.work, self.state = work, state
        self.notes: list[str] = []
        self.corrected: list[Decision] = []
        """People's stored decisions that were replaced by different ones."""
        self.touched: list[Decision] = []
        """All that was put in or taken out."""
        self._pending: dict[str, _Pending] = {}
        self._dropped: set[str] = set()
        self._set_aside: list[str] = []

    def question(self, kind: type[D], dataset: str, **fields: Any) -> D:
        """A new question on a dataset, not yet in the run."""
        stored, target = self.state.datasets[dataset], self.state.target
        context = Context(
            standard=target.name,
            standard_version=target.version,
            dataset_id=stored.id,
            dataset_version=stored.version,
        )
        place = {"run": self.state.run.id, "kind": kind.name, "dataset": dataset, "context": context}
        return kind(id=new_id("question"), status="open", **place | fields)

    def put(
        self,
        decision: D,
        author: Agent,
        *,
        evidence: Iterable[str] = (),
        grounds: Iterable[str] = (),
        replaces: Iterable[Decision] = (),
    ) -> D:
        return self.put_all([decision], author, evidence=evidence, grounds=grounds, replaces=replaces)[0]

    def put_all(
        self,
        decisions: Iterable[D],
        author: Agent,
        *,
        evidence: Iterable[str] = (),
        grounds: Iterable[str] = (),
        replaces: Iterable[Decision] = (),
        again: Sequence[D] = (),
    ) -> list[D]:
        """Puts decisions in the run, together in the place of `replaces`. Each gets a new id.

        `again` are stored decisions that stand with them, and remain their own authors'.
        """
        pending = _Pending(author, list(evidence), list(grounds))
        for old in replaces:
            self._take_out(old, pending)
        made = []
        for decision in decisions:
            id = new_id("question" if decision.status == "open" else "decision")
            founded = decision if decision.status == "open" else assuming(self.state, decision)
            made.append(founded.model_copy(update={"id": id, "author": author.name}))
            self.state.add(made[-1])
            self._pending[id] = pending
        self.touched += made
        return made + self._put_again(again, pending) if again else made

    def _put_again(self, olds: Sequence[D], pending: _Pending) -> list[D]:
        connection, ids = self.work.connection, [old.id for old in olds]
        authors, others = dict(links_from(connection, ids, "wasAttributedTo")), other_ids(connection, ids)
        made = [
            old.restated(id=new_id("decision"), by=old.by, reused=old.reused, unreviewed=old.unreviewed) for old in olds
        ]
        for id, copy in zip(ids, made, strict=True):
            self.state.add(copy)
            self._pending[copy.id] = replace(pending, author=authors[id], same=[id, *others.get(id, ())])
        return made

    def _take_out(self, old: Decision, successor: _Pending) -> None:
        self.state.remove(old)
        self.touched.append(old)
        if earlier := self._pending.pop(old.id, None):
            successor.evidence += earlier.evidence
            successor.grounds += earlier.grounds
            successor.replaced += earlier.replaced
            self._dropped.add(old.id)
        else:
            successor.replaced.append(old)

    def reopen(self, decision: D, reason: str, **changes: Any) -> D:
        """Puts a question in a decision's place."""
        return self.put(decision.reopened(reason, **changes), RULE_PLANNER, replaces=[decision])

    def set_aside(self, decision: Decision) -> None:
        """Takes a decision out of the run, without calling it wrong."""
        taken = _Pending(RULE_PLANNER)
        self._take_out(decision, taken)
        self._set_aside += [old.id for old in taken.replaced]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def is_pending(self, decision: Decision) -> bool:
        return decision.id in self._pending

    def done(self, call: Call, basis: str) -> None:
        """Notes what a call's result depends on, so that planners know not to repeat it. Use inside the call."""
        call.facts["basis"] = basis
        self.state.calls[basis] = {**call.facts, "result": call.result_id}

    def flush(self) -> None:
        work, run = self.work, self.state.run
        reused = {d.reused for id in self._pending if (d := self.state.decisions[id]).reused}
        for id, pending in self._pending.items():
            self._add(self.state.decisions[id], pending)
        if self._set_aside:
            work.activity.attributes.setdefault("set_aside", []).extend(self._set_aside)
        stored = reused - {record.id for record in work.batch.records}
        work.batch.checks.append(self._require_unchanged)
        if stored:
            work.batch.checks.append(lambda connection: require_standing(connection, stored))
        work.about.update(run.dataset_ids if run.project_id == work.project_id else ())

    def _add(self, decision: Decision, pending: _Pending) -> None:
        batch, run = self.work.batch, self.state.run
        record = add_decision(batch, run.project_id, decision, self.state.sources_of(decision.dataset or ""))
        record.link("wasGeneratedBy", self.work.activity.id)
        author = pending.author
        record.link("wasAttributedTo", author if isinstance(author, str) else batch.agent(run.project_id, author))
        record.link("wasDerivedFrom", *pending.same, role=SAME)
        record.link("wasDerivedFrom", *pending.evidence, role="evidence")
        record.link("wasDerivedFrom", *(id for id in pending.grounds if id not in self._dropped))
        record.link("wasDerivedFrom", *(old.id for old in pending.replaced if old.status == "open"), role="question")
        record.link("wasRevisionOf", *(old.id for old in pending.replaced if old.status != "open"))

    def _require_unchanged(self, connection: Connection) -> None:
        if run_revision(connection, self.state.run.id) != self.state.revision:
            raise Conflict("The run changed meanwhile.")
        for dataset in get_datasets(connection, self.state.run.dataset_ids):
            if dataset.erased and not self.state.datasets[dataset.name].erased:
                raise Erased(f"Dataset {dataset.name} was erased meanwhile.")
