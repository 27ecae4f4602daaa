"""The rule planner: the first thing that the run still lacks is the next action."""

from dataclasses import dataclass

from harmolog.lineage.graph.batch import Agent
from harmolog.server.agent import actions
from harmolog.server.agent.loop import Action
from harmolog.server.agent.suggestions import suggestions
from harmolog.server.door.requests import RunRequest
from harmolog.server.runs.draft import RULE_PLANNER
from harmolog.server.runs.kinds.column import undecided_columns
from harmolog.server.runs.kinds.join import unconsidered_pairs
from harmolog.server.runs.kinds.value import unexamined
from harmolog.server.runs.output import output_basis
from harmolog.server.runs.recall import overruled
from harmolog.server.runs.state import RunState


@dataclass(frozen=True)
class RulePlanner:
    accept_suggestions: bool = False
    write_output: bool = True
    agent: Agent = RULE_PLANNER

    def next_action(self, state: RunState) -> Action | None:
        run = RunRequest(run=state.run.id)
        if not state.is_profiled():
            return Action(actions.profile, run)
        if any(undecided_columns(state, dataset) for dataset in state.datasets):
            return Action(actions.match_schema, actions.MatchRequest(run=run.run))
        if unconsidered_pairs(state):
            return Action(actions.propose_joins, run)
        if unexamined(state):
            return Action(actions.match_values, actions.MatchRequest(run=run.run))
        if overruled(state):
            return Action(actions.recall, run)
        if self.accept_suggestions and suggestions(state):
            return Action(actions.accept_suggestions, run)
        if self.write_output and output_basis(state) not in state.calls:
            return Action(actions.materialize, run)
        return None
