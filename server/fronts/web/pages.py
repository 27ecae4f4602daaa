"""The web app's place in the server: its pages, its static files, and refusals as pages."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from harmolog.primitives.errors import InputError
from harmolog.server.door.door import Door
from harmolog.server.door.operation import Operation
from harmolog.server.errors import REFUSALS, NotLoggedIn
from harmolog.server.fronts.api.inputs import read_request
from harmolog.server.fronts.api.logins import NoSecret, follow_link
from harmolog.server.fronts.web import record_pages, run_pages, start_pages
from harmolog.server.fronts.web.visit import View, Visit
from harmolog.server.operations.queue import Queue, answer_in_queue, undo

_HERE = Path(__file__).parent
_KEYSTROKES: dict[str, Operation[Any, Queue]] = {"/runs/{run}/answer": answer_in_queue, "/runs/{run}/undo": undo}


class _Static(StaticFiles):
    """Scripts and styles are checked anew, so that an upgrade shows. The icon is wanted at each new address."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "max-age=86400" if path.endswith(".svg") else "no-cache"
        return response


def add_pages(app: FastAPI, door: Door) -> None:
    for path, view in (start_pages.VIEWS | run_pages.VIEWS | record_pages.VIEWS).items():
        app.add_api_route(path, _page(door, view), include_in_schema=False)
    for path, operation in _KEYSTROKES.items():
        app.add_api_route(path, _keystroke(door, operation), methods=["POST"], include_in_schema=False)
    app.mount("/static", _Static(directory=_HERE / "static"))
    app.mount("/example", StaticFiles(directory=_HERE.parents[1] / "example"))


def _page(door: Door, view: View) -> Callable[[Request], Response]:
    def endpoint(http: Request) -> Response:
        visit = Visit(http, door)
        try:
            return follow_link(http) or view(visit)
        except NoSecret:
            return visit.render_plain("secret", 401)
        except NotLoggedIn:
            return RedirectResponse("/login?" + urlencode({"next": f"{http.url.path}?{http.url.query}"}), 303)
        except REFUSALS as error:
            # The status is the one that the API gives for the same refusal.
            status = http.app.exception_handlers[InputError](http, error).status_code
            return visit.render_plain("refusal", status, message=str(error).encode(errors="replace").decode())

    return endpoint


def _keystroke(door: Door, operation: Operation[Any, Queue]) -> Callable[[Request], Any]:
    """The reply to an answer is the next page, so that a keystroke takes one request."""

    async def endpoint(http: Request) -> Response:
        visit = Visit(http, door)
        caller = await run_in_threadpool(lambda: visit.caller)
        async with AsyncExitStack() as uploads:
            request = await read_request(http, operation.request, uploads)
        return await run_in_threadpool(lambda: run_pages.queue_page(visit, door.perform(operation, request, caller)))

    return endpoint
