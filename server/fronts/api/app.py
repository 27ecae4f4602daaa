"""The FastAPI application: every operation that has a route, under /v1."""

import logging
from collections.abc import Sequence

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from sqlalchemy.exc import DBAPIError

from harmolog.lineage.errors import DatabaseUnavailable, Erased
from harmolog.server.door.door import Door
from harmolog.server.door.work import VERSION
from harmolog.server.errors import REFUSALS, Forbidden, NotFound, NotLoggedIn, Superseded, TooManyAttempts
from harmolog.server.fronts.api.chat import add_chat_routes
from harmolog.server.fronts.api.guard import Guard, TooLarge
from harmolog.server.fronts.api.logins import add_login_routes
from harmolog.server.fronts.api.monitoring import add_monitoring
from harmolog.server.fronts.api.reference import add_reference
from harmolog.server.fronts.api.routes import add_route
from harmolog.server.fronts.web.pages import add_pages
from harmolog.server.operations.catalog import all_operations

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


def create_app(door: Door, hosts: Sequence[str] = ()) -> FastAPI:
    """`hosts` are the names that it answers to, beside those of loopback."""
    # FastAPI's own pages load scripts from a CDN.
    app = FastAPI(title="Harmolog", version=VERSION, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, hosts=hosts)
    add_monitoring(app, door)
    app.add_exception_handler(DBAPIError, _database_failed)
    for refusal in REFUSALS:
        app.add_exception_handler(refusal, _refuse)
    routed = [operation for operation in all_operations().values() if operation.route]
    for operation in routed:
        add_route(app, door, operation)
    add_login_routes(app, door)
    add_chat_routes(app, door)
    add_reference(app, routed)
    add_pages(app, door)
    return app


def _refuse(request: Request, error: Exception) -> JSONResponse:
    status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 422)
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, NotLoggedIn) else None
    return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, status, headers)


def _database_failed(request: Request, error: Exception) -> JSONResponse:
    logging.getLogger("harmolog.requests").error("database error", exc_info=error)
    return JSONResponse({"detail": "The database failed. Each step is recorded whole or not at all; try again."}, 503)
