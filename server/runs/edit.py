"""An operation's changes to runs: usually to one, but a correction reaches every run that reused the answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Literal

from harmolog.lineage.decisions.decision import ANY_COLUMN, Candidate, Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.graph.chain import Edge
from harmolog.lineage.graph.reading import among, find_nodes, get_node
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.memory.impact import require_reuses, reuses_of
from harmolog.lineage.queries.runs import run_of
from harmolog.server.door.access import enter_run
from harmolog.server.door.work import Work
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.registry import make_consistent
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.state import RunState

Cause = Literal["retraction", "correction", "undo", "import", "library"]
"""The first two call a mapping wrong, which memory keeps as a rejection. After the others, memory forgets it."""


class Edit:
    """Use as a context manager: the drafts go into the operation's batch at the end of the block."""

    def __init__(self, work: Work, *, replacing: Cause = "correction") -> None:
        self.work, self._replacing = work, replacing
        self.drafts: dict[str, Draft] = {}

    def __enter__(self) -> "Edit":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self._withdraw_corrected()
            for draft in self.drafts.values():
                make_consistent(draft)
                draft.flush()

    def start(self, state: RunState) -> Draft:
        return self.drafts.setdefault(state.run.id, Draft(self.work, state))

    def draft(self, run_id: str) -> Draft:
        if run_id not in self.drafts and (node := get_node(self.work.connection, run_id, "run")):
            self.start(load_run(self.work.connection, run_of(node)))
        return self.drafts[run_id]

    def withdraw(self, roots: Sequence[Decision], why: str, *, with_roots: bool, cause: Cause) -> list[Decision]:
        """Retracts all that reused `roots`, and those too if asked, and reopens their questions."""
        connection, root_ids = self.work.connection, [decision.id for decision in roots]
        reuses = reuses_of(connection, root_ids)
        self.work.batch.checks.append(lambda locked: require_reuses(locked, root_ids, reuses))
        withdrawn = [*(roots if with_roots else ()), *get_decisions(connection, reuses)]
        self._record_retraction(root_ids, withdrawn, why, cause)
        for decision in withdrawn:
            if decision.run and decision.standing == "current":
                self.draft(decision.run)
        gone = {*root_ids, *reuses}
        for draft in self.drafts.values():
            for decision in [d for d in draft.state.decisions.values() if d.id in gone or d.reused in gone]:
                _reopen(draft, decision, self.work.caller.actor.name)
        return withdrawn

    def _withdraw_corrected(self) -> None:
        corrected = [decision for draft in self.drafts.values() for decision in draft.corrected]
        if corrected:
            why = f"The answer that it reused was {'undone' if self._replacing == 'undo' else 'corrected'}."
            withdrawn = self.withdraw(corrected, why, with_roots=False, cause=self._replacing)
            next(iter(self.drafts.values())).notes.extend(_consequences(withdrawn, self.work.run_id))

    def _record_retraction(self, roots: list[str], withdrawn: Sequence[Decision], why: str, cause: Cause) -> None:
        """Each project that loses a decision gets the retraction in its own chain."""
        work = self.work
        nodes = find_nodes(work.connection, among(Node.id, [decision.id for decision in withdrawn]))
        facts = {"cause": cause, "decisions": roots, "forgets": cause not in ("retraction", "correction")}
        # A library's copy lies in the system project, but the reason for withdrawing it stays with its publisher.
        home = [work.project_id] if cause == "library" else []
        for project_id in dict.fromkeys([*home, *(node.project_id for node in nodes)]):
            at_home = project_id == work.project_id
            record = work.batch.add(
                project_id,
                "retraction",
                facts | {"started": datetime.now(UTC).isoformat()},
                run_id=work.run_id if at_home else None,
                # The reason may quote this project's patients, which other projects must not read.
                payload={"why": why if at_home else "It was withdrawn in the project that it came from."},
                about=sorted(work.about),
            )
            work.associate(record)
            record.link("wasInformedBy", work.activity.id)
            record.links += [Edge(n.id, "wasInvalidatedBy", record.id) for n in nodes if n.project_id == project_id]


def _consequences(withdrawn: Sequence[Decision], own_run: str | None) -> Iterator[str]:
    if stale := sorted({d.run for d in withdrawn if d.run and d.run != own_run and d.standing == "current"}):
        yield f"The old answer had been reused. These runs are stale until refreshed: {', '.join(stale)}."
    for library in sorted({decision.context.source or "" for decision in withdrawn if not decision.run}):
        yield f"The old answer was withdrawn from {library}. To share the new one, publish it."


def _reopen(draft: Draft, decision: RunDecision, person: str) -> None:
    if decision.column == ANY_COLUMN and not decision.shapes:
        draft.set_aside(decision)
        return
    others = [c for c in decision.candidates if c.target != decision.target and c.score > 0]
    old = [Candidate(target=decision.target, score=0, reason="Withdrawn.")] if decision.target else []
    draft.reopen(decision, f"{person} withdrew the decision that stood here.", candidates=(*others[:9], *old))


@contextmanager
def edit_run(work: Work, run_id: str) -> Iterator[Draft]:
    run = enter_run(work, run_id)
    work.queue_for(run.id)
    with Edit(work) as edit:
        yield edit.start(load_run(work.connection, run))
