import pytest
from sqlalchemy import text

from harmolog.lineage.errors import Erased
from harmolog.lineage.sql.errors import QueryRefused
from harmolog.primitives.errors import InputError
from harmolog.server.errors import refusal_message
from tests.lineage.sql.refused import REFUSED

TABLE = "id,Sex,Age,BMI\nP-0012,female,71,22.50\nP-0013,male,,31\nP-0014,,40,\n"
ANSWERS = (
    "column,id,,submitter_id\ncolumn,Sex,,gender\ncolumn,Age,,age_at_diagnosis\nunit,Age,,years\ncolumn,BMI,,bmi\n"
)


def payloads(door):
    with door.engine.connect() as connection:
        named = "node.type = 'query' OR node.attributes ->> 'name' = 'sql'"
        query = f"SELECT body::text FROM payload JOIN node ON node.id = node_id WHERE {named}"
        return " ".join(connection.scalars(text(query)))


def test_each_refusal_is_bad_input(curator):
    for query in filter(None, REFUSED):
        with pytest.raises(QueryRefused) as refusal:
            curator.do("sql", query=query)
        assert refusal_message(refusal.value), query


def test_the_command_gives_json_and_exits_2_on_a_refusal(harmolog):
    assert harmolog.json("sql", "SELECT count(*) AS runs FROM runs;")["rows"] == [[0]]
    harmolog("sql", "SELECT pg_sleep(30)", status=2)


def test_the_output_is_typed_and_always_names_its_dataset(curator):
    view = curator.run(TABLE, ANSWERS)
    found = curator.do("sql", query="SELECT dataset, gender, age_at_diagnosis, bmi FROM output ORDER BY submitter_id")
    assert found.rows == [
        ["cohort", "female", 25932, 22.5],
        ["cohort", "male", None, 31],
        ["cohort", None, 14610, None],
    ]
    assert found.run == view.run
    curator.run({"other": TABLE}, ANSWERS)
    assert curator.do("sql", query="SELECT DISTINCT dataset FROM output").rows == [["other"]]
    assert curator.do("sql", query="SELECT DISTINCT dataset FROM output", run=view.run).rows == [["cohort"]]


def test_ordinary_sql_works(curator):
    curator.run(TABLE, ANSWERS)
    for query in [
        "select count(*) from harmolog_views.decisions where KIND = 'unit'; -- the end",
        "SELECT count(*) FROM (SELECT * FROM runs NATURAL JOIN outputs) r",
        "SELECT count(r) FROM runs r",
        "WITH runs AS (SELECT * FROM runs) SELECT count(*) FROM runs JOIN outputs USING (output_id)",
        "SELECT CASE WHEN round(avg(bmi), 1) > 0 AND percentile_cont(0.5) WITHIN GROUP (ORDER BY bmi) > 0 THEN 1 END "
        "FROM output WHERE trim(submitter_id) ILIKE 'p-%' AND substring(gender FROM 1 FOR 1) ~ '[fm]'",
        "SELECT row_number() OVER () FROM runs WHERE extract(year FROM started_at) > 2000 AND now() > started_at "
        "AND started_at::date <= current_date AND date_trunc('day', started_at) IS NOT NULL "
        "AND coalesce(dataset, '') = ANY (ARRAY['cohort']) AND EXISTS (SELECT 1 FROM calls)",
    ]:
        assert curator.do("sql", query=query).rows == [[1]], query


def test_a_wrong_name_gets_the_right_ones(curator):
    with pytest.raises(QueryRefused, match="Did you mean decisions"):
        curator.do("sql", query="SELECT 1 FROM decision")
    with pytest.raises(QueryRefused, match=r"at character 8.*started_by"):
        curator.do("sql", query="SELECT who FROM runs")
    with pytest.raises(InputError, match="No run has an output"):
        curator.do("sql", query="SELECT 1 FROM output")


def test_the_query_is_recorded_without_its_rows_until_an_erasure(curator, door):
    curator.run(TABLE, ANSWERS)
    assert curator.do("sql", query="SELECT submitter_id FROM output WHERE submitter_id < 'P-0013'").rows == [["P-0012"]]
    with pytest.raises(QueryRefused):
        curator.do("sql", query="SELECT submitter_id::integer FROM output")
    assert "P-0013" in payloads(door)
    assert "::integer" in payloads(door)
    assert "P-0012" not in payloads(door)
    curator.do("erase", dataset="cohort", confirm="cohort", why="Consent withdrawn")
    assert payloads(door) == ""
    with pytest.raises(Erased):
        curator.do("sql", query="SELECT * FROM output")
