"""Runs to OMOP: its tables, keys and checks."""

import csv
from collections import Counter

import numpy as np
import psycopg
import pyarrow as pa
import pytest

from harmolog.primitives.applying import apply_spec
from harmolog.primitives.deliver.ids import first_draws, row_hashes
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import digests
from harmolog.server.door.files import File
from tests.server.runs.omop import EVENTS, PEOPLE, add_athena, asked, cells, files_of, run_omop, tables_of
from tests.shared_data import ROOT, shared

FILES = ("patients", "encounters", "conditions", "medications", "procedures", "observations")
TABLES = {"Condition": "condition_occurrence", "Drug": "drug_exposure", "Procedure": "procedure_occurrence"}
TABLES |= {"Measurement": "measurement", "Observation": "observation", "Device": "device_exposure"}


def rows_of(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def load(connection, files, fields):
    """Into tables made of the field list alone. The shard lacks some concepts, so keys to `concept` are left out."""
    tables = {name[:-4]: [f for f in fields if f["cdmTableName"] == name[:-4]] for name in files}
    for table, own in tables.items():
        columns = (
            f"{f['cdmFieldName']} {f['cdmDatatype'].replace('datetime', 'timestamp').replace('(MAX)', '')}"
            + " NOT NULL" * (f["isRequired"] == "Yes")
            + " PRIMARY KEY" * (f["isPrimaryKey"] == "Yes")
            + f" REFERENCES {f['fkTableName']}" * (f["fkTableName"].lower() in tables)
            for f in own
        )
        connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv, HEADER match)") as copy:
            copy.write(files[f"{table}.csv"])


def test_synthea_loads_into_the_official_tables_with_each_event_where_its_domain_says(curator, postgres):
    data = shared("omop")
    curator.do("add_vocabulary", file=File.at(data / "vocabulary"))
    sources = [data / "synthea" / f"{name}.csv" for name in FILES]
    view = curator.do(
        "run",
        files=list(map(File.at, sources)),
        target="omop",
        answers_file=File.at(ROOT / "examples/synthea-omop.csv"),
    )
    concepts = rows_of(data / "vocabulary/CONCEPT.csv", delimiter="\t", quoting=csv.QUOTE_NONE)
    relations = rows_of(data / "vocabulary/CONCEPT_RELATIONSHIP.csv", delimiter="\t")
    maps_to = {r["concept_id_1"]: r["concept_id_2"] for r in relations if r["relationship_id"] == "Maps to"}
    concept_of = {c["concept_code"]: maps_to[c["concept_id"]] for c in concepts if c["concept_id"] in maps_to}
    table_of = {c["concept_id"]: TABLES.get(c["domain_id"]) for c in concepts}
    events = [row for path in sources[2:] for row in rows_of(path)]
    unmapped = {text for row in events for text in (row["CODE"], row.get("UNITS")) if text} - concept_of.keys()
    assert asked(view) == [("value", code) for code in sorted(unmapped)]

    found = Counter()
    with postgres.database() as url, psycopg.connect(url) as connection:
        load(connection, files_of(curator, view), rows_of(data / "OMOP_CDMv5.4_Field_Level.csv"))
        for table in TABLES.values():
            own = table.partition("_")[0]
            query = f"SELECT person_source_value, {own}_source_value, {own}_concept_id::text FROM {table} JOIN person"
            for person, code, concept in connection.execute(f"{query} USING (person_id)"):
                found[person, code, concept, table if concept != "0" else None] += 1
        counted = ("person", "observation_period", "visit_occurrence")
        counts = [connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in counted]
    expected = ((row["PATIENT"], row["CODE"], concept_of.get(row["CODE"], "0")) for row in events)
    assert found == Counter((*event, table_of.get(event[2])) for event in expected)
    assert counts == [len(rows_of(path)) for path in (sources[0], sources[0], sources[1])]


WIDE = """id,on,until,code,name,result,unit
p1,2001-01-05T08:30:00+01:00,,E11.31,Type 2 diabetes with retinopathy,,
p1,2002-02-02,2003-03-03,Z8631,History of diabetes,,
p1,2002-02-02,,861007,metformin 500 mg tablet,,
p2,2010-01-01,,29463-7,Body weight,<40.5,kg
p2,2010-01-01,,72166-2,Smoking status,Smokes on {},
""".format("some " * 12)


def test_tables_are_made_explained_and_replayed_with_no_vocabulary(curator, tmp_path):
    add_athena(curator, tmp_path / "athena")
    view = run_omop(curator, WIDE)
    tables = tables_of(curator, view)
    assert asked(view) == []
    born = ("gender_concept_id", "year_of_birth", "month_of_birth", "birth_datetime", "race_concept_id")
    assert cells(tables["person"], *born)[:2] == [
        ("8532", "1960", "2", "1960-02-29", "0"),
        ("8507", "1971", "", "", "0"),
    ]
    assert cells(tables["observation_period"], "observation_period_start_date", "observation_period_end_date") == [
        ("2001-01-05", "2003-03-03"),
        ("2010-01-01", "2020-03-01"),
        ("1980-05-06", "1980-05-06"),
    ]
    assert cells(tables["death"], "person_id", "death_date") == [(tables["person"][1]["person_id"], "2020-03-01")]
    conditions = [f"condition_{name}" for name in ("concept_id", "source_concept_id", "start_datetime")]
    assert cells(tables["condition_occurrence"], *conditions) == [
        (id, "111", "2001-01-05 08:30:00") for id in ("101", "103")
    ]
    assert cells(tables["drug_exposure"], "drug_exposure_end_date", "verbatim_end_date") == [("2002-02-02", "")]
    assert cells(tables["measurement"], "operator_concept_id", "value_as_number", "unit_concept_id") == [
        ("4171756", "40.5", "501")
    ]
    assert cells(tables["observation"], "observation_concept_id", "value_as_concept_id", "value_as_string") == [
        ("203", "101", ""),
        ("402", "", "Smokes on " + "some " * 10),
    ]
    assert "observation.csv takes 60 characters in value_as_string: cut in 1 row." in view.notes

    why = curator.explain(view, "condition_concept_id", row=2)
    assert (why.result, [(s.dataset, s.row, s.value) for s in why.sources]) == ("103", [("events", 1, "E11.31")])
    story = " ".join(step.summary for step in why.steps)
    assert "Vocabulary athena, version v5.0 01-JAN-30" in story
    assert "ICD10CM E11.31) Maps to 101" in story
    assert [s.value for s in curator.explain(view, "observation_period_end_date", row=1).sources] == ["2003-03-03"]

    paths = [tmp_path / "people.csv", tmp_path / "events.csv"]
    for path, text in zip(paths, (PEOPLE, WIDE), strict=True):
        path.write_text(text)
    spec, options = parse_spec(curator.export(view, "spec")), {"partial": False, "for_spreadsheet": False}
    assert not apply_spec(spec, paths, ["people", "events"], tmp_path / "again", **options).open
    assert {path.name: path.read_bytes() for path in (tmp_path / "again").iterdir()} == files_of(curator, view)
    assert curator.do("verify").ok
    paths[1].write_text(WIDE.replace("861007", "101"))
    with pytest.raises(InputError, match="'101' is a new value"):
        apply_spec(spec, paths, ["people", "events"], tmp_path / "again", **options)


def test_ids_stay_when_the_next_delivery_adds_reorders_and_ends_rows(curator, tmp_path):
    add_athena(curator, tmp_path / "athena")
    header, old = "id,on,until,code\n", ["p1,2001-01-01,,44054006\n", "p3,2002-01-01,,59621000\n"]
    first = tables_of(curator, run_omop(curator, header + "".join(old)))
    later = header + "p1,2000-01-01,,59621000\n" + old[1] + old[0].replace(",,", ",2005-01-01,")
    second = tables_of(curator, run_omop(curator, later, people=PEOPLE.replace("\np1", "\np0,1950-01-01,,Male\np1")))
    for table, columns in {
        "person": ("person_id", "person_source_value"),
        "observation_period": ("observation_period_id", "person_id"),
        "condition_occurrence": ("condition_occurrence_id", "person_id", "condition_start_date"),
    }.items():
        assert set(cells(first[table], *columns)) < set(cells(second[table], *columns))


def test_a_new_person_who_draws_an_old_ones_id_draws_again(curator, tmp_path):
    names = pa.array(f"p{number}" for number in range(200_000))
    hashes = row_hashes("person", [digests(names)], np.zeros(len(names), np.int64))
    draws = first_draws(hashes)
    values, counts = np.unique(draws, return_counts=True)
    # Left to themselves, the newcomer with the lesser hash would win.
    new, old = (f"p{at}" for at in sorted(np.flatnonzero(draws == values[counts > 1][0]), key=hashes.__getitem__))

    def ids(*people):
        text = "id,born\n" + "".join(f"{name},1960-01-01\n" for name in people)
        view = run_omop(curator, {}, people=text)
        (tmp_path / "people.csv").write_text(text)
        spec = parse_spec(curator.export(view, "spec"))
        apply_spec(
            spec, [tmp_path / "people.csv"], ["people"], tmp_path / "again", partial=False, for_spreadsheet=False
        )
        assert (tmp_path / "again/person.csv").read_bytes() == files_of(curator, view)["person.csv"]
        return dict(cells(tables_of(curator, view)["person"], "person_source_value", "person_id"))

    first, second, third = ids("a", old), ids("a", new, old), ids("a", new)
    assert first.items() < second.items() > third.items()
    assert len(set(second.values())) == 3


FAULTY = {
    "each person has a birth": "p9,2001-01-01,,44054006,,",
    "start is not before birth": "p1,1960-02-27,,44054006,,",
    "start is not after death": "p2,2020-05-01,,44054006,,",
    "an event ends after it starts": "p1,2001-01-02,2001-01-01,44054006,,",
    "a drug ends after it starts": "p1,2001-01-02,2001-01-01,861007,,",
    "each event has a start": "p1,,,44054006,,",
    "each event has a code": "p1,2001-01-01,,,,",
    "start is a whole date": "p1,2001-01,,44054006,,",
    "each visit has a start": "p1,2001-01-01,,44054006,v9,",
    "a number has a decimal point": 'p1,2001-01-01,,29463-7,,"70,5"',
    "a result has a place": "p1,2001-01-03,,44054006,,severe",
}
SOUND = ["p1,1960-02-28,1960-02-28,44054006,v1,", "p2,2020-04-30,,29463-7,,70.5", "p2,1971-01-01,,861007,,"]


def test_each_fault_of_quality_is_one_question_and_its_sound_twin_is_none(curator, tmp_path):
    add_athena(curator, tmp_path / "athena")

    def run(rows, project):
        events = "id,on,until,code,stay,result\n" + "".join(f"{row}\n" for row in rows)
        names = "id,on,code,name\np1,2001-01-01,44054006,Type 2 diabetes\n"
        files = {"stays": "id,stay,admitted\np1,v1,1960-02-29\n", "events": events, "more": names}
        answers = "column,code,,code\nvalue,code,861007,301\nvalue,code,29463-7,401\nvocabulary,code,,SNOMED\n"
        return run_omop(curator, files, answers, project=project)

    assert asked(run(SOUND, "sound")) == []
    view = run([*SOUND, *FAULTY.values()], "faulty")
    assert asked(view) == [("check", name) for name in sorted(FAULTY)]
    assert {check.rows for check in curator.do("check", run=view.run).checks if check.status == "open"} == {1}
    view = curator.answer(view, "".join(f"check,start,{name},drop\n" for name in FAULTY))
    assert (asked(view), len(tables_of(curator, view)["condition_occurrence"])) == ([], 2)


def test_with_no_answers_the_usual_headers_are_offered_their_attributes(curator, tmp_path):
    add_athena(curator, tmp_path / "athena")
    right = {"patient_id": "person", "sex": "gender", "result_date": "start", "loinc_code": "code", "result": "value"}
    view = curator.run(",".join(right) + "\nA1,F,2020-01-01,29463-7,70\nA2,M,2020-02-01,29463-7,81\n", target="omop")
    assert {d.column: d.attribute or d.candidates[0].target for d in view.decisions if d.kind == "column"} == right
    with pytest.raises(InputError, match="filled from the column that feeds gender"):
        curator.answer(view, "column,sex,,gender_source_value\n")


def test_the_field_list_as_a_target_writes_the_tables_that_get_a_value(curator):
    fields = "cdmTableName,cdmFieldName,isRequired,cdmDatatype,isPrimaryKey,fkTableName,fkFieldName\n"
    fields += "person,person_id,Yes,integer,Yes,NA,NA\nperson,home,No,integer,No,LOCATION,LOCATION_ID\n"
    target = File(name="fields.csv", text=fields + "location,location_id,Yes,integer,Yes,NA,NA\n")
    view = curator.run("id\n7\n", "column,id,,person_id\n", target_file=target, submission=True)
    assert files_of(curator, view) == {"person.csv": b"person_id,home\n7,\n"}


def test_codes_need_a_vocabulary(curator):
    with pytest.raises(InputError, match="harmolog vocabularies add"):
        run_omop(curator, EVENTS + "p1,2001-01-01,44054006,Diabetes\n")
