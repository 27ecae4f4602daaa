"""Who an HTTP request comes from, and the routes that log a browser in and out."""

from contextlib import AsyncExitStack

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import SecretStr

from harmolog.lineage.graph.batch import Actor
from harmolog.primitives.errors import InputError
from harmolog.server.door.accounts.attempts import count_attempt
from harmolog.server.door.accounts.credentials import LOGIN_LASTS, authenticate
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.fronts.api.inputs import read_request
from harmolog.server.operations.logins import LoginRequest, LogoutRequest, log_in, log_out

COOKIE = "harmolog_login"
_MAX_LOGIN_BYTES = 16 << 10


def caller_of(http: Request, door: Door) -> Caller:
    """Raises NotLoggedIn where there are accounts. Where there are none, it is whoever started the server."""
    scheme, _, token = http.headers.get("authorization", "").partition(" ")
    secret = token.strip() if scheme.lower() == "bearer" else http.cookies.get(COOKIE)
    actor = authenticate(door.engine, secret) or Actor(door.settings.user)
    return Caller(actor, "rest", idempotency_key=http.headers.get("idempotency-key") or None)


def add_login_routes(app: FastAPI, door: Door) -> None:
    def start_login(http: Request, request: LoginRequest) -> Response:
        count_attempt(door.engine, request.name, http.client.host if http.client else "")
        login = door.perform(log_in, request, Caller(Actor("anonymous"), "rest"))
        response = JSONResponse(login.model_dump(mode="json", include={"account", "expires"}))
        seconds, secure = int(LOGIN_LASTS.total_seconds()), http.url.scheme == "https"
        response.set_cookie(COOKIE, login.secret, max_age=seconds, httponly=True, samesite="lax", secure=secure)
        return response

    @app.post("/v1/login", summary="Log in with `name` and `password`, and get a cookie.", operation_id="log_in")
    async def login(http: Request) -> Response:
        length = http.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > _MAX_LOGIN_BYTES:
            raise InputError("A login is a short body with `name` and `password`, and states its Content-Length.")
        async with AsyncExitStack() as uploads:
            return await run_in_threadpool(start_login, http, await read_request(http, LoginRequest, uploads))

    @app.post("/v1/logout", summary="End the cookie's login.", operation_id="log_out")
    def logout(http: Request) -> Response:
        door.perform(log_out, LogoutRequest(secret=SecretStr(http.cookies.get(COOKIE, ""))), caller_of(http, door))
        response = JSONResponse({})
        response.delete_cookie(COOKIE)
        return response
