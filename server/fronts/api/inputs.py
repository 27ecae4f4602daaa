"""An HTTP request as an operation's input: from the path, and from the query, a JSON body or a form."""

import json
import shutil
from collections.abc import Iterable
from contextlib import AsyncExitStack
from typing import Any, get_args, get_origin

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from harmolog.primitives.errors import InputError
from harmolog.primitives.scratch import scratch_file
from harmolog.server.door.files import File
from harmolog.server.door.operation import In

_FORMS = ("multipart/form-data", "application/x-www-form-urlencoded")
_MAX_FIELD_BYTES = 16 << 20


async def read_request(http: Request, model: type[In], uploads: AsyncExitStack) -> In:
    """Uploaded files last until `uploads` is closed."""
    fields = _fields(model, http.query_params.multi_items())
    if http.method != "GET":
        fields |= await _body(http, model, uploads)
    return model.parse(fields | http.path_params)


async def _body(http: Request, model: type[In], uploads: AsyncExitStack) -> dict[str, Any]:
    if not http.headers.get("content-type", "").startswith(_FORMS):
        body = _parsed("The body", await http.body() or b"{}")
        if not isinstance(body, dict):
            raise InputError("The body must be a JSON object.")
        return body
    form = await uploads.enter_async_context(http.form(max_part_size=_MAX_FIELD_BYTES, max_fields=100_000))
    items = [(name, item if isinstance(item, str) else await _kept(item, uploads)) for name, item in form.multi_items()]
    return _fields(model, items)


async def _kept(upload: UploadFile, uploads: AsyncExitStack) -> File:
    named = File.parse({"name": upload.filename or "upload"})
    path = uploads.enter_context(scratch_file(named.stored_name))
    with path.open("wb") as copy:
        await run_in_threadpool(shutil.copyfileobj, upload.file, copy)
    return File.at(path, named.name)


def _fields(model: type[BaseModel], items: Iterable[tuple[str, str | File]]) -> dict[str, Any]:
    """A list is given by repeating its name, and an object as JSON."""
    fields: dict[str, Any] = {}
    for name, item in items:
        annotation = model.model_fields[name].annotation if name in model.model_fields else str
        value = _parsed(name, item) if isinstance(item, str) and _holds_objects(annotation) else item
        if get_origin(annotation) is list:
            fields.setdefault(name, []).extend(value if isinstance(value, list) else [value])
        else:
            fields[name] = value
    return fields


def _holds_objects(annotation: Any) -> bool:
    return any(isinstance(kind, type) and issubclass(kind, BaseModel) for kind in (annotation, *get_args(annotation)))


def _parsed(what: str, text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} is not JSON: {error}. Send files as multipart/form-data.") from None
