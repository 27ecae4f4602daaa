"""The pages of the record: a decision, any other node, memory, and questions about it all."""

from fastapi import Response

from harmolog.server.door.access import DEFAULT_PROJECT
from harmolog.server.operations.browsing import show_decision, summarize_run
from harmolog.server.operations.history import decision_history
from harmolog.server.operations.libraries import list_libraries
from harmolog.server.operations.listings import list_runs
from harmolog.server.operations.memory import list_memory
from harmolog.server.operations.nodes import show_node
from harmolog.server.operations.retraction import preview_retraction
from harmolog.server.web.run_pages import function_of
from harmolog.server.web.visit import View, Visit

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
        history=visit.do(decision_history, decision=shown.decision.id).steps,
        node=visit.ask(show_node, node=shown.decision.id, limit=_PAGE),
        limit=_PAGE,
    )


def retraction(visit: Visit) -> Response:
    shown, preview = visit.ask(show_decision), visit.ask(preview_retraction)
    return visit.render("retraction", briefing=shown, preview=preview, curates=visit.may_curate(shown.project))


def node(visit: Visit) -> Response:
    return visit.render("node", node=visit.ask(show_node, limit=_PAGE), limit=_PAGE)


def memory(visit: Visit) -> Response:
    projects = list(visit.me.roles) or [DEFAULT_PROJECT]
    project = visit.asked.get("project") or (DEFAULT_PROJECT if DEFAULT_PROJECT in projects else projects[0])
    return visit.render(
        "memory",
        project=project,
        memory=visit.ask(list_memory, project=project, limit=_PAGE),
        libraries=visit.do(list_libraries, project=project).libraries,
        curates=visit.may_curate(project),
        limit=_PAGE,
    )


def ask(visit: Visit) -> Response:
    return visit.render("ask", runs=visit.do(list_runs, limit=_RUNS).runs, examples=_EXAMPLES)


VIEWS: dict[str, View] = {
    "/decisions/{decision}": decision,
    "/decisions/{decision}/retraction": retraction,
    "/nodes/{node}": node,
    "/memory": memory,
    "/ask": ask,
}
