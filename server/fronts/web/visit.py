"""One request for a page: who asks, the operations that it performs for them, and the page that it becomes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from harmolog.server.door.access import DEFAULT_PROJECT
from harmolog.server.door.caller import Caller
from harmolog.server.door.door import Door
from harmolog.server.door.operation import In, Operation, Out
from harmolog.server.door.requests import PageRequest
from harmolog.server.fronts.api.logins import caller_of
from harmolog.server.fronts.web.templating import templates
from harmolog.server.operations.logins import Me, show_me


@dataclass
class Visit:
    http: Request
    door: Door

    @cached_property
    def caller(self) -> Caller:
        return replace(caller_of(self.http, self.door), front="web")

    @cached_property
    def me(self) -> Me:
        return self.do(show_me)

    @cached_property
    def asked(self) -> dict[str, str]:
        """The query, without the fields that a form sent empty."""
        return {name: value for name, value in self.http.query_params.items() if value}

    @property
    def offset(self) -> int:
        """Where the page's list starts."""
        return PageRequest.parse({"offset": self.asked.get("offset", 0)}).offset

    def do(self, operation: Operation[In, Out], /, **fields: Any) -> Out:
        # First, so that a stranger is told nothing but that.
        caller = self.caller
        return self.door.perform(operation, operation.request.parse(fields), caller)

    def ask(self, operation: Operation[In, Out], /, **fields: Any) -> Out:
        """Performs an operation with `fields`, and with all that the address says to it."""
        said = self.asked | self.http.path_params
        return self.do(operation, **{k: v for k, v in said.items() if k in operation.request.model_fields} | fields)

    def project_among(self, projects: list[str]) -> str:
        """The one that the address names, or else the likeliest of `projects`."""
        likeliest = DEFAULT_PROJECT if DEFAULT_PROJECT in projects or not projects else projects[0]
        return self.asked.get("project", likeliest)

    def may_curate(self, project: str) -> bool:
        return self.may_administer(project) or self.me.roles.get(project) == "curator"

    @property
    def curated(self) -> list[str]:
        return [project for project in self.me.roles if self.may_curate(project)]

    def may_administer(self, project: str) -> bool:
        return self.me.admin or self.me.roles.get(project) == "admin"

    @property
    def administers(self) -> bool:
        return self.me.admin or "admin" in self.me.roles.values()

    def query(self, **changes: object) -> str:
        """The page's own query with some fields changed, or dropped by None."""
        return "?" + urlencode({name: value for name, value in (self.asked | changes).items() if value is not None})

    def render(self, template: str, /, **shown: object) -> Response:
        return self.render_plain(template, 200, me=self.me, **shown)

    def render_plain(self, template: str, status: int = 200, /, **shown: object) -> Response:
        """Without the caller's name, which cannot be had before a login or without the database."""
        page = templates().get_template(f"{template}.html")
        return HTMLResponse(page.render({"me": None, "visit": self, "asked": self.asked} | shown), status)


View = Callable[[Visit], Response]
