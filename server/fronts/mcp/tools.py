"""An MCP client's tools: those of any model, and the few that only a local client has."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from mcp.types import Tool, ToolAnnotations
from pydantic import ValidationError

from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.schemas import Described
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door, local_caller
from harmolog.server.door.operation import Effect, Request, Result
from harmolog.server.errors import REFUSALS
from harmolog.server.fronts.mcp.files import LoadRequest, SaveRequest, load_file, save_output
from harmolog.server.fronts.mcp.folders import Folders
from harmolog.server.llm.sizes import bounded_json
from harmolog.server.operations.tools import all_tools, call_tool, parsed_arguments
from harmolog.server.privacy.refusals import outline_error

# Their results are shown whole, so each must be safe for a model.
_OWN: dict[str, tuple[type[Request], Callable[[Door, Caller, Folders, Any], Result]]] = {
    "load_file": (LoadRequest, load_file),
    "save_output": (SaveRequest, save_output),
}


def list_tools() -> list[Tool]:
    own = [
        _tool(name, f.__doc__, request.model_json_schema(schema_generator=Described), reads=False)
        for name, (request, f) in _OWN.items()
    ]
    return own + [
        _tool(name, tool.operation.description, tool.schema(), reads=tool.operation.effect is Effect.READS)
        for name, tool in all_tools().items()
    ]


def _tool(name: str, description: str | None, schema: dict[str, Any], *, reads: bool) -> Tool:
    hints = ToolAnnotations(read_only_hint=reads, destructive_hint=False, open_world_hint=False)
    return Tool(name=name, description=description, input_schema=schema, annotations=hints)


def use_tool(door: Door, folders: Folders, client: Agent, name: str, arguments: Mapping[str, Any]) -> str:
    """JSON that is safe for a model. A refusal is `{"error": ...}`."""
    try:
        # Looked up for each call, so that a revoked token stops a server that is running.
        caller = replace(local_caller(door, "mcp"), software=client)
        if name not in _OWN:
            return call_tool(door, caller, name, arguments)
        request, function = _OWN[name]
        result = function(door, caller, folders, request.model_validate(parsed_arguments(arguments)))
        return bounded_json(result.model_dump(mode="json"))
    except (*REFUSALS, ValidationError) as error:
        return bounded_json({"error": outline_error(error)})
