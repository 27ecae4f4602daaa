"""What keeps other web sites from using the server through a curator's browser."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from harmolog.primitives.errors import InputError

MAX_REQUEST_BYTES = 1 << 30
LOOPBACK = ("127.0.0.1", "localhost", "::1")
_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# FastAPI's page starts Swagger UI by an inline script. It shows nothing that a user wrote.
_DOCS_POLICY = _POLICY.replace("script-src", "script-src 'unsafe-inline'").replace("img-src", "img-src data:")
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class TooLarge(InputError):
    def __init__(self) -> None:
        super().__init__(f"A request may hold at most {MAX_REQUEST_BYTES >> 20:,} MiB. Compress the file with gzip.")


class Guard:
    def __init__(self, app: ASGIApp, hosts: Sequence[str] = ()) -> None:
        self.app, self.hosts = app, {*LOOPBACK, *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _DOCS_POLICY if scope["path"] == "/docs" else _POLICY
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = _refusal(scope, Headers(scope=scope), self.hosts)
        return await (refusal or self.app)(scope, _limited(receive), send_with_headers)


def _refusal(scope: Scope, headers: Headers, hosts: set[str]) -> JSONResponse | None:
    host, length = headers.get("host", ""), headers.get("content-length", "")
    if _hostname(host) not in hosts:
        return JSONResponse({"detail": "This server does not answer to that name. See serve --allow-host."}, 400)
    # A link from elsewhere may open a page. It may not reach an operation, since even a download is recorded.
    opens_page = scope["method"] in ("GET", "HEAD") and not scope["path"].startswith("/v1/")
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if not opens_page and (foreign or headers.get("origin", f"//{host}").partition("//")[2] != host):
        return JSONResponse({"detail": "Requests from other sites are refused."}, 403)
    if length.isdecimal() and int(length) > MAX_REQUEST_BYTES:
        return JSONResponse({"detail": str(TooLarge())}, 413)
    return None


def _hostname(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _limited(receive: Receive) -> Receive:
    """A chunked body states no length, so it is counted as it comes."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > MAX_REQUEST_BYTES:
            raise TooLarge
        return message

    return counting
