"""An MCP client's tools: those of any model, and the few that only a local client has."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from mcp.types import Tool, ToolAnnotations
from pydantic import ValidationError

from harmolog.lineage.graph.batch import Agent
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door, local_caller
from harmolog.server.door.operation import Effect, Request, Result
from harmolog.server.errors import REFUSALS
from harmolog.server.fronts.mcp.files import LoadRequest, SaveRequest, load_file, save_output
from harmolog.server.fronts.mcp.folders import Folders
from harmolog.server.llm.sizes import bounded_json
from harmolog.server.operations.tools import all_tools, call_tool, parsed_arguments
from harmolog.server.privacy.refusals import outline_error


@dataclass(frozen=True)
class _OwnTool:
    request: type[Request]
    function: Callable[[Door, Caller, Folders, Any], Result]
    """Its result is shown whole, so it must be safe for a model."""
    description: str


_OWN = {
    "load_file": _OwnTool(LoadRequest, load_file, inspect.getdoc(load_file) or ""),
    "save_output": _OwnTool(SaveRequest, save_output, inspect.getdoc(save_output) or ""),
}


def list_tools() -> list[Tool]:
    own = {name: _tool(name, t.description, t.request.model_json_schema(), reads=False) for name, t in _OWN.items()}
    shared = {
        name: _tool(name, tool.operation.description, tool.schema(), reads=tool.operation.effect is Effect.READS)
        for name, tool in all_tools().items()
    }
    return list((own | shared).values())


def _tool(name: str, description: str, schema: dict[str, Any], *, reads: bool) -> Tool:
    hints = ToolAnnotations(read_only_hint=reads, destructive_hint=False, open_world_hint=False)
    return Tool(name=name, description=description, input_schema=schema, annotations=hints)


def use_tool(door: Door, folders: Folders, client: Agent, name: str, arguments: Mapping[str, Any]) -> str:
    """JSON that is safe for a model. A refusal is `{"error": ...}`."""
    try:
        # Looked up for each call, so that a revoked token stops a server that is running.
        caller = replace(local_caller(door, "mcp"), software=client)
        if name not in _OWN:
            return call_tool(door, caller, name, arguments)
        request = _OWN[name].request.model_validate(parsed_arguments(arguments))
        return bounded_json(_OWN[name].function(door, caller, folders, request).model_dump(mode="json"))
    except (*REFUSALS, ValidationError) as error:
        return bounded_json({"error": outline_error(error)})
