"""The agent loop: take the next action from a planner, and run it through the door."""

from dataclasses import dataclass
from typing import Any, Protocol

from harmolog.lineage.graph.batch import Agent
from harmolog.server.door.access import enter_run
from harmolog.server.door.operation import Operation, Request
from harmolog.server.door.work import Work
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.state import RunState

# Far more than any run needs. It turns a planner that goes round in circles into an error.
_MAX_ACTIONS = 200


@dataclass(frozen=True)
class Action:
    operation: Operation[Any, Any]
    request: Request


class Planner(Protocol):
    @property
    def agent(self) -> Agent: ...

    def next_action(self, state: RunState) -> Action | None:
        """None when the run is done, or needs a person."""


def advance(work: Work, run_id: str, planner: Planner) -> RunState:
    """The run as the planner left it."""
    run = enter_run(work, run_id)
    for _ in range(_MAX_ACTIONS + 4 * len(run.dataset_ids)):
        state = load_run(work.connection, run)
        action = planner.next_action(state)
        if action is None:
            return state
        work.perform(action.operation, action.request, software=planner.agent)
    raise RuntimeError(f"The {planner.agent.name} did not finish run {run.id}.")
