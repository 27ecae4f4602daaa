"""What changed, and when."""

from datetime import datetime

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.queries import history
from harmolog.lineage.queries.runs import Output, latest_output, output_of
from harmolog.primitives.errors import InputError
from harmolog.server.door.access import enter_decision, enter_run
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.story import Step, steps_of, with_endings


class DecisionHistoryRequest(PageRequest):
    decision: str


class RunHistoryRequest(RunRequest, PageRequest):
    pass


class History(Result):
    total: int
    steps: list[Step]
    """Oldest first."""


@operation(Effect.READS, "GET /decisions/{decision}/history", role=Role.VIEWER)
def decision_history(work: Work, request: DecisionHistoryRequest) -> History:
    """List every word on a decision's question in its run: asked, answered, corrected, retracted."""
    steps = with_endings(work.connection, history.revisions(work.connection, enter_decision(work, request.decision).id))
    return History(total=len(steps), steps=request.page(steps))


@operation(Effect.READS, "GET /runs/{run}/history", role=Role.VIEWER)
def run_history(work: Work, request: RunHistoryRequest) -> History:
    """List a run's start, people's decisions, retractions, outputs and exports."""
    total, ids = history.run_events(work.connection, enter_run(work, request.run), request.limit, request.offset)
    return History(total=total, steps=steps_of(work.connection, ids))


class AsOfRequest(RunRequest, PageRequest):
    time: str
    """In ISO 8601, such as 2026-03-01T14:30Z. With no zone it is local, and a bare date means the end of that day."""


class RunAsOf(Result):
    run: str
    time: datetime
    output: Output | None
    """The newest at that time."""
    questions: int
    total: int
    decisions: list[Decision]
    """A page of the decisions and questions that stood then. `standing` says what has become of each since."""


@operation(Effect.READS, "GET /runs/{run}/as-of", role=Role.VIEWER)
def run_as_of(work: Work, request: AsOfRequest) -> RunAsOf:
    """Show a run as it was at a time."""
    run, time = enter_run(work, request.run), _parse_time(request.time)
    if run.time and time < run.time:
        raise InputError(f"Run {run.id} had not started by then. It started at {run.time.isoformat()}.")
    decisions = history.decisions_at(work.connection, run.id, time)
    output = latest_output(work.connection, run.id, time)
    return RunAsOf(
        run=run.id,
        time=time,
        output=output_of(output) if output else None,
        questions=sum(decision.status == "open" for decision in decisions),
        total=len(decisions),
        decisions=request.page(decisions),
    )


def _parse_time(typed: str) -> datetime:
    """Times are printed in whole seconds, so one typed that way takes in all of its second."""
    text = typed.strip().replace(" UTC", "Z")
    try:
        time = datetime.fromisoformat(text)
        if len(text) <= len("2026-03-01"):
            time = time.replace(hour=23, minute=59, second=59)
        return (time if "." in text else time.replace(microsecond=999_999)).astimezone()
    except (ValueError, OverflowError):
        raise InputError(f"{typed!r} is not a time. Write it as 2026-03-01, or as 2026-03-01T14:30:00Z.") from None
