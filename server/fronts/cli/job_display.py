"""Jobs, for people."""

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli.terminal import print_json, print_table, say, when
from harmolog.server.operations.jobs import Job, Jobs


def print_job(job: Job, as_json: bool) -> None:
    if as_json:
        print_json(job)
    else:
        say(f"{job.job}{f' on {job.run}' if job.run else ''} is {job.status}. To watch it: harmolog jobs list")


def print_jobs(found: Jobs) -> None:
    rows = [(j.job, j.run or j.operation, j.status, j.error or j.progress, j.author, when(j.time)) for j in found.jobs]
    if rows:
        print_table(("Id", "Run", "Status", "", "By", "Asked"), rows)
    hint = "" if found.workers else " Jobs wait for `harmolog serve` or `harmolog worker`."
    say(f"{counted(len(rows), 'job')}, {counted(found.workers, 'worker')}.{hint}")
