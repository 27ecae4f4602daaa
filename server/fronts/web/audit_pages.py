"""The pages of an auditor: proving the record, comparing outputs, and following what something touched."""

from contextlib import suppress

from fastapi import Response

from harmolog.primitives.errors import InputError
from harmolog.server.fronts.web.visit import View, Visit
from harmolog.server.operations.bundles import show_key
from harmolog.server.operations.diff import diff
from harmolog.server.operations.impact import impact
from harmolog.server.operations.listings import list_runs

_PAGE = 50


def audit(visit: Visit) -> Response:
    key = None
    # A server need not have a home that it can keep a key in.
    with suppress(InputError):
        key = visit.do(show_key)
    return visit.render("audit", key=key)


def compare(visit: Visit) -> Response:
    runs, found, refusal = visit.do(list_runs, limit=_PAGE).runs, None, None
    try:
        found = visit.ask(diff, limit=_PAGE) if "after" in visit.asked else None
    except InputError as error:
        refusal = str(error)
    return visit.render("compare", runs=runs, diff=found, refusal=refusal, limit=_PAGE)


def touched(visit: Visit) -> Response:
    return visit.render("impact", impact=visit.ask(impact, limit=_PAGE), limit=_PAGE)


VIEWS: dict[str, View] = {"/audit": audit, "/compare": compare, "/impact": touched}
