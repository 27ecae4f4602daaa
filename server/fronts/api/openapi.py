"""The OpenAPI document."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from harmolog.primitives.schemas import Described
from harmolog.server.door.operation import Operation

Schema = dict[str, Any]
_REFERENCE = "#/components/schemas/"
_INTRODUCTION = (
    "A POST takes a JSON object, in which a file is its `name` and `text`. It also takes a form, in which a file is an "
    "upload, a list repeats its name, and an object is JSON. A refusal is a 4xx whose `detail` names the cause."
)


def openapi_document(app: FastAPI, operations: Sequence[Operation[Any, Any]]) -> Schema:
    """The requests are added here, because a route takes them in several forms."""
    document = get_openapi(title=app.title, version=app.version, description=_INTRODUCTION, routes=app.routes)
    names, definitions = _schemas([operation.request for operation in operations], "validation")
    for operation in operations:
        method, path = (operation.route or "").split()
        document["paths"][f"/v1{path}"][method.lower()] |= _inputs(method, path, definitions[names[operation.request]])
    nested = {name: schema for name, schema in definitions.items() if name not in names.values()}
    _, results = _schemas([operation.result for operation in operations], "serialization")
    # FastAPI's own schemas of the results lack the fields' docstrings.
    responses = {name: results.get(name, schema) for name, schema in document["components"]["schemas"].items()}
    document["components"]["schemas"] = dict(sorted((nested | responses).items()))
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"token": []}]}


def _schemas(models: Sequence[type[BaseModel]], mode: JsonSchemaMode) -> tuple[dict[type[BaseModel], str], Schema]:
    """Each model's name, and the schemas by name."""
    references, found = models_json_schema(
        [(model, mode) for model in models], ref_template=_REFERENCE + "{model}", schema_generator=Described
    )
    return {model: references[model, mode]["$ref"].removeprefix(_REFERENCE) for model in models}, found["$defs"]


def _inputs(method: str, path: str, request: Schema) -> Schema:
    fields, required = request["properties"], request.get("required", [])
    places = {name: "path" if f"{{{name}}}" in path else "query" if method == "GET" else "body" for name in fields}
    parameters = [
        {
            "name": name,
            "in": place,
            "required": name in required,
            "schema": fields[name],
            "description": fields[name].get("description", ""),
        }
        for name, place in places.items()
        if place != "body"
    ]
    inputs: Schema = {"parameters": parameters}
    if body := {name: fields[name] for name, place in places.items() if place == "body"}:
        schema = {"type": "object", "properties": body, "required": [name for name in required if name in body]}
        form = schema | {"properties": _with_uploads(body)}
        inputs["requestBody"] = {
            "content": {"application/json": {"schema": schema}, "multipart/form-data": {"schema": form}}
        }
    return inputs


def _with_uploads(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_with_uploads(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("$ref") == f"{_REFERENCE}File":
        return {"type": "string", "format": "binary"}
    return {key: _with_uploads(item) for key, item in schema.items()}
