import subprocess
import sys
import time

import pytest
from sqlalchemy import text

from tests.server.command_line import CommandLine

COHORT = "gender,race\nM,Martian\nF,Martian\nF,Venusian\nM,White\nF,Plutonian\n"
ANSWERS = "kind,column,value,target\ncolumn,gender,,gender\ncolumn,race,,race\n"


@pytest.fixture(autouse=True)
def _files(tmp_path):
    (tmp_path / "cohort.csv").write_text(COHORT)
    (tmp_path / "answers.csv").write_text(ANSWERS)


def test_help_imports_nothing_heavy():
    script = "import sys, harmolog.server.fronts.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "pyarrow", "numpy", "sqlalchemy", "pydantic", "fastapi"} & set(loaded)


def test_preview_needs_no_database(tmp_path):
    shown = CommandLine(tmp_path, HARMOLOG_HOME=str(tmp_path / "home")).json("preview", "cohort.csv", "--rows", 1)
    assert (shown["columns"], shown["row_count"], shown["rows"]) == (["gender", "race"], 5, [["M", "Martian"]])
    assert not (tmp_path / "home").exists()


def test_the_summary_lists_the_suggestions_that_were_taken(harmolog, tmp_path):
    (tmp_path / "cohort.csv").write_text("gender,race\nM,Whtie\nF,Asian\n")
    shown = harmolog("run", "cohort.csv", "--answers", "answers.csv", "--accept-suggestions").stdout
    taken = shown.partition("taken without review")[2]
    assert "Whtie" in taken
    assert "Asian" not in taken


def test_a_cell_is_neither_markup_nor_an_escape_sequence(harmolog, tmp_path):
    (tmp_path / "odd.csv").write_text("a,b\n[bold]x[/red],\x1b[2Jy\n")
    shown = harmolog("preview", "odd.csv").stdout
    assert "[bold]x[/red]" in shown
    assert "\\x1b[2Jy" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nothing.csv"], "nothing.csv"),
        (["run", "cohort.csv", "--target", "gcd"], "no standard or file 'gcd'. Nearest: 'gdc'"),
        (["run", "cohort.csv", "--column", "rase"], "no column 'rase' in cohort.csv. Nearest: 'race'"),
        (["run", "cohort.csv", "--project", ""], "project: String should have at least 1"),
        (["memory", "export", "-o", "m.tsv", "--project", ""], "project: String should have at least 1"),
        (["run", "cohort.csv", "-o", "./cohort.csv"], "would replace its own source"),
        (["run", "cohort.csv", "-o", "no/out.csv"], "there is no folder no"),
        (["explain", "run-none", "--column", "x", "--row", "1"], "no run 'run-none'"),
    ],
)
def test_bad_input_is_exit_2_with_its_cause(harmolog, curator, tmp_path, arguments, message):
    assert message in harmolog.refusal(*arguments)
    assert (tmp_path / "cohort.csv").read_text() == COHORT
    assert curator.do("list_runs").runs == []


def test_an_unreachable_database_is_named(harmolog, tmp_path):
    nowhere = harmolog.with_settings(HARMOLOG_DATABASE_URL=f"postgresql://me:secret@/none?host={tmp_path}")
    message = nowhere.refusal("runs")
    assert "HARMOLOG_DATABASE_URL" in message
    assert "secret" not in message


def test_a_later_output_does_not_replace_the_source_either(harmolog, curator, tmp_path):
    view = curator.run(tmp_path / "cohort.csv")
    assert "its own source" in harmolog.refusal("answer", view.run, "--answers", "answers.csv", "-o", "cohort.csv")
    assert "its own source" in harmolog.refusal("export", view.run, "--format", "spec", "-o", "cohort.csv")
    assert (tmp_path / "cohort.csv").read_text() == COHORT


def test_runs_and_questions_are_listed(harmolog, curator):
    view = curator.run(COHORT, ANSWERS)
    assert view.run in harmolog("runs").stdout
    assert [q["value"] for q in harmolog.json("questions", view.run)["questions"]] == [
        "Martian",
        "Venusian",
        "Plutonian",
    ]
    assert view.decisions[-1].id in harmolog("show", "latest", "--decisions").stdout


def test_likely_matches_are_confirmed_together_but_for_those_named(harmolog, curator):
    table = "race,gender,vital_status\nNA,refused,missing\nNA,refused,Alive\nNA,male,Dead\nMartian,male,\n"
    view = curator.run(table, "column,race,,race\ncolumn,gender,,gender\ncolumn,vital_status,,vital_status\n")
    likely = curator.do("show_queue", run=view.run, likely=True).questions
    assert [d.value for d in likely] == ["NA", "refused", "missing"]

    _, screen = harmolog.typing(b"*\nok\nyes but 9\nyes but 2\nq\n", "answer", view.run)

    assert screen.count(b"Type yes, or yes but") == 2
    answered = {d.value: d.target for d in curator.show(view).decisions if d.by == "user" and d.value}
    assert answered == {"NA": "not reported", "missing": "Not Reported"}


def test_on_a_terminal_it_asks_there_and_then(harmolog, curator):
    process, screen = harmolog.typing(b"banana\n/oth\n1\n-\n\n", "run", "cohort.csv", "--answers", "answers.csv")
    assert process.returncode == 3
    assert b"no permissible value 'banana'" in screen
    races = {
        d.value: (d.status, d.target) for d in curator.do("show_run", run="latest").decisions if d.column == "race"
    }
    assert [races[value] for value in ("Martian", "Venusian", "Plutonian")] == [
        ("accepted", "other"),
        ("unmatched", None),
        ("open", None),
    ]


def test_a_run_that_is_killed_can_be_resumed(harmolog, engine, tmp_path):
    with engine.connect() as connection:
        # The output's blocks are the last thing that a run writes, so the process is killed in the middle of that.
        connection.execute(
            text(
                "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS "
                "'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END'; "
                "CREATE TRIGGER hold BEFORE INSERT ON block FOR EACH ROW "
                "WHEN (NEW.part = 'origins') EXECUTE FUNCTION hold()"
            )
        )
        connection.execute(text("SELECT pg_advisory_lock(1)"))
        connection.commit()
        with harmolog.start("run", "cohort.csv", "--answers", "answers.csv", "-o", "out.csv") as process:
            while not connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted")):
                assert process.poll() is None
                time.sleep(0.05)
            process.kill()
        connection.execute(text("SELECT pg_advisory_unlock(1)"))
    assert not (tmp_path / "out.csv").exists()
    assert [run["status"] for run in harmolog.json("runs")["runs"]] == ["unfinished"]
    harmolog("resume", "latest", "-o", "out.csv", status=3)
    assert (tmp_path / "out.csv").read_text().splitlines()[4] == "male,white"


def test_a_run_that_maps_nothing_writes_no_empty_file(harmolog, curator, tmp_path):
    view = curator.run(COHORT, "column,gender,,\ncolumn,race,,\n")
    assert "no table to write" in harmolog.refusal("resume", view.run, "-o", "out.csv")
    assert not (tmp_path / "out.csv").exists()
