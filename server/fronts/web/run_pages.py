"""The pages of one run."""

from fastapi import Response

from harmolog.server.fronts.web.visit import View, Visit
from harmolog.server.operations.browsing import digest_run, list_cells, list_decisions, summarize_run
from harmolog.server.operations.checks import check
from harmolog.server.operations.distributions import list_distributions
from harmolog.server.operations.explain import explain
from harmolog.server.operations.functions import FunctionView, show_function
from harmolog.server.operations.history import run_as_of, run_history
from harmolog.server.operations.queue import Queue, show_queue
from harmolog.server.operations.receipts import list_receipts
from harmolog.server.operations.steps import Steps, list_steps
from harmolog.server.operations.withheld import list_withheld
from harmolog.server.runs.briefing import Briefing
from harmolog.server.runs.kinds.registry import KINDS
from harmolog.server.runs.view import RunSummary

_DECISIONS, _ROWS, _EVENTS, _CHARTS = 100, 50, 50, 12


def overview(visit: Visit) -> Response:
    run = visit.ask(digest_run)
    if run.output is None or run.status == "erased":
        return _render(visit, "overview", run, checked=None)
    return _render(
        visit,
        "overview",
        run,
        checked=visit.do(check, run=run.run),
        attributes=visit.ask(list_distributions, limit=_CHARTS).attributes,
        limit=_CHARTS,
    )


def steps(visit: Visit) -> Response:
    summary = visit.ask(summarize_run)
    listed = Steps(steps=[], targets={}) if summary.status == "erased" else visit.ask(list_steps)
    return _render(visit, "steps", summary, steps=listed.steps, targets=listed.targets)


def questions(visit: Visit) -> Response:
    return queue_page(visit, visit.ask(show_queue))


def queue_page(visit: Visit, queue: Queue) -> Response:
    # What changed is told only where a review starts and ends.
    is_next = queue.position <= 1 and any(dataset.version > 1 for dataset in queue.summary.datasets)
    updates = visit.do(digest_run, run=queue.summary.run).updates if is_next else []
    function = function_of(visit, queue.briefing)
    return _render(visit, "review", queue.summary, queue=queue, function=function, updates=updates)


def function_of(visit: Visit, briefing: Briefing | None) -> FunctionView | None:
    """Nobody should approve a transform without seeing what it does."""
    decision = briefing.decision if briefing else None
    if (
        decision
        and KINDS[decision.kind].holds_code
        and decision.step
        and decision.run
        and decision.standing == "current"
    ):
        return visit.do(show_function, decision=decision.id)
    return None


def decisions(visit: Visit) -> Response:
    found = visit.ask(list_decisions, limit=_DECISIONS)
    return _render(visit, "decisions", visit.ask(summarize_run), found=found, limit=_DECISIONS)


def output(visit: Visit) -> Response:
    summary = visit.ask(summarize_run)
    if summary.output is None or summary.status == "erased":
        return _render(visit, "output", summary, cells=None, story=None)
    story = visit.ask(explain, offset=0) if "column" in visit.asked else None
    # A link to a cell names no page.
    offset = (story.row - 1) // _ROWS * _ROWS if story and story.row else visit.offset
    first = next((table.name for table in summary.output.tables), None)
    table = story.table if story and story.table else visit.asked.get("table", first)
    cells = visit.ask(list_cells, table=table, limit=_ROWS, offset=offset)
    return _render(visit, "output", summary, cells=cells, table=table, story=story, offset=offset, limit=_ROWS)


def record(visit: Visit) -> Response:
    run, history = visit.ask(digest_run), visit.ask(run_history, limit=_EVENTS)
    return _render(visit, "record", run, history=history, limit=_EVENTS)


def as_of(visit: Visit) -> Response:
    """The pages give every time in UTC, and a browser's field for one has no zone."""
    found = visit.ask(run_as_of, time=f"{visit.asked.get('time', '')}Z", limit=_DECISIONS)
    return _render(visit, "as_of", visit.ask(summarize_run), tab="record", found=found, limit=_DECISIONS)


def replays(visit: Visit) -> Response:
    summary = visit.ask(summarize_run)
    receipts = visit.ask(list_receipts).receipts if summary.output else []
    return _render(visit, "replays", summary, tab="overview", receipts=receipts)


def withheld(visit: Visit) -> Response:
    found = visit.ask(list_withheld, limit=_DECISIONS)
    return _render(visit, "withheld", visit.ask(summarize_run), found=found, limit=_DECISIONS)


def _render(visit: Visit, template: str, summary: RunSummary, **shown: object) -> Response:
    curates = visit.may_curate(summary.project) and summary.status != "erased"
    return visit.render(template, run=summary, curates=curates, **{"tab": template} | shown)


VIEWS: dict[str, View] = {
    "/runs/{run}": questions,
    "/runs/{run}/overview": overview,
    "/runs/{run}/steps": steps,
    "/runs/{run}/decisions": decisions,
    "/runs/{run}/output": output,
    "/runs/{run}/record": record,
    "/runs/{run}/as-of": as_of,
    "/runs/{run}/replays": replays,
    "/runs/{run}/withheld": withheld,
}
