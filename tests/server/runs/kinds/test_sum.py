from tests.server.curator import decision

AGES = "id,age_years,age_months\n" + "".join(f"c{n},{n % 7},{(n * 5 + 4) % 12}\n" for n in range(12))
BOTH = "column,id,,submitter_id\ncolumn,age_years,,age_at_diagnosis\ncolumn,age_months,,age_at_diagnosis\n"


def test_the_parts_of_an_age_are_added_up_by_one_answer(curator):
    view = curator.run(AGES, BOTH)
    assert (decision(view, "sum", "age_years").status, set(curator.output(view)["age_at_diagnosis"])) == ("open", {""})
    view = curator.answer(view, "sum,age_years,age_months,add\n")
    assert (view.status, curator.output(view)["age_at_diagnosis"][:2]) == ("done", ["121", "639"])


def test_an_age_that_is_given_twice_is_no_sum(curator):
    twice = "id,age_years,age_months\n" + "".join(f"c{n},{n + 2},{12 * n + 27}\n" for n in range(12))
    assert [d for d in curator.run(twice, BOTH).decisions if d.kind == "sum"] == []


def test_a_sum_prevails_over_the_answers_on_its_parts_in_the_same_file(curator):
    rows = "kind,column,value,target,attribute\n" + BOTH.replace("\n", ",\n") + "unit,age_years,,years,\n"
    view = curator.run(AGES, rows + "sum,age_years,age_months,add,age_at_diagnosis\n")
    assert (view.status, curator.output(view)["age_at_diagnosis"][:2]) == ("done", ["121", "639"])
