import json

import pytest

from tests.server.curator import decision
from tests.server.memory.cases import run
from tests.server.runs.deliveries import ANSWERS, deliver, in_pounds, patients


def study(site, **columns):
    cells = {"sex": ["Female"] * 6, "site": [site] * 6} | {name: values * 2 for name, values in columns.items()}
    return "\n".join(",".join(row) for row in [list(cells), *zip(*cells.values(), strict=True)]) + "\n"


STAGES = ["Stage I", "Stage II", "Stage IIIA"]


@pytest.mark.parametrize(("site", "by"), [("Ovary", "precedent"), ("Tongue", None), ("Elsewhere", None)])
def test_n4_a_stage_is_reused_only_in_the_same_disease_and_sex_in_any(curator, site, by):
    curator.run({"a": study("Ovary", stg=STAGES)}, "column,stg,,figo_stage\ncolumn,sex,,gender")
    view = curator.run({"b": study(site, stg=STAGES)})
    assert (decision(view, "column", "stg").by, decision(view, "column", "sex").by) == (by, "precedent")
    assert by or "ovary" in decision(view, "column", "stg").reason


def test_n5_a_column_that_fits_is_left_out_of_its_own_dataset_only(curator):
    cells = "race,remark\n" + "white,fine\nasian,poor\n" * 3
    curator.run({"a": cells}, "column,race,,\ncolumn,remark,,")
    other = curator.run({"b": cells})
    assert (decision(other, "column", "race").target, decision(other, "column", "remark").by) == ("race", "precedent")
    assert decision(curator.run({"a": cells + "white,fine\n"}), "column", "race").status == "unmatched"


@pytest.mark.parametrize("dataset", ["a", "b"])
def test_n6_a_helper_column_decides_nothing(curator, dataset):
    curator.run({"a": "m\n1.7\n1.8\n1.6\n"}, "transform,height,m * 100,")
    view = curator.run({dataset: "height\n171\n182\n164\n"}, fresh=True)
    assert decision(view, "column", "height").target == "height"


def test_n7_an_abbreviation_means_one_thing_in_each_disease_also_through_a_library(curator):
    def met(name, site, target="", **fields):
        answers = "column,dx,,primary_diagnosis\n" + f'value,dx,PTC,"{target}"' * bool(target)
        return decision(curator.run({name: study(site, dx=["PTC"] * 3)}, answers, **fields), "value", "dx")

    thyroid = met("a", "Thyroid gland", "Papillary carcinoma, NOS")
    assert "thyroid" in met("b", "Kidney").reason
    met("c", "Kidney", "Papillary transitional cell carcinoma")
    assert met("d", "Thyroid gland").reused == thyroid.id
    curator.do("publish", library="shared", run=thyroid.run)
    curator.do("subscribe", library="shared", project="far")
    assert [met(site, site, project="far").by for site in ("Thyroid gland", "Kidney")] == ["precedent", None]


def test_n7_a_letter_is_reused_only_among_the_same_letters(curator):
    place = {"header": "race", "attribute": "race", "target": "gdc"}
    run(curator, "a", "W", "I", answers="value,race,I,american indian or alaska native", **place)
    assert decision(run(curator, "b", "W", "I", **place), "value", "race", "I").by == "precedent"
    assert "'C'" in decision(run(curator, "c", "W", "I", "C", **place), "value", "race", "I").reason


def test_explain_and_the_report_show_assumptions_and_only_the_erasable_record_holds_figures(curator):
    view = deliver(curator, patients(), ANSWERS)
    assert any("numbers of mass are around" in step.summary for step in curator.explain(view, "weight", row=1).steps)
    report = curator.do("report", run=view.run, format="json").content.decode()
    assert ("on the same scale" in report, "enrolled" in report) == (True, False)
    assert all("identifiers" not in each for each in json.loads(curator.export(view, "spec"))["assumptions"])
    curator.do("erase", dataset="clinic", confirm="clinic", why="Consent was withdrawn.")
    assert {d.context.assumptions for d in curator.show(view).decisions} == {None}


def test_a_precedent_that_recorded_no_assumptions_gets_them_from_its_stored_profile(curator, monkeypatch):
    with monkeypatch.context() as release:
        release.setattr("harmolog.server.runs.draft.assuming", lambda state, decision: decision)
        old = deliver(curator, patients(), ANSWERS)
        curator.run({"a": study("Ovary", stg=STAGES)}, "column,stg,,ajcc_pathologic_stage")
    assert decision(old, "unit", "mass").context.assumptions is None
    assert "recorded scale" in decision(deliver(curator, in_pounds(patients()), fresh=True), "unit", "mass").reason
    by = [decision(curator.run({site: study(site, stg=STAGES)}), "column", "stg").by for site in ("Ovary", "Tongue")]
    assert by == ["precedent", None]
