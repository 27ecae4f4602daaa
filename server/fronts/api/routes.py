"""An operation as a route."""

import json
from contextlib import AsyncExitStack
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from harmolog.server.door.door import Door
from harmolog.server.door.files import Download
from harmolog.server.door.operation import Operation, Result
from harmolog.server.fronts.api.inputs import read_request
from harmolog.server.fronts.api.logins import caller_of


class Refusal(BaseModel):
    detail: str


_REFUSED: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "Refused; `detail` says why."}}
_FILE = {"description": "The file.", "content": {"application/octet-stream": {}}}


def add_route(app: FastAPI, door: Door, operation: Operation[Any, Any]) -> None:
    method, path = (operation.route or "").split()
    downloads = issubclass(operation.result, Download)

    async def endpoint(http: Request) -> Response:
        # Before the body is read, so that a stranger cannot upload.
        caller = await run_in_threadpool(caller_of, http, door)
        async with AsyncExitStack() as uploads:
            request = await read_request(http, operation.request, uploads)
            return await run_in_threadpool(lambda: respond(door.perform(operation, request, caller)))

    summary, _, description = operation.description.partition("\n")
    app.add_api_route(
        f"/v1{path}",
        endpoint,
        methods=[method],
        operation_id=operation.name,
        summary=summary,
        description=description.strip(),
        response_model=None if downloads else operation.result,
        responses=_REFUSED | ({200: _FILE} if downloads else {}),
        **({"response_class": Response} if downloads else {}),  # type: ignore[arg-type]
    )


def respond(result: Result) -> Response:
    if not isinstance(result, Download):
        return Response(result.model_dump_json(), media_type="application/json")
    # Download names are made of ids and fixed suffixes. As JSON, the notes are one line of ASCII.
    headers = {"Content-Disposition": f'attachment; filename="{result.name}"'}
    notes = {"Harmolog-Notes": json.dumps([note[:300] for note in result.notes[:10]])} if result.notes else {}
    return Response(result.content, media_type=result.media_type, headers=headers | notes)
