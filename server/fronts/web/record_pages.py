"""The pages of the record: a decision, any other node, memory, what waits for approval, and questions about it all."""

from contextlib import suppress

from fastapi import Response

from harmolog.primitives.errors import InputError
from harmolog.server.fronts.web.run_pages import function_of
from harmolog.server.fronts.web.visit import View, Visit
from harmolog.server.operations.approvals import Waiting, list_unapproved
from harmolog.server.operations.asking import list_queries
from harmolog.server.operations.browsing import show_decision, summarize_run
from harmolog.server.operations.history import decision_history
from harmolog.server.operations.libraries import list_libraries
from harmolog.server.operations.listings import list_runs
from harmolog.server.operations.memory import list_memory
from harmolog.server.operations.nodes import show_node
from harmolog.server.operations.retraction import preview_retraction
from harmolog.server.operations.sources import list_standards

_PAGE, _RUNS = 50, 20
_EXAMPLES = ("Which questions are open?", "How many decisions did each person make?", "Which decisions were retracted?")


def decision(visit: Visit) -> Response:
    shown = visit.ask(show_decision)
    return visit.render(
        "decision",
        briefing=shown,
        function=function_of(visit, shown),
        run=visit.do(summarize_run, run=shown.decision.run) if shown.decision.run else None,
        curates=visit.may_curate(shown.project) and not shown.decision.erased,
        waiting=_waiting(visit, shown.project, shown.decision.id) if shown.decision.by == "user" else None,
        history=visit.do(decision_history, decision=shown.decision.id).steps,
        node=visit.ask(show_node, node=shown.decision.id, limit=_PAGE),
        limit=_PAGE,
    )


def retraction(visit: Visit) -> Response:
    shown, preview = visit.ask(show_decision), visit.ask(preview_retraction)
    return visit.render("retraction", briefing=shown, preview=preview, curates=visit.may_curate(shown.project))


def node(visit: Visit) -> Response:
    shown, preview = visit.ask(show_node, limit=_PAGE), None
    if shown.step.type == "import" and visit.may_curate(shown.project):
        # It is refused where nothing of the import is left.
        with suppress(InputError):
            preview = visit.do(preview_retraction, decision=shown.step.id)
    return visit.render("node", node=shown, preview=preview, limit=_PAGE)


def memory(visit: Visit) -> Response:
    project = visit.project_among(list(visit.me.roles))
    page = visit.ask(list_memory, project=project, limit=_PAGE)
    on_page = _waiting(visit, project, *(entry.decision.id for entry in page.entries))
    return visit.render(
        "memory",
        project=project,
        memory=page,
        unapproved=[decision.id for decision in on_page.decisions] if on_page else [],
        libraries=visit.do(list_libraries, project=project).libraries,
        waiting=_waiting(visit, project),
        standards=visit.do(list_standards, project=project).standards,
        curates=visit.may_curate(project),
        limit=_PAGE,
    )


def approvals(visit: Visit) -> Response:
    waiting = visit.ask(list_unapproved, project=visit.project_among(list(visit.me.roles)), limit=_PAGE)
    return visit.render("approvals", waiting=waiting, curates=visit.may_curate(waiting.project), limit=_PAGE)


def _waiting(visit: Visit, project: str, *among: str) -> Waiting | None:
    """None for the default project, until something is put in it."""
    if project not in visit.me.roles:
        return None
    return visit.do(list_unapproved, project=project, decisions=list(among), limit=len(among) or 1)


def ask(visit: Visit) -> Response:
    return visit.render(
        "ask", runs=visit.do(list_runs, limit=_RUNS).runs, examples=_EXAMPLES, queries=visit.do(list_queries).queries
    )


VIEWS: dict[str, View] = {
    "/decisions/{decision}": decision,
    "/decisions/{decision}/retraction": retraction,
    "/nodes/{node}": node,
    "/memory": memory,
    "/approvals": approvals,
    "/ask": ask,
}
