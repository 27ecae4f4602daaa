"""Decisions of any runs, on their way out of their project."""

from sqlalchemy import Connection

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.queries.links import get_nodes
from harmolog.lineage.queries.runs import run_of
from harmolog.server.privacy.discretion import Discretion
from harmolog.server.runs.kinds.categorical import discretion
from harmolog.server.runs.loading import load_run


class Sharing:
    """A decision of no run came from a mapping file or a library, and so from outside already."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._discretions: dict[str, Discretion] = {}

    def objection(self, decision: Decision, *, chosen: bool = False) -> str:
        return self._of(decision.run).objection(decision, chosen=chosen) if decision.run else ""

    def reason(self, decision: Decision) -> str:
        """That of a retracted decision may be the retraction's, and so a person's whoever decided."""
        if not decision.run:
            return decision.reason
        return self._of(decision.run).reason(decision, decision.reason, by_person=decision.standing == "retracted")

    def _of(self, run: str) -> Discretion:
        if run not in self._discretions:
            (node,) = get_nodes(self._connection, [run])
            self._discretions[run] = discretion(load_run(self._connection, run_of(node)))
        return self._discretions[run]
