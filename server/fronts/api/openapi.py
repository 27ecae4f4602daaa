"""The OpenAPI document."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic.json_schema import models_json_schema

from harmolog.server.door.operation import Operation

Schema = dict[str, Any]
_REFERENCE = "#/components/schemas/"
_INTRODUCTION = (
    "A POST takes a JSON object, in which a file is its `name` and `text`. It also takes a form, in which a file is an "
    "upload, a list repeats its name, and an object is JSON. A refusal is a 4xx whose `detail` names the cause."
)


def openapi_document(app: FastAPI, operations: Sequence[Operation[Any, Any]]) -> Schema:
    """FastAPI describes the responses. The requests are added here, because a route takes them in several forms."""
    document = get_openapi(title=app.title, version=app.version, description=_INTRODUCTION, routes=app.routes)
    models = [(request, "validation") for request in dict.fromkeys(operation.request for operation in operations)]
    references, found = models_json_schema(models, ref_template=_REFERENCE + "{model}")  # type: ignore[arg-type]
    definitions = found["$defs"]
    names = {request: schema["$ref"].removeprefix(_REFERENCE) for (request, _), schema in references.items()}
    for operation in operations:
        method, path = (operation.route or "").split()
        document["paths"][f"/v1{path}"][method.lower()] |= _inputs(method, path, definitions[names[operation.request]])
    nested = {name: schema for name, schema in definitions.items() if name not in names.values()}
    document["components"]["schemas"] = dict(sorted((nested | document["components"]["schemas"]).items()))
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"token": []}]}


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
