"""The pages before a run: what there is, a new run, and one's own account."""

from fastapi import Response

from harmolog.server.door.access import DEFAULT_PROJECT
from harmolog.server.errors import Forbidden
from harmolog.server.fronts.api.guard import MAX_REQUEST_BYTES
from harmolog.server.fronts.api.logins import require_secret
from harmolog.server.fronts.web.visit import View, Visit
from harmolog.server.operations.approvals import list_unapproved
from harmolog.server.operations.listings import list_runs
from harmolog.server.operations.logins import list_tokens
from harmolog.server.operations.sources import list_datasets, list_standards
from harmolog.server.sources.standards import BUILT_IN

_RUNS = 20


def home(visit: Visit) -> Response:
    runs, datasets = visit.ask(list_runs, limit=_RUNS), visit.ask(list_datasets).datasets
    projects = dict.fromkeys(run.project for run in runs.runs if visit.may_curate(run.project))
    waiting = [visit.do(list_unapproved, project=project, limit=1) for project in projects]
    return visit.render("home", runs=runs, limit=_RUNS, datasets=datasets, waiting=waiting, may_start=_may_start(visit))


def new_run(visit: Visit) -> Response:
    if not _may_start(visit):
        raise Forbidden("Starting a run takes the role curator in a project. Ask an admin for it.")
    projects = visit.curated or [DEFAULT_PROJECT]
    project = visit.project_among(projects)
    exists = project in visit.me.roles
    return visit.render(
        "new",
        project=project,
        projects=projects,
        datasets=visit.do(list_datasets, project=project).datasets if exists else [],
        standards=visit.do(list_standards, **({"project": project} if exists else {})).standards,
        default=BUILT_IN,
        max_bytes=MAX_REQUEST_BYTES,
    )


def _may_start(visit: Visit) -> bool:
    return visit.me.admin or bool(visit.curated)


def login(visit: Visit) -> Response:
    require_secret(visit.http, visit.door)
    return visit.render_plain("login")


def account(visit: Visit) -> Response:
    has_account = visit.me.known != "self-asserted"
    return visit.render("account", tokens=visit.do(list_tokens).tokens if has_account else None)


VIEWS: dict[str, View] = {"/": home, "/new": new_run, "/login": login, "/account": account}
