import json
import subprocess
from contextlib import ExitStack

import pytest
from sqlalchemy import text

from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from tests.server.curator import answers_file, decision
from tests.server.web_server import http_client, working
from tests.waiting import eventually

COHORT = File(name="cohort.csv", text="gender,race\nM,MARKER\nF,White\nF,Asian\n")


def ended(curator, job):
    def look():
        found = curator.do("show_job", job=job.job)
        return found if found.status not in ("waiting", "running") else None

    return eventually(look)


def test_a_worker_finishes_a_run_in_the_name_of_whoever_asked(curator, door):
    job = curator.named("grace").do("run_in_background", files=[COHORT])
    assert (job.status, curator.show(job).status, curator.do("list_jobs").workers) == ("waiting", "unfinished", 0)
    with working(door):
        assert ended(curator, job).status == "done"
        assert curator.do("list_jobs").workers == 1
    with door.engine.connect() as connection:
        assert set(connection.scalars(text("SELECT actor FROM node"))) == {"grace"}
    assert curator.output(job)["gender"] == ["male", "female", "female"]


def test_a_refused_run_leaves_no_job(curator):
    with pytest.raises(InputError):
        curator.do("run_in_background", files=[COHORT], columns=["rase"])
    assert curator.do("list_jobs").jobs == []


def test_a_waiting_job_can_be_cancelled_and_retried(curator, door):
    job = curator.do("run_in_background", files=[COHORT])
    with pytest.raises(InputError, match="is waiting, not failed or cancelled"):
        curator.do("retry_job", job=job.job)
    curator.do("cancel_job", job=job.job)
    again = curator.do("retry_job", job=job.job)
    with working(door):
        assert (ended(curator, again).status, ended(curator, job).status) == ("done", "cancelled")


def test_a_running_job_shows_its_progress_and_stops_when_cancelled(curator, door):
    job = curator.do("run_in_background", files=[COHORT])
    with ExitStack() as later, door.engine.connect() as holder:
        # The job now waits in the middle of a step, with the project's head locked: hence the queue's own cancel.
        holder.execute(text("LOCK TABLE decision IN EXCLUSIVE MODE"))
        later.enter_context(working(door))
        blocked = text("SELECT count(*) FROM pg_locks WHERE relation = 'decision'::regclass AND NOT granted")
        eventually(lambda: holder.scalar(blocked))
        assert curator.do("show_job", job=job.job).progress == "Matching 2 columns of cohort"
        with door.engine.begin() as connection:
            connection.execute(text("SET LOCAL search_path = harmolog_jobs"))
            connection.execute(text("SELECT procrastinate_cancel_job_v1(id, true, false) FROM procrastinate_jobs"))
        holder.rollback()
        assert ended(curator, job).status == "cancelled"
    assert curator.show(job).status == "unfinished"


def test_a_job_that_is_refused_says_why_and_is_not_repeated(curator, door):
    steps = answers_file("transform,a,upper(race),\ntransform,b,lower(a),race\n")
    view = curator.do("run", files=[COHORT], answers_file=steps)
    curator.do("retract", decision=decision(view, "transform", "a").id, why="Wrong")
    with working(door):
        job = ended(curator, curator.do("resume_in_background", run=view.run))
    assert (job.status, "transform a was withdrawn" in job.error) == ("failed", True)


def test_serve_works_jobs_and_keeps_cells_out_of_logs_and_metrics(harmolog, tmp_path):
    with (
        (tmp_path / "log").open("w") as log,
        harmolog.serving(stderr=log) as address,
        http_client(address) as client,
    ):
        job = client.post("/v1/jobs/run", json={"files": [{"name": "cohort.csv", "text": COHORT.text}]}).json()
        eventually(lambda: client.get(f"/v1/jobs/{job['job']}").json()["status"] == "done")
        client.get(f"/v1/runs/{job['run']}/explain", params={"column": "race", "value": "MARKER2"})
        client.get("/v1/runs/MARKER")
        assert client.get("/ready").json() == {"status": "ready", "workers": 1}
        metrics = client.get("/metrics").text
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert {"route": "/v1/runs/{run}", "status": 404}.items() <= next(x for x in lines if x["status"] == 404).items()
    assert 'harmolog_jobs{state="succeeded"} 1.0' in metrics
    assert "MARKER" not in metrics + json.dumps(lines)
    assert harmolog.json("jobs", "list")["workers"] == 0


def test_a_worker_of_its_own_takes_a_run_from_the_command_line(harmolog, curator, tmp_path):
    (tmp_path / "cohort.csv").write_text(COHORT.text)
    job = harmolog.json("run", "cohort.csv", "--background")["job"]
    (tmp_path / "cohort.csv").unlink()
    with harmolog.start("worker", stderr=subprocess.DEVNULL) as worker:
        eventually(lambda: curator.do("show_job", job=job).status == "done")
        worker.terminate()
    assert worker.returncode == 0


def test_verify_runs_as_a_job(curator, door):
    curator.do("run", files=[COHORT])
    with working(door):
        assert ended(curator, curator.do("verify_in_background", project="default")).result["ok"] is True
