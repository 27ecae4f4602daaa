"""Commands on background jobs and their workers."""

from typing import Annotated

from typer import Argument, Typer

from harmolog.server.fronts.cli import options

commands = Typer()
jobs = Typer(help="List, cancel and retry background jobs.", no_args_is_help=True)
commands.add_typer(jobs, name="jobs")
JobId = Annotated[str, Argument(metavar="JOB")]


@commands.command()
def worker() -> None:
    """Run background jobs, until stopped."""
    from harmolog.server.fronts.worker.process import work_forever
    from harmolog.server.settings import Settings

    work_forever(Settings.from_environment())


@jobs.command("list")
def list_jobs(project: options.AnyProject = None, limit: options.Limit = 50, as_json: options.AsJson = False) -> None:
    """List jobs, newest first."""
    from harmolog.server.fronts.cli.job_display import print_jobs
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import jobs

    (print_json if as_json else print_jobs)(perform(jobs.list_jobs, jobs.JobsRequest(project=project, limit=limit)))


@jobs.command()
def cancel(job: JobId, as_json: options.AsJson = False) -> None:
    """Cancel a job. What it has recorded stays."""
    from harmolog.server.fronts.cli.job_display import print_job
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.operations import jobs

    print_job(perform(jobs.cancel_job, jobs.JobRequest(job=job)), as_json)


@jobs.command()
def retry(job: JobId, as_json: options.AsJson = False) -> None:
    """Try a failed or cancelled job again."""
    from harmolog.server.fronts.cli.job_display import print_job
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.operations import jobs

    print_job(perform(jobs.retry_job, jobs.JobRequest(job=job)), as_json)
