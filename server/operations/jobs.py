"""Doing long work in the background, and watching it."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, insert, select, update
from sqlmodel import col

from harmolog.lineage.errors import Erased
from harmolog.lineage.graph.batch import new_id
from harmolog.lineage.graph.projects import get_project
from harmolog.lineage.graph.reading import among, get_node, read_payload
from harmolog.primitives.errors import InputError
from harmolog.server.admin.jobs import QUEUE, JobRow, cancel, count_workers, enqueue
from harmolog.server.door.access import enter_project, enter_run, may_see, visible_ids
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name, PageRequest, ProjectFilter, ProjectRequest
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.operations.runs import Goal, ResumeRequest, StartRequest, resume, start_run
from harmolog.server.operations.sources import AddDatasetRequest, AddedDataset, add_dataset
from harmolog.server.operations.verification import VerifyRequest
from harmolog.server.runs.view import RunView
from harmolog.server.sources.datasets import default_name
from harmolog.server.sources.uploads import store_uploads, uploaded_request

Status = Literal["waiting", "running", "done", "failed", "cancelled"]
_STATUS: dict[str, Status] = {"todo": "waiting", "doing": "running", "succeeded": "done", "failed": "failed"}


class Job(Result):
    job: str
    operation: str
    run: str | None
    """A run of large files is there once the worker has read them."""
    author: str
    time: datetime
    status: Status = "waiting"
    progress: str = ""
    """What it is doing, in words."""
    error: str | None = None
    result: dict[str, Any] | None = None
    """For a job that is not on a run. A run is its own result."""


class UploadsRequest(ProjectRequest):
    uploads: list[str]


class UploadedRunRequest(UploadsRequest, ResumeRequest):
    pass


@operation(Effect.WRITES, "POST /jobs/run", role=Role.CURATOR)
def run_in_background(work: Work, request: StartRequest) -> Job:
    """Store the files and start a run, and leave the rest to a worker.

    With a file of over 8 MiB, the worker also reads the files and starts the run. A refusal is then the job's `error`.
    """
    goal = request.model_dump(include=set(Goal.model_fields))
    if not any(file.is_large for file in request.files):
        return _submit(work, "resume", goal | {"run": start_run.function(work, request).run})
    stored = _uploads(work, request, request.names or list(map(default_name, request.files)))
    return _submit(work, "run_uploads", goal | stored | {"run": new_id("run")})


@operation(Effect.WRITES, "POST /jobs/dataset", role=Role.CURATOR)
def add_dataset_in_background(work: Work, request: AddDatasetRequest) -> Job:
    """Store a file, and have a worker read it as a version of a dataset. The job's `result` has the `dataset`."""
    return _submit(work, "add_upload", _uploads(work, request, [request.name or default_name(request.file)]))


def _uploads(work: Work, request: StartRequest | AddDatasetRequest, datasets: list[str]) -> dict[str, Any]:
    enter_project(work, request.project, create=True)
    return {"project": request.project, "uploads": store_uploads(work, request, datasets)}


@operation(Effect.LEADS, role=Role.CURATOR)
def run_uploads(work: Work, request: UploadedRunRequest) -> RunView:
    """Start the run that the uploads came for, unless an earlier try has, and go on with it."""
    enter_project(work, request.project)
    if not get_node(work.connection, request.run, "run"):
        with uploaded_request(work, request.uploads, StartRequest) as start:
            start._id = request.run
            work.perform(start_run, start)
    return resume.function(work, request)


@operation(Effect.LEADS, role=Role.CURATOR)
def add_upload(work: Work, request: UploadsRequest) -> AddedDataset:
    """Make an upload a version of a dataset, once however often it is tried."""
    enter_project(work, request.project)
    with uploaded_request(work, request.uploads, AddDatasetRequest) as adding:
        work.caller = replace(work.caller, idempotency_key=request.uploads[0])
        return work.perform(add_dataset, adding)


@operation(Effect.WRITES, "POST /jobs/resume", role=Role.CURATOR)
def resume_in_background(work: Work, request: ResumeRequest) -> Job:
    """Have a worker go on with a run, as after answers that wrote no output."""
    return _submit(work, "resume", request.model_dump() | {"run": enter_run(work, request.run).id})


class VerifyJobRequest(VerifyRequest):
    project: Name


@operation(Effect.WRITES, "POST /jobs/verify", role=Role.VIEWER)
def verify_in_background(work: Work, request: VerifyJobRequest) -> Job:
    """Have a worker verify a project's record."""
    return _submit(work, "verify", {"project": enter_project(work, request.project).name, "heads": request.heads})


@operation(Effect.WRITES, "POST /jobs/refresh", role=Role.CURATOR)
def refresh_in_background(work: Work, request: ProjectRequest) -> Job:
    """Have a worker give each stale run of a project a new output."""
    return _submit(work, "refresh", {"project": enter_project(work, request.project).name})


def _submit(work: Work, name: str, request: dict[str, Any]) -> Job:
    actor, project_id = work.caller.actor, work.project_id
    job = Job(job=new_id("job"), operation=name, run=request.get("run"), author=actor.name, time=datetime.now(UTC))
    row = {"id": job.job, "project_id": project_id, "request": request, "actor": actor.name, "actor_known": actor.known}
    row |= job.model_dump(include={"operation", "run", "time", "progress"})

    def store(connection: Connection) -> None:
        connection.execute(insert(JobRow).values(queue_id=enqueue(connection, job.job), **row))

    work.outcome["job"] = job.job
    work.batch.effects.append(store)
    return job


class JobRequest(Request):
    job: str


@operation(Effect.READS, "GET /jobs/{job}", role=Role.VIEWER)
def show_job(work: Work, request: JobRequest) -> Job:
    """Say how a job is doing."""
    return _job(work.connection, _enter_job(work, request.job))


class JobsRequest(ProjectFilter, PageRequest):
    pass


class Jobs(Result):
    jobs: list[Job]
    workers: int
    """How many workers are alive. With none, jobs wait."""


@operation(Effect.READS, "GET /jobs", role=Role.VIEWER)
def list_jobs(work: Work, request: JobsRequest) -> Jobs:
    """List jobs, newest first."""
    visible = among(JobRow.project_id, visible_ids(work, request.project))
    rows = _rows(work.connection, visible, request.limit, request.offset)
    return Jobs(jobs=[_job(work.connection, row) for row in rows], workers=count_workers(work.connection))


@operation(Effect.WRITES, "POST /jobs/{job}/cancel", role=Role.CURATOR)
def cancel_job(work: Work, request: JobRequest) -> Job:
    """Cancel a job. One that is running stops before its next step, and what it has recorded stays."""
    row = _enter_job(work, request.job)
    job = _require_status(_job(work.connection, row), "waiting", "running")
    work.batch.effects.append(lambda connection: cancel(connection, row.queue_id))
    return job.model_copy(update={"status": "cancelled"}) if job.status == "waiting" else job


@operation(Effect.WRITES, "POST /jobs/{job}/retry", role=Role.CURATOR)
def retry_job(work: Work, request: JobRequest) -> Job:
    """Try a failed or cancelled job again, as a new job of yours."""
    row = _enter_job(work, request.job)
    _require_status(_job(work.connection, row), "failed", "cancelled")
    return _submit(work, row.operation, row.request)


class EndJobRequest(JobRequest):
    error: str | None = None
    result: dict[str, Any] | None = None


@operation(Effect.WRITES, role=Role.VIEWER)
def end_job(work: Work, request: EndJobRequest) -> Result:
    """Record a job's result or error. Either may quote cells, so they are kept as this record's payload."""
    _enter_job(work, request.job)
    work.execute(update(JobRow).where(col(JobRow.id) == request.job).values(ending=work.activity.id))
    return Result()


def _require_status(job: Job, *statuses: Status) -> Job:
    if job.status not in statuses:
        raise InputError(f"Job {job.job} is {job.status}, not {' or '.join(statuses)}.")
    return job


def _enter_job(work: Work, id: str) -> Any:
    rows = _rows(work.connection, col(JobRow.id) == id, 1, 0)
    if not rows or not may_see(work, rows[0].project_id):
        raise NotFound("job", id, ())
    work.about.update(rows[0].request.get("uploads", ()))
    if rows[0].run and get_node(work.connection, rows[0].run, "run"):
        enter_run(work, rows[0].run)
    else:
        enter_project(work, get_project(work.connection, rows[0].project_id).name)
    work.outcome["job"] = id
    return rows[0]


def _rows(connection: Connection, condition: ColumnElement[bool], limit: int, offset: int) -> list[Any]:
    query = select(JobRow, QUEUE.c.status).join(QUEUE, QUEUE.c.id == JobRow.queue_id).where(condition)
    return list(connection.execute(query.order_by(col(JobRow.time).desc()).limit(limit).offset(offset)))


def _job(connection: Connection, row: Any) -> Job:
    status, ending = _STATUS.get(row.status, "cancelled"), {}
    if row.ending:
        with suppress(Erased):
            ending = read_payload(connection, row.ending)["request"]
    failure = "It failed each time that it was tried. See the worker's log." if status == "failed" else None
    return Job(
        job=row.id,
        operation=row.operation,
        run=row.run,
        author=row.actor,
        time=row.time,
        status=status,
        progress=row.progress if status == "running" else "",
        error=ending.get("error", failure),
        result=ending.get("result"),
    )
