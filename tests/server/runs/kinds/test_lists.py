import pytest

from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from tests.server.curator import decision
from tests.server.runs.deliveries import questions, reply
from tests.server.runs.kinds.shaped import asked, lasts, mapping

LISTS = mapping("submitter_id", "comorbidities")


def history(*cells):
    return "submitter_id,comorbidities\n" + "".join(f'AB-{n},"{cell}"\n' for n, cell in enumerate(cells, 1))


def test_o9_each_value_of_a_list_is_asked_about_once(curator, tmp_path):
    table = history("Hypertension|Diabetes", "asthma; zorbs", "Zorbs|zorbs|Gout", "zorbs")
    view = curator.run(table, LISTS)
    assert [(q.value, q.rows) for q in questions(view)] == [("zorbs", 3), ("Zorbs", 1)]
    assert curator.output(view)["comorbidities"] == ["Hypertension|Diabetes", "", "", ""]
    answers = "value,comorbidities,zorbs,gout | Anemia\nvalue,comorbidities,Zorbs|zorbs|Gout,Gout|Asthma\n"
    view = curator.answer(view, answers)
    wanted = ["Hypertension|Diabetes", "Asthma|Gout|Anemia", "Gout|Asthma", "Gout|Anemia"]
    assert (view.status, curator.output(view)["comorbidities"]) == ("done", wanted)
    assert (
        decision(view, "value", "comorbidities", "zorbs").id
        in curator.explain(view, "comorbidities", row=2).model_dump_json()
    )
    assert curator.explain(view, "comorbidities", value="Gout").cells == 3
    with pytest.raises(InputError, match="no permissible value 'banana'"):
        curator.answer(view, "value,comorbidities,zorbs,Gout|banana\n")
    lasts(curator, view, table, tmp_path)


def test_a_star_answers_for_the_values_of_a_column_that_are_still_open(curator):
    answers = LISTS + "value,comorbidities,*,Other\nvalue,comorbidities,zorbs,Anemia\n"
    view = curator.run(history("Gout|blips|blops", "zorbs"), answers)
    assert (view.status, curator.output(view)["comorbidities"]) == ("done", ["Gout|Other", "Anemia"])


def test_an_attribute_of_one_value_takes_no_part_of_a_list_for_the_whole(curator):
    table = "submitter_id,race,tumor_grade\nAB-1,White|Asian,G1; G3\nAB-2,White,G2\n"
    view = curator.run(table, mapping("submitter_id", "race", "tumor_grade"))
    assert sorted(asked(view)) == [("value", "G1; G3"), ("value", "White|Asian")]
    with pytest.raises(InputError, match="race takes one value"):
        curator.answer(view, "value,race,White|Asian,white|asian\n")


def test_a_list_that_its_schema_bounds_is_judged_whole(curator):
    schema = (
        '{"type": "object", "properties": {"x": {"type": "array", "maxItems": 2, "items": {"enum": ["a", "b", "c"]}}}}'
    )
    curator.do("add_standard", file=File(name="bounded.json", text=schema))
    view = curator.run("id,x\n1,a\n2,a|b|c\n", mapping("x"), target="bounded")
    assert asked(view) == [("value", "a|b|c")]
    with pytest.raises(InputError, match="maxItems"):
        curator.answer(view, "value,x,a|b|c,a|b|c\n")
    assert curator.output(curator.answer(view, "value,x,a|b|c,a|c\n"))["x"] == ["a", "a|c"]


SHAPES = {
    "commas": (
        history("Asthma, Gout", "Gout, Anemia", "Gout"),
        LISTS,
        "split",
        {"comorbidities": ["Asthma|Gout", "Gout|Anemia", "Gout"]},
    ),
    "parallel": (
        "submitter_id,therapeutic_agents,number_of_cycles\nAB-1,Cisplatin|Paclitaxel,4|6\nAB-2,Cisplatin,3\n",
        mapping("submitter_id", "therapeutic_agents", "number_of_cycles"),
        "split",
        {"submitter_id": ["AB-1", "AB-1", "AB-2"], "number_of_cycles": ["4", "6", "3"]},
    ),
    "indicators": (
        "submitter_id,hx_asthma,hx_gout,hx_anemia\nAB-1,1,0,1\nAB-2,0,0,0\nAB-3,0,1,0\n",
        mapping("submitter_id"),
        "gather",
        {"comorbidities": ["Asthma|Anemia", "", "Gout"]},
    ),
    "other": (
        history("Asthma|Other", "Gout")
        .replace("ties\n", "ties,other_specify\n")
        .replace('r"', 'r",anemia')
        .replace('t"', 't",'),
        LISTS,
        "fold",
        {"comorbidities": ["Asthma|Anemia", "Gout"]},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_is_noticed_and_its_step_proposed(curator, tmp_path, shape):
    table, answers, kind, wanted = SHAPES[shape]
    view = curator.run(table, answers)
    [question] = [question for question in questions(view) if question.kind == kind]
    view = reply(curator, view, question, question.candidates[0].target)
    output = curator.output(view)
    assert (asked(view), {name: output[name] for name in wanted}) == ([], wanted)
    lasts(curator, view, table, tmp_path)


def test_a_proposal_that_was_declined_does_not_come_back(curator):
    table, answers, _, _ = SHAPES["other"]
    view = curator.run(table, answers)
    reply(curator, view, decision(view, "fold", "comorbidities"), "remove")
    assert "fold" not in dict(asked(curator.show(view)) + asked(curator.run(table + "AB-3,Gout,\n")))


def test_clean_twins_of_the_shapes_propose_nothing(curator):
    table = "submitter_id,comorbidities,race,race_other,visit_a,visit_b\n"
    table += 'AB-1,"Diabetes, Type II",other,Martian,1,0\nAB-2,Gout,white,,0,1\n'
    view = curator.run(table, LISTS + mapping("race"))
    assert not {"split", "gather", "fold"} & set(dict(asked(view)))


def test_a_list_becomes_indicators_and_a_column_that_a_step_takes_needs_no_leaving_out(curator):
    answers = (
        mapping("submitter_id")
        + "pivot,habits,,\ncolumn,habits,,\ncolumn,habits_drinks,,alcohol_history\ncolumn,habits_runs,,\n"
    )
    answers += "value,habits_drinks,yes,Yes\nvalue,habits_drinks,no,No\n"
    view = curator.run("submitter_id,habits\nAB-1,drinks|runs\nAB-2,runs\nAB-3,\n", answers)
    assert curator.output(view)["alcohol_history"] == ["Yes", "No", ""]
