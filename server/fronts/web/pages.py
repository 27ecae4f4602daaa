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
from harmolog.server.fronts.web import admin_pages, audit_pages, record_pages, run_pages, start_pages
from harmolog.server.fronts.web.visit import View, Visit
from harmolog.server.operations.bundles import diff_bundles, explain_bundle, verify_bundle, verify_report
from harmolog.server.operations.impact import cell_impact
from harmolog.server.operations.queue import answer_in_queue, undo
from harmolog.server.operations.receipts import explain_receipt
from harmolog.server.operations.steps import preview_step
from harmolog.server.operations.verification import verify, verify_against

_HERE = Path(__file__).parent
VIEWS = start_pages.VIEWS | run_pages.VIEWS | record_pages.VIEWS | audit_pages.VIEWS | admin_pages.VIEWS
# Forms whose reply is markup, with its template. With none it is the queue, so that a keystroke is one request.
_FORMS: dict[str, tuple[Operation[Any, Any], str | None]] = {
    "/runs/{run}/answer": (answer_in_queue, None),
    "/runs/{run}/undo": (undo, None),
    "/runs/{run}/steps/preview": (preview_step, "step"),
    "/runs/{run}/replays/explain": (explain_receipt, "story"),
    "/audit/record": (verify, "proof"),
    "/audit/against": (verify_against, "proof"),
    "/audit/bundle": (verify_bundle, "proof"),
    "/audit/report": (verify_report, "proof"),
    "/audit/explain": (explain_bundle, "story"),
    "/audit/diff": (diff_bundles, "diff"),
    "/audit/cell": (cell_impact, "cell"),
}


class _Static(StaticFiles):
    """Scripts and styles are checked anew, so that an upgrade shows. The icon is wanted at each new address."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "max-age=86400" if path.endswith(".svg") else "no-cache"
        return response


def add_pages(app: FastAPI, door: Door) -> None:
    for path, view in VIEWS.items():
        app.add_api_route(path, _page(door, view), include_in_schema=False)
    for path, (operation, template) in _FORMS.items():
        app.add_api_route(path, _form(door, operation, template), methods=["POST"], include_in_schema=False)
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


def _form(door: Door, operation: Operation[Any, Any], template: str | None) -> Callable[[Request], Any]:
    def respond(visit: Visit, request: Any) -> Response:
        reply = door.perform(operation, request, visit.caller)
        if template is None:
            return run_pages.queue_page(visit, reply)
        return visit.render_plain(f"replies/{template}", request=request, reply=reply)

    async def endpoint(http: Request) -> Response:
        visit = Visit(http, door)
        # Before the body is read, so that a stranger cannot upload.
        await run_in_threadpool(lambda: visit.caller)
        async with AsyncExitStack() as uploads:
            return await run_in_threadpool(respond, visit, await read_request(http, operation.request, uploads))

    return endpoint
