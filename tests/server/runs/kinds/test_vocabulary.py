"""Codes to concepts: the vocabulary of a column, its questions, memory, staleness and Usagi's files."""

import csv
import io

import pytest

from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from tests.athena import CONCEPTS, MAPPINGS
from tests.server.curator import decision
from tests.server.runs.omop import EVENTS, add_athena, asked, cells, run_omop, tables_of


@pytest.fixture(autouse=True)
def _athena(curator, tmp_path):
    add_athena(curator, tmp_path / "athena")


def events(*pairs):
    return EVENTS + "".join(f"p1,2001-01-0{day},{pair}\n" for day, pair in enumerate(pairs, start=1))


def concepts(curator, view, table="condition_occurrence"):
    own = table.partition("_")[0]
    return cells(
        tables_of(curator, view)[table], f"{own}_source_value", f"{own}_concept_id", f"{own}_source_concept_id"
    )


def test_a_code_of_two_vocabularies_is_read_in_its_columns_and_a_tie_is_asked(curator):
    files = {
        "drugs": events("4855003,Lisinopril 10 mg", "861007,Metformin 500 mg"),
        "problems": events("4855003,Retinopathy", "171207006,Depression screening"),
        "bare": "id,on,code\np1,2001-01-01,4855003\n",
    }
    view = run_omop(curator, files)
    assert asked(view) == [("vocabulary", "code")]
    assert [c.target for c in decision(view, "vocabulary", "code", dataset="bare").candidates] == [
        "SNOMED",
        "RxNorm",
        "local",
    ]
    assert concepts(curator, view, "observation") == [("4855003", "0", "0")]
    view = curator.answer(view, "kind,dataset,column,value,target\nvocabulary,bare,code,,rxnorm\n")
    assert asked(view) == []
    assert [row[1] for row in concepts(curator, view, "drug_exposure")] == ["302", "301", "302"]
    assert concepts(curator, view) == [("4855003", "103", "103")]
    assert concepts(curator, view, "measurement") == [("171207006", "202", "202")]


def test_a_sites_own_number_is_not_taken_for_a_code_by_chance(curator):
    view = run_omop(curator, events("861007,Broken leg", "861008,Sprain", "861009,Essential hypertension"))
    assert decision(view, "vocabulary", "code").target == "local"
    assert asked(view) == [("value", code) for code in ("861007", "861008", "861009")]
    best = decision(view, "value", "code", "861009").candidates[0]
    assert (best.target, best.plausible) == ("102", True)
    curator.answer(view, "value,code,861008,104\n")
    assert ("value", "861008") in asked(run_omop(curator, events("861008,Sprain"), name="elsewhere"))


def test_what_maps_to_nothing_is_concept_0_and_is_counted_asked_and_remembered(curator):
    source = events("15777000,Sugar sickness", "16999000,Vapours", "99999001,High blood pressure", "=1+1,Odd")
    view = run_omop(curator, source)
    assert asked(view) == [("value", "16999000"), ("value", "99999001"), ("value", "=1+1")]
    assert concepts(curator, view) == [
        ("15777000", "101", "105"),
        ("16999000", "0", "106"),
        ("99999001", "0", "0"),
        ("", "0", "0"),
    ]
    assert any("3 of 4 rows have concept 0" in note for note in view.notes)
    for typed, why in {"105": "no standard concept.*maps to 101", "7": "no concept 7", "gout": "Give its id"}.items():
        with pytest.raises(InputError, match=why):
            curator.answer(view, f"value,code,16999000,{typed}\n")
    question = decision(view, "value", "code", "99999001")
    (found, *_) = curator.do("search_targets", decision=question.id, search="hypertension").targets
    view = curator.answer(
        view, f"value,code,99999001,{found}\nvalue,code,16999000,0\nvalue,code,=1+1,SNOMED:80146002\n"
    )
    assert (asked(view), concepts(curator, view)[2]) == ([], ("99999001", "102", "0"))
    assert concepts(curator, view, "procedure_occurrence") == [("=1+1", "201", "0")]

    other = run_omop(curator, source.replace("Odd", "Quite another thing"), name="other")
    assert asked(other) == [("value", "=1+1")]
    assert decision(other, "value", "code", "99999001").by == "precedent"


def test_words_and_units_are_matched_by_name_within_their_domain(curator):
    rows = ["Body weight,kg", "body WEIGHT,kilogram", "T2DM,", "Body weight,MG/DL", "kilogram,/kg"]
    view = run_omop(curator, "id,on,code,unit\n" + "".join(f"p1,2001-01-01,{row}\n" for row in rows))
    assert asked(view) == [("value", "/kg"), ("value", "MG/DL"), ("value", "T2DM"), ("value", "kilogram")]
    with pytest.raises(InputError, match="takes the domain Unit"):
        curator.answer(view, "value,unit,MG/DL,101\n")
    view = curator.do("resume", run=view.run, accept_suggestions=True)
    assert cells(tables_of(curator, view)["measurement"], "unit_concept_id")[:3] == [("501",), ("501",), ("502",)]
    assert concepts(curator, view) == [("T2DM", "101", "0")]
    assert asked(view) == [("value", "/kg"), ("value", "kilogram")]


def test_a_newer_vocabulary_makes_decisions_stale_and_the_old_run_keeps_its_own(curator, tmp_path):
    source = events("15777000,Sugar sickness", "16999000,Vapours", "L1,Dizziness", "44054006,Type 2 diabetes")
    view = run_omop(curator, source, "value,code,16999000,0\nvalue,code,L1,104\n")
    retired = [(*c[:4], "", c[5]) if c[0] == 104 else c for c in CONCEPTS]
    mappings = [*MAPPINGS[1:], (105, 103, "Maps to"), (106, 102, "Maps to")]
    stale = add_athena(curator, tmp_path / "later", concepts=retired, mappings=mappings, version="v6").stale
    assert {s.decision.value: s.problem.rpartition(")")[2] for s in stale.decisions} == {
        "15777000": " Maps to 103.",
        "16999000": " Maps to 102.",
        "L1": " is no standard concept in athena v6. It maps to nothing.",
    }
    assert curator.do("list_stale", standard="omop") == stale
    assert {e.decision.value for e in curator.do("list_memory").entries if e.stale} == {"16999000", "L1"}
    assert [row[1] for row in concepts(curator, curator.answer(view, "value,code,16999000,104\n"))] == [
        "101",
        "104",
        "104",
        "101",
    ]
    again = run_omop(curator, source)
    assert asked(again) == [("value", "15777000"), ("value", "16999000"), ("value", "L1")]
    assert {c.target for c in decision(again, "value", "code", "15777000").candidates} >= {"101", "103"}


USAGI = """sourceCode,sourceName,mappingStatus,equivalence,statusSetBy,statusSetOn,conceptId,domainId,mappingType
17,Diabetic eye,APPROVED,EQUAL,grace,1700000000000,103,Condition,MAPS_TO
17,Diabetic eye,APPROVED,EQUAL,grace,1700000000000,101,Condition,MAPS_TO
18,Weight,UNCHECKED,UNREVIEWED,,0,401,Measurement,MAPS_TO
19,Paperwork,APPROVED,UNMATCHED,grace,0,0,,MAPS_TO
20,Cane,APPROVED,EQUAL,grace,0,204,Device,MAPS_TO
21,Gone,APPROVED,EQUAL,grace,0,105,Condition,MAPS_TO
kilo,,APPROVED,EQUAL,grace,0,501,Unit,MAPS_TO
"""


def test_usagis_approved_rows_are_precedents_and_come_out_as_a_source_to_concept_map(curator):
    imported = curator.do("import_memory", file=File(name="usagi.csv", text=USAGI))
    assert (imported.precedents, imported.suggestions) == (5, 1)
    assert (
        curator.do("import_memory", file=File(name="again.csv", text="Our codes\n\n" + USAGI.replace(",", ";"))).known
        == 6
    )
    with pytest.raises(InputError, match="row 3 needs"):
        curator.do("import_memory", file=File(name="bad.csv", text=USAGI.replace("401", "weight")))
    source = events("17,Diabetic eye", "18,Mass", "19,Paperwork", "20,Appendix removed", "21,Gone")
    view = run_omop(curator, source)
    assert asked(view) == [("value", "18"), ("value", "20"), ("value", "21")]
    assert decision(view, "value", "code", "18").candidates[0].target == "401"
    assert "grace chose '101|103'" in decision(view, "value", "code", "17").reason
    exported = curator.export(view, "source_to_concept_map").decode()
    assert list(csv.reader(io.StringIO(exported)))[1:] == [
        [code, "0", "events", name, concept, vocabulary, "1970-01-01", "2099-12-31", ""]
        for code, name, concept, vocabulary in (
            ("17", "Diabetic eye", "101", "SNOMED"),
            ("17", "Diabetic eye", "103", "SNOMED"),
            ("19", "Paperwork", "0", "None"),
        )
    ]
    assert curator.do("import_memory", file=File(name="map.csv", text=exported), project="other").precedents == 2
