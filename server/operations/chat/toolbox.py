"""A model's tools in a conversation: the usual ones, tied to its project and run, and three for files and review."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from harmolog.lineage.decisions.decision import Candidate
from harmolog.server.errors import REFUSALS
from harmolog.server.llm.reply import ToolCall
from harmolog.server.llm.settings import ModelSettings
from harmolog.server.llm.sizes import bounded_json
from harmolog.server.operations.chat import answers, matching, showing, tables
from harmolog.server.operations.chat.commands import words_in
from harmolog.server.operations.chat.turn import Turn
from harmolog.server.operations.tools import all_tools, call_tool, is_table_name, parsed_arguments
from harmolog.server.privacy.refusals import OpenRefusal, outline_error

# Nothing has tested a model that chats, so it only suggests; `review` tests it, and so may settle.
_WITHHELD = ("decide", "list_runs")
# Each of these may spend a budget of its own.
_ONCE_A_TURN = ("run", "resume", "review")
_BOUND = ("run", "project", "datasets")
_NAME = {"name": {"type": "string", "description": "The file's name, exactly as the curator has just written it."}}
_OWN = {
    "load_table": ("Load a file or a stored dataset that the curator has just named.", _NAME),
    "save_output": ("Save the run's output under a name that the curator has just given.", _NAME),
    "review": ("Have the run's column and value matches checked in batches, and corrected.", {}),
}


def definitions() -> list[dict[str, Any]]:
    own = [(name, text, {"type": "object", "properties": f, "required": list(f)}) for name, (text, f) in _OWN.items()]
    usual = [(name, tool.operation.description, tool.schema(without=_BOUND)) for name, tool in all_tools().items()]
    return [
        {"type": "function", "function": {"name": name, "description": text, "parameters": schema}}
        for name, text, schema in (*own, *usual)
        if name not in _WITHHELD
    ]


@dataclass
class Toolbox:
    turn: Turn
    model: ModelSettings
    proposed: list[str] | None = None
    """The questions that the model's tools opened; empty where they may have changed any."""
    used: set[str] = field(default_factory=set)

    def use(self, call: ToolCall, evidence: str) -> str:
        """Every result is safe for the model, and a refusal is a result."""
        self.turn.work.release()
        name = call.function.name
        try:
            arguments = parsed_arguments(call.function.arguments)
            if name in self.used and name in _ONCE_A_TURN:
                raise OpenRefusal(f"{name} has already been done for this message.")
            if name in _OWN:
                result = bounded_json(self._own(name, str(arguments.get("name", ""))))
            else:
                result = self._usual(name, arguments, evidence)
            self.used |= set() if "error" in json.loads(result) else {name}
            return result
        except REFUSALS as error:
            message = outline_error(error)
            if message != str(error):
                self.turn.refuse(str(error))
            return bounded_json({"error": message})

    def _own(self, tool: str, name: str) -> dict[str, Any]:
        turn, told = self.turn, len(self.turn.for_model)
        if tool == "review":
            matching.review(turn)
            self.proposed = []
        elif name not in words_in(turn.words):
            raise OpenRefusal("The curator did not name that file in their last message. Ask them for its name.")
        elif tool == "load_table" and turn.files and not is_table_name(name):
            raise OpenRefusal('That is not named as a table is. Only the curator can load it, by saying "load".')
        elif tool == "load_table":
            tables.load(turn, f'"{name}"')
        elif turn.files and turn.files.find(name):
            raise OpenRefusal('That file exists. Only the curator can replace it, by saying "save as" and its name.')
        else:
            tables.save(turn, name)
        return {"done": turn.for_model[told:], "columns": [c for d in turn.datasets() for c in d.columns]}

    def _usual(self, name: str, arguments: dict[str, Any], evidence: str) -> str:
        work = self.turn.work
        if name not in all_tools() or name in _WITHHELD:
            known = ", ".join(tool["function"]["name"] for tool in definitions())
            raise OpenRefusal(f"There is no tool {name[:80]!a}. The tools are: {known}.")
        bound = self._bound(name, arguments)
        work.release()
        caller = replace(work.caller, software=self.model.agent, idempotency_key=None)
        text = call_tool(work.door, caller, name, bound, evidence=evidence)
        self._follow(name, json.loads(text))
        return text

    def _bound(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """A conversation tells a model of its own run alone, so that erasing a dataset reaches every prompt on it."""
        focus, fields = self.turn.focus, all_tools()[name].fields
        if (focus.run is None and {"run", "decision"} & set(fields)) or (name == "run" and not focus.datasets):
            raise OpenRefusal("Load a table and call `run` first.")
        if "decision" in fields and str(arguments.get("decision")) not in self.turn.state().decisions:
            raise OpenRefusal("That is not the id of a current decision or question of this run. List them again.")
        own = {"run": focus.run, "project": self.turn.project, "datasets": list(focus.datasets)}
        columns = {"columns": list(focus.columns)} if name == "run" else {}
        return columns | arguments | {key: own[key] for key in _BOUND if key in fields}

    def _follow(self, name: str, result: dict[str, Any]) -> None:
        """What the person is shown comes from the record, and not from the model's telling."""
        turn = self.turn
        if name in ("run", "resume") and "run" in result:
            turn.focus_on_run(result["run"])
            showing.show_decisions(turn, "column")
            self.proposed = []
        elif name == "top_matches" and "candidates" in result:
            decision = answers.decisions_named(turn, result["column"])[0]
            showing.offer(turn, decision, [Candidate.model_validate(offer) for offer in result["candidates"]])
        elif name == "propose_function" and "question" in result:
            self.proposed = [*(self.proposed or ()), result["question"]]
        elif added := [d["id"] for d in result.get("added", ()) if isinstance(d, dict) and d["status"] == "open"]:
            self.proposed = [*(self.proposed or ()), *added]
