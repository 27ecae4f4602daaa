"""Commands that run the server and its workers, and watch their jobs."""

from typing import Annotated

from typer import Argument, Option, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import perform
from harmolog.server.fronts.cli.terminal import print_job, print_json, print_table, say, when
from harmolog.server.settings import Settings

commands = Typer()
jobs = Typer(help="List, cancel and retry background jobs.", no_args_is_help=True)
commands.add_typer(jobs, name="jobs")
JobId = Annotated[str, Argument(metavar="JOB")]


@commands.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="The port; 0 for any free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs an admin's account.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(metavar="NAME", help="A name that clients use; repeatable.")] = None,
    no_worker: Annotated[bool, Option("--no-worker", help="Leave jobs to `harmolog worker`.")] = False,
) -> None:
    """Serve the web app and the REST API."""
    from harmolog.server.fronts.serving import serve_forever

    serve_forever(Settings.from_environment(), host, port, allow_host or [], with_worker=not no_worker)


@commands.command()
def worker() -> None:
    """Run background jobs, until stopped."""
    from harmolog.server.fronts.worker.process import work_forever

    work_forever(Settings.from_environment())


@jobs.command("list")
def list_jobs(project: options.AnyProject = None, limit: options.Limit = 50, as_json: options.AsJson = False) -> None:
    """List jobs, newest first."""
    from harmolog.server.operations import jobs

    found = perform(jobs.list_jobs, jobs.JobsRequest(project=project, limit=limit))
    if as_json:
        return print_json(found)
    rows = [(j.job, j.run, j.status, j.error or j.progress, j.author, when(j.time)) for j in found.jobs]
    if rows:
        print_table(("Id", "Run", "Status", "", "By", "Asked"), rows)
    hint = "" if found.workers else " Jobs wait for `harmolog serve` or `harmolog worker`."
    return say(f"{counted(len(rows), 'job')}, {counted(found.workers, 'worker')}.{hint}")


@jobs.command()
def cancel(job: JobId, as_json: options.AsJson = False) -> None:
    """Cancel a job. What it has recorded stays."""
    from harmolog.server.operations import jobs

    print_job(perform(jobs.cancel_job, jobs.JobRequest(job=job)), as_json)


@jobs.command()
def retry(job: JobId, as_json: options.AsJson = False) -> None:
    """Try a failed or cancelled job again."""
    from harmolog.server.operations import jobs

    print_job(perform(jobs.retry_job, jobs.JobRequest(job=job)), as_json)
