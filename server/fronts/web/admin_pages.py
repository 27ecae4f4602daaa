"""The pages that run a server: accounts, projects, standards and vocabularies, erasure, and jobs."""

from fastapi import Response

from harmolog.server.door.access import DEFAULT_PROJECT
from harmolog.server.errors import Forbidden
from harmolog.server.fronts.web.visit import View, Visit
from harmolog.server.operations.accounts import list_members, list_users
from harmolog.server.operations.approvals import list_unapproved
from harmolog.server.operations.erasure import preview_erasure
from harmolog.server.operations.jobs import list_jobs, show_job
from harmolog.server.operations.libraries import list_libraries
from harmolog.server.operations.logins import list_tokens
from harmolog.server.operations.memory import list_stale
from harmolog.server.operations.sources import list_datasets, list_standards, show_standard
from harmolog.server.operations.vocabularies import list_vocabularies, search_vocabularies

_PAGE = 50


def admin(visit: Visit) -> Response:
    if not visit.administers:
        raise Forbidden("This page is for the admins of the server or of a project.")
    users = visit.do(list_users).users if visit.me.admin else None
    return visit.render("admin", users=users, tokens=visit.do(list_tokens).tokens if users else [])


def project(visit: Visit) -> Response:
    name = visit.project_among([name for name in visit.me.roles if visit.may_administer(name)])
    if not visit.may_administer(name):
        raise Forbidden("This page is for the project's admins.")
    return visit.render(
        "project",
        project=name,
        members=visit.do(list_members, project=name).members,
        users=visit.do(list_users).users if visit.me.admin else None,
        waiting=visit.do(list_unapproved, project=name, limit=1),
        libraries=visit.do(list_libraries, project=name).libraries,
        datasets=visit.do(list_datasets, project=name).datasets,
    )


def erasure(visit: Visit) -> Response:
    return visit.render("erasure", erasure=visit.ask(preview_erasure))


def standards(visit: Visit) -> Response:
    vocabularies = visit.do(list_vocabularies).vocabularies
    terms = visit.ask(search_vocabularies).terms if vocabularies and "text" in visit.asked else None
    known = visit.do(list_standards, project=_seen_from(visit)).standards
    return visit.render("standards", standards=known, vocabularies=vocabularies, terms=terms)


def standard(visit: Visit) -> Response:
    name = _seen_from(visit)
    shown = visit.ask(show_standard, project=name, limit=_PAGE)
    stale = visit.ask(list_stale, project=name, limit=_PAGE) if name in visit.me.roles else None
    return visit.render("standard", standard=shown, stale=stale, limit=_PAGE)


def _seen_from(visit: Visit) -> str:
    return visit.project_among(list(visit.me.roles) or [DEFAULT_PROJECT])


def jobs(visit: Visit) -> Response:
    found = {name: visit.do(list_jobs, project=name, limit=_PAGE) for name in visit.me.roles}
    return visit.render("jobs", found=found)


def job(visit: Visit) -> Response:
    return visit.render("job", job=visit.ask(show_job))


VIEWS: dict[str, View] = {
    "/admin": admin,
    "/project": project,
    "/erasure": erasure,
    "/standards": standards,
    "/standard": standard,
    "/jobs": jobs,
    "/jobs/{job}": job,
}
