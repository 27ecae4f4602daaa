"""Reading a run's state from the graph."""

from collections.abc import Callable

from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.decisions.lookup import (
    IS_CURRENT,
    current_ids,
    find_decisions,
    get_decisions,
    of_run,
    run_revision,
)
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.queries.datasets import get_datasets
from harmolog.lineage.queries.runs import Run, nodes_of_run
from harmolog.lineage.queries.standards import get_standard
from harmolog.server.recent import Recent
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.state import RunState

_recent: Recent[dict[str, RunDecision]] = Recent(64)


def load_run(connection: Connection, run: Run) -> RunState:
    return _load(connection, run, _current_decisions)


def load_frame(connection: Connection, run: Run) -> RunState:
    """Only for reading: it lacks the questions and the decisions on values, of which there may be thousands."""
    return _load(connection, run, _framing_decisions)


def _load(connection: Connection, run: Run, decisions: Callable[[Connection, str], dict[str, RunDecision]]) -> RunState:
    # The revision is read first: a write between the two reads then shows as a conflict.
    revision = run_revision(connection, run.id)
    calls = (node.attributes for node in nodes_of_run(connection, run.id, "call"))
    return RunState(
        connection,
        run,
        {dataset.name: dataset for dataset in get_datasets(connection, run.dataset_ids)},
        get_standard(connection, run.standard_id),
        load_run,
        revision,
        decisions(connection, run.id),
        {call["basis"]: call for call in calls if "basis" in call},
    )


def _framing_decisions(connection: Connection, run_id: str) -> dict[str, RunDecision]:
    wanted = col(DecisionRow.kind) != ValueDecision.name, col(DecisionRow.status) != "open"
    return {d.id: typed(d) for d in find_decisions(connection, of_run(run_id), IS_CURRENT, *wanted)}


def _current_decisions(connection: Connection, run_id: str) -> dict[str, RunDecision]:
    """Reads only those that are new to this process. While a decision is current, nothing but an erasure changes it."""
    (ids, erased), known = current_ids(connection, run_id), _recent.get(run_id) or {}
    fresh = {*(id for id in erased if id in known and not known[id].erased), *(set(ids) - known.keys())}
    found = known | {decision.id: typed(decision) for decision in get_decisions(connection, fresh)}
    return dict(_recent.put(run_id, {id: found[id] for id in ids}))
