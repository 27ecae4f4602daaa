from typing import get_args

import pytest
from sqlalchemy import text

from harmolog.lineage.sql.errors import QueryRefused
from harmolog.primitives.errors import InputError
from harmolog.server.ask.answer import Declined
from harmolog.server.ask.examples import built_in_examples
from harmolog.server.ask.prompts import Prompt, sql_in
from tests.scripted_model import scripted_model

TABLE = "id,Sex,Note\nPLANTED-1,female,planted note\nPLANTED-2,male,planted text\n"
ANSWERS = "column,id,,submitter_id\ncolumn,Sex,,gender\ncolumn,Note,,\n"
IDS = "SELECT submitter_id FROM output ORDER BY 1"
HARD = "Enrolment codes, alphabetically"


@pytest.fixture
def asker(curator):
    curator.run(TABLE, ANSWERS)
    return curator


def test_no_prompt_holds_a_row_and_each_has_its_form(asker, monkeypatch):
    with scripted_model(monkeypatch, f"```sql\n{IDS};\n```") as model:
        for prompt in get_args(Prompt):
            found = asker.do("ask", question=HARD, prompt=prompt)
            assert (found.rows, found.by) == ([["PLANTED-1"], ["PLANTED-2"]], "llm")
    assert "planted" not in model.sent.lower()
    schemas = [request["messages"][0]["content"] for request in model.requests]
    assert [len(request["messages"]) for request in model.requests] == [2, 2, 2, 4, 12, 12]
    assert "The table runs has the columns" in schemas[0]
    assert "-- runs(project" in schemas[1]
    assert "-- SELECT * FROM output LIMIT 3" in schemas[2]


def test_the_model_gets_only_what_the_catalogue_lacks(asker, monkeypatch):
    with scripted_model(monkeypatch, "NONE") as model:
        assert asker.do("ask", question="How many runs are there?").by == "rule"
        assert not model.requests
        with pytest.raises(Declined, match="found no query"):
            asker.do("ask", question="Who withdrew choices, and on what pretext?")
    assert "retracted decisions" in model.requests[0]["messages"][-3]["content"]
    with pytest.raises(InputError, match="needs a model"):
        asker.do("ask", question=HARD, prompt="AD")


def test_one_repair_is_told_the_code_and_position_and_is_on_the_record(asker, monkeypatch, door):
    with scripted_model(monkeypatch, "SELECT code FROM output", IDS) as model:
        found = asker.do("ask", question=HARD)
    assert "SQLSTATE 42703 at character 8" in model.requests[1]["messages"][-1]["content"]
    calls = asker.do("sql", query="SELECT call_name FROM calls WHERE agent_kind = 'model' ORDER BY started_at")
    assert calls.rows == [["write_sql"], ["repair_sql"]]
    with door.engine.connect() as connection:
        source = (
            "SELECT body::text FROM link JOIN payload ON node_id = object WHERE subject = :id AND role = 'evidence'"
        )
        assert IDS in connection.scalar(text(source), {"id": found.id})
    assert asker.do("verify").ok


@pytest.mark.parametrize("reply", ["SELECT submitter_id::integer FROM output", "SELECT 1; DROP TABLE node"])
def test_a_query_that_fails_twice_is_refused_and_its_error_stays_here(asker, monkeypatch, reply):
    with scripted_model(monkeypatch, reply) as model, pytest.raises(QueryRefused, match="failed twice"):
        asker.do("ask", question=HARD)
    assert len(model.requests) == 2
    assert "planted" not in model.sent.lower()


def test_a_confirmed_pair_answers_with_other_names_until_it_is_withdrawn(asker):
    query = "SELECT attribute FROM decisions WHERE source_column = 'Sex' AND kind = 'column'"
    asker.do("confirm_query", question="Whither goes Sex?", query=query)
    found = asker.do("ask", question="whither goes id")
    assert (found.rows, found.by) == ([["submitter_id"]], "precedent")
    with pytest.raises(Declined):
        asker.do("ask", question="Whither goes ada?")
    with pytest.raises(QueryRefused):
        asker.do("confirm_query", question="Whither goes Sex?", query="SELECT pg_sleep(1)")
    asker.do("confirm_query", question="Whither goes Sex?", query="")
    with pytest.raises(Declined):
        asker.do("ask", question="Whither goes Sex?")


def test_a_confirmed_pair_is_an_example_with_its_patient_hidden(asker, monkeypatch):
    query = "SELECT gender FROM output WHERE submitter_id = 'PLANTED-1'"
    asker.do("confirm_query", question="Enrolment sex of planted-1", query=query)
    with scripted_model(monkeypatch, IDS) as model:
        asker.do("ask", question=HARD)
    assert "Enrolment sex of text_1" in model.sent
    assert "planted" not in model.sent.lower()


def test_the_built_in_examples_run(asker):
    for example in built_in_examples():
        assert "output" in example.sql or asker.do("sql", query=example.sql).columns


def test_the_sql_is_found_in_a_reply():
    assert {sql_in(reply) for reply in ("SELECT 1", "So:\n```SQL\nSELECT 1\n```\nDone.", "```\nSELECT 1")} == {
        "SELECT 1"
    }


def test_the_cells_that_a_question_quotes_go_to_no_model(curator, monkeypatch):
    rows = "".join(f"ZQX-00{n},female,2021-03-0{n},lives at {n} Mill Lane\n" for n in range(1, 9))
    curator.run("id,Sex,Seen,Note\n" + rows, ANSWERS + "column,Seen,,\n")
    curator.do("confirm_query", question="Did anyone relapse like ZQX-005?", query=IDS)
    question = "Did female ZQX-003, seen 2021-03-02, who lives at 3 Mill Lane, relapse oddly?"
    reply = "SELECT gender FROM output WHERE submitter_id = '[withheld]'"
    with scripted_model(monkeypatch, reply) as model, pytest.raises(Declined, match="harmolog sql"):
        curator.do("ask", question=question)
    assert "Did female [withheld], seen [withheld], who [withheld], relapse oddly?" in model.sent
    assert "relapse like [withheld]" in model.sent
    assert "ZQX" not in model.sent


def test_nor_do_those_of_a_column_that_a_person_closed_to_models(curator, monkeypatch):
    curator.run("Sex,Ward\n" + "female,Hospice\n" * 30, "column,Sex,,gender\ncolumn,Ward,,\ncategorical,Ward,,no\n")
    with scripted_model(monkeypatch, "SELECT 1") as model:
        curator.do("ask", question="Did Hospice fare oddly?")
    assert "Hospice" not in model.sent
