"""Questions with no model, from the words to the rows."""

import json
import re
from contextlib import closing

import pytest

from benchmarks.asking.audit import work_of
from harmolog.lineage.sql.guard import Limits
from harmolog.lineage.sql.query import run_statement
from harmolog.lineage.sql.reader import connect_reader
from harmolog.lineage.sql.statement import parse_statement
from harmolog.lineage.sql.views import driver_of
from harmolog.primitives.errors import InputError
from harmolog.server.ask.answer import Declined
from harmolog.server.ask.catalogue.entries import catalogue
from harmolog.server.ask.catalogue.names import names_in_record, with_output
from harmolog.server.ask.catalogue.retrieval import fitting
from harmolog.server.ask.catalogue.terms import terms_of
from harmolog.server.ask.output import POOLED
from harmolog.server.ask.scope import Scope
from tests.server.memory.cases import teach
from tests.server.web_server import http_client, served


@pytest.fixture(scope="module")
def record(auditor):
    """A question's query or None, and a way to run SQL that records nothing."""
    with work_of(auditor) as work, closing(connect_reader(driver_of(work.connection))) as reader:
        scope = Scope(work, None, None, "")
        names, tables = with_output(scope, names_in_record(scope, "")), [*scope.views(), scope.output_table(POOLED)]
        yield (
            lambda question: fitting(terms_of(question, names)),
            lambda sql: run_statement(reader, parse_statement(sql), tables, Limits()),
        )


def declined(asker, question):
    with pytest.raises(Declined) as refusal:
        asker.do("ask", question=question)
    return refusal.value.refusal


@pytest.mark.parametrize(
    ("question", "column", "expected"),
    [
        ("Who decided how Histologic_type was mapped?", "source_column", {"Histologic_type"}),
        ("how many decisions did each person make?", "decided_by", {"alice", "bob", "chen"}),
        ("Who mapped Poorly diff to G3 in leeds?", "decided_by", {"bob", "rule planner"}),
        ("who corrected poorly diff", "revised_by", {"bob"}),
        ("What did Poorly diff become before it was corrected?", "target", {"G2"}),
        ("What reason did chen give for the retraction?", "retraction_reason", {"The pathologist disagreed"}),
        ("How many of alice's decisions were retracted?", "count", {1}),
        ("How many decisions did alice retract?", "count", {0}),
        ("What did 'Mixed heritage' become in porto?", "target", {"Unknown"}),
        ("Which values became female?", "source_value", {"F", "Female"}),
        ("Which columns were not mapped?", "source_column", {"Ward"}),
        ("Which columns were never mapped?", "source_column", {"Ward"}),
        ("Which dataset has the fewest retractions?", "dataset", {"kyoto", "oslo"}),
        ("Which datasets have no retractions?", "dataset", {"kyoto", "oslo"}),
        ("Who made the most decisions?", "decided_by", {"chen"}),
        ("Which runs were not started by alice?", "started_by", {"bob", "chen"}),
        ("How many runs were started before 2020?", "count", {0}),
        ("How many runs were not started before 2020?", "count", {4}),
        ("Which datasets reused decisions from porto?", "dataset", {"kyoto", "leeds", "oslo"}),
        ("From which datasets did porto reuse decisions?", "precedent_dataset", {"leeds"}),
        ("How many columns were mapped in leeds?", "count", {7}),
        ("How many decisions of alice were retracted?", "count", {1}),
        ("Who decided not to map Ward?", "source_column", {"Ward"}),
        ("Which decisions still hold?", "standing", {"current"}),
        ("Which decisions that bob made have a reason?", "decided_by", set()),
        ("Which questions have a score below 0.3?", "source_value", {"Hobnail variant", "Serous"}),
        ("The total number of rows per dataset", "dataset", {"kyoto", "leeds", "oslo", "porto"}),
        ("The latest decision of each person", "decided_by", {"alice", "bob", "chen"}),
        ("Who has never retracted anything?", "person", {"alice", "bob"}),
        ("Which datasets were harmonized more than once?", "dataset", {"leeds"}),
        ("Which runs have more than 2 open questions?", "dataset", {"leeds, oslo"}),
        ("Which runs have more than one dataset?", "dataset", {"leeds, oslo"}),
        ("Whose answers did bob reuse?", "reused_by", {"bob"}),
        ("Who added version 2 of leeds?", "added_by", {"chen"}),
        ("Which outputs are stale?", "is_stale", {True}),
        ("Whose answers were reused most?", "precedent_decided_by", {"alice"}),
        ("How many decisons are there per site?", "dataset", {"kyoto", "leeds", "oslo", "porto"}),
    ],
)
def test_a_question_about_the_record(record, question, column, expected):
    reading_of, rows = record
    found = rows(reading_of(question).sql())
    assert {row[found.columns.index(column)] for row in found.rows} == expected


@pytest.mark.parametrize(
    ("question", "condition"),
    [
        ("How many patients have grade G3?", "tumor_grade = 'G3'"),
        ("How many white women are in oslo?", "race = 'white' AND gender = 'female' AND dataset = 'oslo'"),
        ("How many patients are not G3?", "tumor_grade IN ('G1', 'G2')"),
        ("How many patients do not have G3?", "tumor_grade IS DISTINCT FROM 'G3'"),
        ("How many patients have neither G1 nor G2?", "tumor_grade = 'G3'"),
        ("Number of cases older than 60", "age_at_diagnosis > 21915"),
        ("How many patients are aged 70?", "age_at_diagnosis = 25567"),
        ("How many samples have a BMI of at least 30?", "bmi >= 30"),
        ("How many rows are missing bmi?", "bmi IS NULL"),
        ("How many patients are male or have G3?", "gender = 'male' OR tumor_grade = 'G3'"),
        ("how mnay patiens are female", "gender = 'female'"),
    ],
)
def test_a_count_of_patients(record, question, condition):
    reading_of, rows = record
    wanted = rows(f"SELECT count(*) FROM pooled WHERE {condition}").rows
    assert rows(reading_of(question).sql()).rows == wanted != [[0]]


@pytest.mark.parametrize(
    "question",
    [
        "Who mapped Nonsense?",
        "who mapped dose",
        "How many smokers have grade G3?",
        "Which decisions were not retracted by chen?",
        "What did bob not decide in leeds?",
        "Which decisions were made before the retraction?",
        "Which values are no longer mapped to G2?",
        "Which values were mapped in all datasets?",
        "Which values appear in leeds and porto?",
        "Which columns appear in leeds but not in porto?",
        "Which columns have no open questions?",
        "Which datasets have fewer than 2 open questions?",
        "Which questions were open in March 2026?",
        "Are all questions answered?",
        "How many runs and outputs are there?",
        "How many calls were there, including failed ones?",
        "What is the average score of each question?",
        "When did the run finish?",
        "Decisions about bob",
        "Why was that dropped?",
        "Who was the first to map it?",
        "Which questions have a candidate?",
        "How many primitives were used?",
        "Which decisions were not approved?",
        "Which decisions were not approved by bob?",
        "Which values did bob map that alice mapped differently?",
        "Who reused alice's decisions?",
        "Which patient has the highest BMI?",
        "How many patients are not white women?",
        "How many women are white or G3?",
        "How many patients are Unknown?",
        "Percentage of G3 among women",
        "???",
    ],
)
def test_no_query_fits_where_a_word_is_left_over_or_in_doubt(record, question):
    assert record[0](question) is None


@pytest.mark.parametrize(
    "question", ["Please retract the Serous mapping", "who mapped it?", "Was the first run bob's?"]
)
def test_an_order_or_a_question_that_hangs_on_another_is_not_answered(auditor, question):
    assert len(declined(auditor, question).offers) == 3


def example_of(entry):
    subject, name = entry.name.split(".")
    group = next(
        kind for kind in ("run", "status", "person", "dataset") if kind in entry.subject.fields or kind == "dataset"
    )
    names = {"DATASET": "kyoto", "COLUMN": "Race", "VALUE": "Caucasian", "TARGET": "G3", "CELL": "G3", "PERSON": "bob"}
    names |= dict.fromkeys(["GROUP", "GROUPS", "COUNTED"], "person" if name == "people-without" else group)
    names["SOFTWARE"] = "match_values"
    names["NUMBER"] = {"calls": "duration", "datasets": "column count", "outputs": "open cells"}.get(subject, "rows")
    if subject == "patients":
        names |= {"GROUP": "age" if "summary" in name else "race", "GROUPS": "gender", "COUNTED": "race"}
    return re.sub("[A-Z]{4,}", lambda slot: names[slot[0]], entry.example) + " in kyoto" * (name in ("share", "latest"))


def test_each_query_is_found_by_its_example_and_runs(record):
    reading_of, rows = record
    readings = {name: reading_of(example_of(entry)) for name, entry in catalogue().items()}
    assert {name: found and found.entry.name for name, found in readings.items()} == {name: name for name in readings}
    for reading in readings.values():
        assert rows(reading.sql(**{"columns": "dataset"} if reading.entry.subject.source == POOLED else {})).columns


@pytest.mark.parametrize("name", ["decisions.list", "runs.count-by", "patients.rows", "patients.fewest-dataset"])
def test_the_sql_that_is_shown_gives_the_same_rows(auditor, name):
    found = auditor.do("ask", question=example_of(catalogue()[name]))
    again = auditor.do("sql", query=found.sql)
    assert (found.query, found.columns, found.rows) == (name, again.columns, again.rows)


def test_who_approved_is_never_answered_with_who_decided(auditor):
    assert not auditor.do("ask", question="Who approved the mapping of Poorly diff?").rows
    assert "who approved it" in declined(auditor, "Who checked the mapping of Poorly diff?").detail
    assert auditor.do("ask", question="Who decided the mapping of Poorly diff?").rows


def test_who_approved_and_who_erased_are_answered(curator):
    curator.do("add_project", project="default")
    curator.do("set_policy", project="default", second_review=True)
    curator.named("bob").do("approve", decisions=[teach(curator, "leeds", "wonky", "beta").id])
    teach(curator, "porto", "skewed", "beta")
    curator.named("chen").do("erase", dataset="porto", confirm="porto", why="Consent withdrawn")
    for question, column, expected in [
        ("Who approved the mapping of wonky?", "approved_by", "bob"),
        ("Which of ada's decisions were approved?", "source_value", "wonky"),
        ("How many decisions did ada approve?", "count", 0),
        ("Who erased porto?", "erased_by", "chen"),
        ("Why was porto erased?", "reason", "Consent withdrawn"),
        ("Which datasets were erased?", "dataset", "porto"),
    ]:
        answer = curator.do("ask", question=question)
        assert [row[answer.columns.index(column)] for row in answer.rows] == [expected], question


@pytest.mark.parametrize("embeddings", ["", "off"])
def test_the_nearest_three_are_offered_and_can_be_run(auditor, monkeypatch, embeddings):
    if embeddings:
        monkeypatch.setenv("HARMOLOG_EMBEDDINGS", embeddings)
    question = "How many tiresome questions are open in osloo?"
    refusal = declined(auditor, question)
    assert "'tiresome' is neither" in refusal.detail
    first, *_ = refusal.offers
    assert (first.reading, first.left_over) == ("The number of questions, still open, in dataset oslo.", ["tiresome"])
    for offer in refusal.offers:
        found = auditor.do("ask", question=question, pick=offer.name)
        assert (found.sql, found.reading) == (offer.sql, offer.reading)
        assert re.match("These words were not used: .*tiresome", found.notes[0])
    with pytest.raises(InputError, match=r"Nearest: 'questions\.count'"):
        auditor.do("ask", question=question, pick="questions.cuont")


def test_a_given_run_limits_the_question_and_my_means_the_asker(auditor):
    [[run]] = auditor.do("sql", query="SELECT run_id FROM runs WHERE dataset = 'kyoto'").rows
    of_run = auditor.do("ask", question="How many patients are there?", run=run)
    assert of_run.rows == auditor.do("ask", question="How many patients are in kyoto?").rows
    assert auditor.do("ask", question="How many runs are there?", run=run).rows == [[4]]
    open_there = auditor.do("sql", query="SELECT open_questions FROM runs WHERE dataset = 'kyoto'").rows
    assert auditor.do("ask", question="How many questions are open?", run=run).rows == open_there
    assert auditor.do("ask", question="How many questions are open in this run?", run=run).rows == open_there
    assert auditor.do("ask", question="How many of my decisions were retracted?").rows == [[1]]


def test_the_command_lists_offers_and_picks(harmolog):
    assert {query["name"] for query in harmolog.json("ask", "--list")["queries"]} == set(catalogue())
    refused = harmolog("ask", "How many tiresome runs?", "--json", status=2)
    assert json.loads(refused.stdout)["offers"][0]["name"] == "runs.count"
    assert "--pick runs.count: The number of runs. Not used: tiresome." in refused.stderr
    assert "Read as: The number of runs." in harmolog("ask", "How many tiresome runs?", "--pick", "runs.count").stdout


def test_rest_gives_the_offers_with_its_refusal(door):
    with served(door) as address, http_client(address) as client:
        refused = client.post("/v1/ask", json={"question": "How many tiresome runs?"})
        pick = {"question": "How many tiresome runs?", "pick": refused.json()["offers"][0]["name"]}
        assert (refused.status_code, client.post("/v1/ask", json=pick).json()["rows"]) == (422, [[0]])
        assert len(client.get("/v1/ask/queries").json()["queries"]) == len(catalogue())
