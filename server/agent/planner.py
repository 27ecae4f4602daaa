"""The model planner of a run: the rules go first, and a model reviews their work before any output is written."""

from dataclasses import dataclass, field, replace
from typing import Literal

from harmolog.lineage.graph.batch import Agent
from harmolog.server.agent.loop import Action, Planner
from harmolog.server.agent.review.actions import ReviewRequest, review
from harmolog.server.agent.review.agenda import last_fault, next_stage
from harmolog.server.agent.rules import RulePlanner
from harmolog.server.door.work import VERSION
from harmolog.server.llm.client import Budget, ModelSettings, configured_model
from harmolog.server.runs.state import RunState

MODEL_PLANNER = Agent("planner", "model planner", VERSION)
Retry = Literal["never", "unless useless", "always"]
"""Whether to ask a model again whose review of the run has stopped before."""
_USELESS = ("unreliable", "bad reply", "refusal", "cut off", "overlong")


@dataclass
class ModelPlanner:
    rules: RulePlanner
    model: ModelSettings
    retry: Retry
    budget: Budget = field(default_factory=Budget)
    agent: Agent = MODEL_PLANNER

    def next_action(self, state: RunState) -> Action | None:
        matching = replace(self.rules, accept_suggestions=False, write_output=False)
        return matching.next_action(state) or self._review(state) or self.rules.next_action(state)

    def _review(self, state: RunState) -> Action | None:
        fault = last_fault(state, self.model.name)
        given_up = self.retry == "never" or (self.retry == "unless useless" and fault in _USELESS)
        if (fault and given_up) or not next_stage(state):
            return None
        self.retry = "never"
        return Action(review, ReviewRequest(run=state.run.id, model=self.model, budget=self.budget))


def planner_for(rules: RulePlanner, retry: Retry) -> Planner:
    """An answer that wants no output is meant to be quick, so it waits for no model."""
    model = configured_model()
    return ModelPlanner(rules, model, retry) if model and rules.write_output else rules
