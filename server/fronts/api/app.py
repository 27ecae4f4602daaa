"""The FastAPI application: every operation that has a route, under /v1."""

import json
import logging
import re
from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import cache
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel
from sqlalchemy.exc import DBAPIError

from harmolog.lineage.errors import DatabaseUnavailable, Erased
from harmolog.server.ask.answer import Declined
from harmolog.server.door.accounts.credentials import new_secret
from harmolog.server.door.door import Door
from harmolog.server.door.files import Download
from harmolog.server.door.operation import Operation, Result
from harmolog.server.door.work import VERSION
from harmolog.server.errors import REFUSALS, Forbidden, NotFound, NotLoggedIn, Superseded, TooManyAttempts
from harmolog.server.fronts.api.chat import add_chat_routes
from harmolog.server.fronts.api.guard import Guard, TooLarge
from harmolog.server.fronts.api.inputs import read_request
from harmolog.server.fronts.api.logins import add_login_routes, caller_of
from harmolog.server.fronts.api.monitoring import add_monitoring
from harmolog.server.fronts.api.openapi import openapi_document
from harmolog.server.operations.catalog import all_operations


class Refusal(BaseModel):
    detail: str


_STATUS = {
    NotLoggedIn: 401,
    Forbidden: 403,
    NotFound: 404,
    Superseded: 409,
    Erased: 410,
    TooLarge: 413,
    TooManyAttempts: 429,
    DatabaseUnavailable: 503,
}
_REFUSED: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "Refused; `detail` says why."}}
_FILE = {"description": "The file.", "content": {"application/octet-stream": {}}}


def create_api(door: Door, hosts: Sequence[str] = ()) -> FastAPI:
    """`hosts` are the names that it answers to, beside those of loopback.

    Until there are accounts, callers need `app.state.secret`: HARMOLOG_TOKEN, or else a new one.
    """
    # FastAPI with the scripts of /docs at hand. From a CDN they would need a network, and run beside patients' data.
    app = FastAPIOffline(title="Harmolog", version=VERSION, redoc_url=None)
    app.state.secret = door.settings.token or new_secret()
    app.add_middleware(Guard, hosts=hosts)
    add_monitoring(app, door)
    app.add_exception_handler(DBAPIError, _database_failed)
    for refusal in REFUSALS:
        app.add_exception_handler(refusal, _refuse)
    routed = [operation for operation in all_operations().values() if operation.route]
    # A name may hold a slash, so a path that ends in one must come after those that go on.
    for operation in sorted(routed, key=lambda each: (each.route or "").endswith("}")):
        _add_route(app, door, operation)
    add_login_routes(app, door)
    add_chat_routes(app, door)
    app.openapi = cache(lambda: openapi_document(app, routed))  # type: ignore[method-assign]
    return app


def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, Declined):
        return JSONResponse(error.refusal.model_dump(), 422)
    status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 422)
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, NotLoggedIn) else None
    return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, status, headers)


def _database_failed(request: Request, error: Exception) -> JSONResponse:
    logging.getLogger("harmolog.requests").error("database error", exc_info=error)
    return JSONResponse({"detail": "The database failed. Each step is recorded whole or not at all; try again."}, 503)


def _add_route(app: FastAPI, door: Door, operation: Operation[Any, Any]) -> None:
    method, path = (operation.route or "").split()
    downloads = issubclass(operation.result, Download)

    async def endpoint(http: Request) -> Response:
        # Before the body is read, so that a stranger cannot upload.
        caller = await run_in_threadpool(caller_of, http, door)
        async with AsyncExitStack() as uploads:
            request = await read_request(http, operation.request, uploads)
            return await run_in_threadpool(lambda: _respond(door.perform(operation, request, caller)))

    summary, _, description = operation.description.partition("\n")
    app.add_api_route(
        "/v1" + re.sub(r"{(name|dataset|library|standard)}", r"{\1:path}", path),
        endpoint,
        methods=[method],
        operation_id=operation.name,
        summary=summary,
        description=description.strip(),
        response_model=None if downloads else operation.result,
        responses=_REFUSED | ({200: _FILE} if downloads else {}),
        **({"response_class": Response} if downloads else {}),  # type: ignore[arg-type]
    )


def _respond(result: Result) -> Response:
    if not isinstance(result, Download):
        return Response(result.model_dump_json(), media_type="application/json")
    # Download names are made of ids and fixed suffixes. As JSON, the notes are one line of ASCII.
    headers = {"Content-Disposition": f'attachment; filename="{result.name}"', "Content-Length": str(result.body.size)}
    notes = {"Harmolog-Notes": json.dumps([note[:300] for note in result.notes[:10]])} if result.notes else {}
    return StreamingResponse(result.body.chunks(), media_type=result.media_type, headers=headers | notes)
