"""Files that only a worker reads."""

import pytest
from sqlalchemy import text

from harmolog.lineage.errors import Erased
from harmolog.primitives.tables import parts
from harmolog.server.door import files
from harmolog.server.door.files import File
from tests.server.curator import answers_file
from tests.server.fronts.worker.test_jobs import ended
from tests.server.web_server import working

COHORT = File(name="cohort.csv", text="Study 7\ngender;race\nM;MARKER\nF;White\n")
ANSWERS = answers_file("column,race,,race\nvalue,race,MARKER,other\n")
RAGGED = File(name="ragged.csv", text="gender,race\n" + "M,White\n" * 60 + "F,MARKER,2,3\n")


@pytest.fixture(autouse=True)
def _all_is_large(monkeypatch):
    monkeypatch.setattr(files, "LARGE_BYTES", 10)


def rows(engine, query):
    with engine.connect() as connection:
        return connection.execute(text(query)).all()


def holds_patients(engine):
    quoting = "SELECT 1 FROM payload WHERE body::text LIKE '%MARKER%'"
    return rows(engine, f"{quoting} UNION SELECT 1 FROM block JOIN node ON id = node_id WHERE type <> 'standard'")


def test_the_worker_reads_the_files_of_a_run_as_the_request_said(curator, door):
    job = curator.do(
        "run_in_background", files=[COHORT], names=["first"], answers_file=ANSWERS, reading={"header_row": 2}
    )
    assert curator.do("list_datasets").datasets == []
    assert curator.do("show_job", job=job.job).status == "waiting"
    with working(door):
        assert ended(curator, job).status == "done"
    assert curator.output(job) == {"gender": ["male", "female"], "race": ["other", "white"]}
    assert curator.do("verify").faults == []
    assert b"upload" in curator.do("export_prov", project="default").content

    curator.do("erase", dataset="first", why="Withdrawn.", confirm="first")
    assert not holds_patients(door.engine)
    assert curator.do("verify").faults == []


def test_a_file_that_cannot_be_read_fails_its_job_with_the_cause_and_can_be_erased(curator, door):
    jobs = [
        curator.do("run_in_background", files=[RAGGED]),
        curator.do("add_dataset_in_background", file=RAGGED),
        curator.do("add_dataset_in_background", file=File(name="nothing.csv")),
    ]
    with working(door):
        errors = [ended(curator, job).error for job in jobs]
    assert ["ragged.csv" in error and "62" in error for error in errors[:2]] == [True, True], errors
    assert "nothing.csv is empty" in errors[2]
    assert curator.do("list_datasets").datasets == []

    curator.do("erase", dataset="ragged", why="The wrong file.", confirm="ragged")
    assert not holds_patients(door.engine)
    assert curator.do("verify").faults == []


def test_a_job_that_starts_over_makes_nothing_twice(curator, engine):
    curator.do("add_dataset_in_background", file=COHORT, name="alone", reading={"header_row": 2})
    curator.do("run_in_background", files=[COHORT], reading={"header_row": 2})
    for operation, request in rows(engine, "SELECT operation, request FROM job") * 2:
        curator.do(operation, **request)
    assert sorted((d.name, d.version) for d in curator.do("list_datasets").datasets) == [("alone", 1), ("cohort", 1)]
    assert len(curator.do("list_runs").runs) == 1


def test_an_upload_that_was_erased_while_it_waited_is_not_read(curator, engine):
    curator.do("run_in_background", files=[COHORT], answers=[{"kind": "value", "column": "race", "value": "MARKER"}])
    curator.do("erase", dataset="cohort", why="Withdrawn.", confirm="cohort")
    ((request,),) = rows(engine, "SELECT request FROM job")
    with pytest.raises(Erased):
        curator.do("run_uploads", **request)
    assert not holds_patients(engine)


def test_a_quick_preview_reads_only_the_top(curator, monkeypatch):
    monkeypatch.setattr(parts, "MOST_PART_ROWS", 10)
    long = File(name="long.csv", text="gender,race\n" + "M,White\n" * 60)
    quick, whole = (curator.do("preview", file=long, rows=2, quick=quick) for quick in (True, False))
    assert (quick.row_count, whole.row_count) == (None, 60)
    assert quick.model_copy(update={"row_count": 60}) == whole
