"""Who an HTTP request comes from, and the routes that log a browser in and out."""

import hmac
from contextlib import AsyncExitStack

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import SecretStr
from starlette.datastructures import URL

from harmolog.lineage.graph.batch import Actor
from harmolog.primitives.errors import InputError
from harmolog.server.door.accounts.attempts import count_attempt
from harmolog.server.door.accounts.credentials import LOGIN_LASTS, authenticate, digest_of
from harmolog.server.door.accounts.rights import has_accounts
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.errors import NotLoggedIn
from harmolog.server.fronts.api.inputs import read_request
from harmolog.server.operations.logins import LoginRequest, LogoutRequest, log_in, log_out

COOKIE = "harmolog_login"
_MAX_LOGIN_BYTES = 16 << 10


class NoSecret(NotLoggedIn):
    def __init__(self) -> None:
        super().__init__(
            "This server needs its secret: the token in the link that `harmolog serve` printed, or its HARMOLOG_TOKEN. "
            "A program sends it as `Authorization: Bearer SECRET`."
        )


def caller_of(http: Request, door: Door) -> Caller:
    """The holder of an account. Where there are none, whoever has the secret acts as the one who started the server."""
    actor = authenticate(door.engine, _bearer(http) or http.cookies.get(COOKIE))
    if actor is None and not _has_secret(http):
        raise NoSecret
    return Caller(
        actor or Actor(door.settings.user), "rest", idempotency_key=http.headers.get("idempotency-key") or None
    )


def require_secret(http: Request, door: Door) -> None:
    """For the few routes that are open to all where there are accounts."""
    with door.engine.connect() as connection:
        if not _has_secret(http) and not has_accounts(connection):
            raise NoSecret


def follow_link(http: Request) -> Response | None:
    """Trades the secret in a page's address for a cookie, and so takes it out of the address bar."""
    digest = digest_of(http.query_params.get("token", ""))
    if not _is_secret(http, digest):
        return None
    rest = http.url.remove_query_params("token")
    response = RedirectResponse(str(URL(path=rest.path, query=rest.query)), 303)
    response.set_cookie(_secret_cookie(http), digest, httponly=True, samesite="lax")
    return response


def _has_secret(http: Request) -> bool:
    return _is_secret(http, digest_of(_bearer(http))) or _is_secret(http, http.cookies.get(_secret_cookie(http), ""))


def _is_secret(http: Request, digest: str) -> bool:
    return hmac.compare_digest(digest.encode(), digest_of(http.app.state.secret).encode())


def _secret_cookie(http: Request) -> str:
    """A browser shares a host's cookies among its ports, so two servers would replace each other's."""
    return f"harmolog_secret_{http.scope['server'][1]}"


def _bearer(http: Request) -> str:
    scheme, _, token = http.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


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
        await run_in_threadpool(require_secret, http, door)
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
