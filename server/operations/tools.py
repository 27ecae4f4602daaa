"""The operations that a model may use, as tools. There are no others, and nothing of a result but what is listed."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from pydantic import ValidationError

from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.schemas import Described
from harmolog.server.agent import outlines
from harmolog.server.door.access import enter_run
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.door.operation import Effect, Operation, Request, Result, Role, operation
from harmolog.server.door.work import Work
from harmolog.server.errors import REFUSALS
from harmolog.server.llm.sizes import bounded_json
from harmolog.server.operations.catalog import all_operations
from harmolog.server.privacy.refusals import OpenRefusal, outline_error
from harmolog.server.runs.kinds.categorical import disclosure
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.state import RunState

TABLE_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".zip"),
    *(".dta", ".sav", ".por", ".xpt", ".sas7bdat"),
)
_UNNAMED_MODEL = Agent("model", "unnamed client")
Shown = Callable[[Work, Any, Any], Any]
"""From a request and its result to the JSON that the model gets."""


@dataclass(frozen=True)
class Tool:
    operation: Operation[Any, Any]
    fields: tuple[str, ...]
    """The fields of the request that a model may give. Files and answers are never among them."""
    shown: Shown

    def schema(self, without: Collection[str] = ()) -> dict[str, Any]:
        whole = self.operation.request.model_json_schema(schema_generator=Described)
        properties = {name: whole["properties"][name] for name in self.fields if name not in without}
        required = [name for name in whole.get("required", ()) if name in properties]
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _dump(result: Result) -> dict[str, Any]:
    return result.model_dump(mode="json", exclude_defaults=True)


def _state(work: Work, run: str) -> RunState:
    return load_run(work.connection, enter_run(work, run))


def _whole(work: Work, request: Request, result: Result) -> Any:
    """For a result that is made of outlines, tells only of a standard, or was already cut down by `may_see`."""
    return _dump(result)


def _datasets(work: Work, request: Request, result: Any) -> Any:
    shown = {"id", "project", "name", "version", "rows", "columns"}
    return {"datasets": [dataset.model_dump(include=shown) for dataset in result.datasets if not dataset.erased]}


def _runs(work: Work, request: Request, result: Any) -> Any:
    shown = {"run", "project", "status", "questions", "author"}
    runs = [run.model_dump(include=shown) | {"datasets": [d.name for d in run.datasets]} for run in result.runs]
    return {"total": result.total, "runs": runs}


def _run(work: Work, request: Request, result: Any) -> Any:
    state = _state(work, result.run)
    questions = [_dump(outlines.outline_decision(state, question, 2)) for question in state.questions()[:15]]
    return _dump(outlines.outline_run(state)) | {"status": result.status, "first_questions": questions}


def _changes(work: Work, request: Request, result: Any) -> Any:
    state = _state(work, result.run)
    return {"run": result.run, "added": [_dump(outlines.outline_decision(state, d)) for d in result.decisions]}


def _matches(work: Work, request: Any, result: Any) -> Any:
    state = _state(work, request.run)
    offers = outlines.outline_candidates(state, result.candidates, disclosure(state, result.dataset, result.column))
    return {"column": result.column, "method": result.method, "candidates": [_dump(offer) for offer in offers]}


_OPINION = ("decision", "target", "reason")
_FUNCTION = ("run", "columns", "name", "code", "attribute", "dataset", "reason", "examples")
# By a tool's name: its operation, the fields that a model may give, and what it is shown.
_ALLOWED: dict[str, tuple[str, tuple[str, ...], Shown]] = {
    "list_datasets": ("list_datasets", ("project",), _datasets),
    "list_runs": ("list_runs", ("project", "limit", "offset"), _runs),
    "list_standards": ("list_standards", ("project",), _whole),
    "show_standard": ("show_standard", ("standard", "search", "attribute", "project", "limit"), _whole),
    "run": ("run", ("datasets", "target", "project", "columns", "method"), _run),
    "resume": ("resume", ("run",), _run),
    "list_decisions": ("outline_decisions", ("run", "column", "kind", "status", "limit", "offset"), _whole),
    "describe_column": ("describe_column", ("run", "column"), _whole),
    "top_matches": ("top_matches", ("run", "column", "dataset", "k"), _matches),
    "find_precedents": ("outline_precedents", ("decision",), _whole),
    "explain": ("outline_lineage", ("run", "column", "value"), _whole),
    "suggest": ("suggest", _OPINION, _changes),
    "decide": ("decide", _OPINION, _changes),
    "propose_function": ("propose_function", _FUNCTION, _whole),
}


@cache
def all_tools() -> dict[str, Tool]:
    return {name: Tool(all_operations()[used], fields, shown) for name, (used, fields, shown) in _ALLOWED.items()}


def is_table_name(name: str) -> bool:
    """A file's first line is shown to a model as its headers, so it loads no file that is plainly no table."""
    return name.lower().removesuffix(".gz").endswith(TABLE_ENDINGS)


def call_tool(
    door: Door, caller: Caller, name: str, arguments: str | Mapping[str, Any], *, evidence: str | None = None
) -> str:
    """JSON of a bounded size that is safe for a model. A refusal is `{"error": ...}`, and is not raised.

    `caller.software` names the model. `evidence` is the recorded reply that asked for the tool, if there is one.
    """
    try:
        use = _ToolRequest(tool=name, request=_request(name, arguments, evidence))
        model = caller if caller.is_model else replace(caller, software=_UNNAMED_MODEL)
        shown = door.perform(_use_tool, use, model).shown
    except (*REFUSALS, ValidationError) as error:
        shown = {"error": outline_error(error)}
    return bounded_json(shown)


def _request(name: str, arguments: str | Mapping[str, Any], evidence: str | None) -> Request:
    if name not in all_tools():
        raise OpenRefusal(f"There is no tool {name[:80]!a}. The tools are: {', '.join(all_tools())}.")
    tool, given = all_tools()[name], parsed_arguments(arguments)
    if unknown := [field for field in given if field not in tool.fields]:
        raise OpenRefusal(f"{name} takes no {unknown[0][:80]!a}. It takes: {', '.join(tool.fields)}.")
    if evidence and "evidence" in tool.operation.request.model_fields:
        given["evidence"] = (evidence,)
    request: Request = tool.operation.request.model_validate(given)
    return request


def parsed_arguments(arguments: str | Mapping[str, Any]) -> dict[str, Any]:
    """Models write null for a field that they mean to leave out."""
    try:
        given = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
        return {field: value for field, value in given.items() if value is not None}
    except (ValueError, RecursionError, AttributeError):
        raise OpenRefusal("The arguments are not a JSON object.") from None


class _ToolRequest(Request):
    tool: str
    request: Request


class _ToolResult(Result):
    shown: Any


@operation(Effect.LEADS, role=Role.CURATOR)
def _use_tool(work: Work, request: _ToolRequest) -> _ToolResult:
    tool = all_tools()[request.tool]
    return _ToolResult(shown=tool.shown(work, request.request, work.perform(tool.operation, request.request)))
