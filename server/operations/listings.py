"""Looking at projects, runs, questions and outputs."""

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import IS_OPEN, MOST_ROWS_FIRST, count_decisions, find_decisions, of_run
from harmolog.lineage.graph.projects import ProjectHead
from harmolog.lineage.queries import runs
from harmolog.server.door.access import enter_run, visible_ids, visible_projects
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import PageRequest, ProjectFilter, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.view import RunSummary, RunView, summary_of, view_of


class Projects(Result):
    projects: list[ProjectHead]


@operation(Effect.READS, "GET /projects", role=Role.VIEWER)
def list_projects(work: Work, request: Request) -> Projects:
    """List the projects, each with the head of its chain."""
    return Projects(projects=visible_projects(work))


class RunsRequest(ProjectFilter, PageRequest):
    pass


class Runs(Result):
    total: int
    runs: list[RunSummary]


@operation(Effect.READS, "GET /runs", role=Role.VIEWER)
def list_runs(work: Work, request: RunsRequest) -> Runs:
    """List runs, newest first."""
    found = runs.list_runs(work.connection, visible_ids(work, request.project))
    return Runs(total=len(found), runs=[summary_of(work.connection, run) for run in request.page(found)])


@operation(Effect.READS, "GET /runs/{run}", role=Role.VIEWER)
def show_run(work: Work, request: RunRequest) -> RunView:
    """Show a run with all its questions and decisions."""
    return view_of(load_run(work.connection, enter_run(work, request.run)))


class QuestionsRequest(RunRequest, PageRequest):
    pass


class Questions(Result):
    run: str
    total: int
    questions: list[Decision]


@operation(Effect.READS, "GET /runs/{run}/questions", role=Role.VIEWER)
def list_questions(work: Work, request: QuestionsRequest) -> Questions:
    """List a run's open questions, those that affect the most rows first."""
    run = enter_run(work, request.run)
    open_here = (of_run(run.id), IS_OPEN)
    page = find_decisions(
        work.connection, *open_here, order=MOST_ROWS_FIRST, limit=request.limit, offset=request.offset
    )
    return Questions(run=run.id, total=count_decisions(work.connection, *open_here), questions=page)
