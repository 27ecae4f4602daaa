import pytest

from harmolog.primitives.errors import InputError
from tests.server.curator import decision
from tests.server.runs.kinds.shaped import asked, lasts, mapping

TABLE = "submitter_id,gender,weight,height\nAB-1,F,132.3,160\nAB-2,Male,176.4,180\nAB-3,Female,154.3,\n"
ANSWERS = mapping("submitter_id", "gender", "weight", "height") + "unit,weight,,lb\nunit,height,,cm\n"
STEPS = 'formula,bmi,"round(weight / (height / 100) ^ 2, 1)",fill\nselect,gender,FEMALE,keep\n'


def test_a_formula_and_a_selection_use_harmonized_values(curator, tmp_path):
    view = curator.run(TABLE, ANSWERS + STEPS)
    output = curator.output(view)
    assert (view.status, output["submitter_id"], output["bmi"]) == ("done", ["AB-1", "AB-3"], ["23.4", ""])
    explained = curator.explain(view, "bmi", row=1)
    assert [source.value for source in explained.sources] == ["132.3", "160"]
    assert all(
        decision(view, *place).id in explained.model_dump_json() for place in [("formula", "bmi"), ("select", "gender")]
    )
    for wrong, cause in [
        ("select,gender,femal,keep", "no permissible value 'femal'"),
        ("select,race,white,keep", "No column or earlier formula fills race"),
    ]:
        with pytest.raises(InputError, match=cause):
            curator.answer(view, wrong + "\n")
    lasts(curator, view, TABLE, tmp_path)

    view = curator.run(TABLE + "AB-4,zorb,140,170\n")
    assert sorted(asked(view)) == [("check", "selection by gender is decided"), ("value", "zorb")]
    assert curator.answer(view, "value,gender,zorb,male\n").status == "done"
    assert len(curator.output(curator.answer(view, "select,gender,FEMALE,remove\n"))["bmi"]) == 4


def test_the_age_limit_holds_for_what_a_formula_computes(curator):
    answers = mapping("submitter_id", "days_to_birth") + "formula,days_to_death,4000,fill\n"
    view = curator.run("submitter_id,days_to_birth\nAB-1,-32142\nAB-2,-20000\n", answers)
    assert curator.output(view)["days_to_death"] == ["730", "4000"]
    curator.answer(view, "select,days_to_birth,< -30000,drop\n")
    curator.do("undo", run=view.run)
    assert curator.output(curator.do("resume", run=view.run))["days_to_death"] == ["730", "4000"]
