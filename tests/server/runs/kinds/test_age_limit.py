from tests.server.curator import decision

HEADER = "id,days_to_birth,days_to_death,year_of_birth\n"
YOUNG = HEADER + "a1,-20000,900,1958\na2,-31000,1872,1930\n"
OLD = YOUNG + "a3,-32500,2000,1926\na4,-34100,40,1921\n"
MAPPED = "column,id,,submitter_id\n" + "".join(f"column,{name},,{name}\n" for name in HEADER.strip().split(",")[1:])


def test_events_are_shortened_before_the_age_and_the_row_is_flagged(curator):
    view = curator.run(OLD, MAPPED)
    output = curator.output(view)
    assert view.status == "done"
    assert output["days_to_birth"] == ["-20000", "-31000", "-32500", "-32872"]
    assert output["days_to_death"] == ["900", "1872", "372", "0"]
    assert output["year_of_birth"] == ["1958", "1930", "", ""]
    assert output["age_is_obfuscated"] == ["false", "false", "true", "true"]
    rule = decision(view, "age_limit", "age_is_obfuscated")
    assert (rule.by, rule.rows) == ("rule", 2)
    for name, cells in output.items():
        assert [curator.explain(view, name, row=row).result or "" for row in (1, 2, 3, 4)] == cells
    assert rule.id in [step.id for step in curator.explain(view, "days_to_death", row=3).steps]
    assert curator.do("verify").ok


def test_a_table_with_nobody_past_the_limit_is_left_alone(curator):
    view = curator.run(YOUNG, MAPPED)
    assert (view.status, list(view.output.columns)) == ("done", ["submitter_id", *HEADER.strip().split(",")[1:]])


def test_an_age_in_years_counts_only_where_it_was_capped(curator):
    answers = "column,id,,submitter_id\ncolumn,age,,age_at_index\nunit,age,,years\n"
    output = curator.output(curator.run("id,age\na1,89\na2,94\na3,61\n", answers))
    assert (output["age_at_index"], output["age_is_obfuscated"]) == (["89", "89", "61"], ["false", "true", "false"])


def test_two_calendar_years_can_give_an_age_away(curator):
    answers = "column,id,,submitter_id\ncolumn,born,,year_of_birth\ncolumn,found,,year_of_diagnosis\n"
    output = curator.output(curator.run("id,born,found\na1,1950,2015\na2,1919,2016\n", answers))
    assert (output["year_of_birth"], output["year_of_diagnosis"]) == (["1950", ""], ["2015", "2016"])


def test_the_rule_goes_with_its_rows_and_a_person_can_lift_it(curator):
    view = curator.run(OLD, MAPPED)
    assert "age_is_obfuscated" not in curator.answer(view, "filter,id,a3 | a4,drop\n").output.columns
    curator.answer(view, "filter,id,a3 | a4,remove\n")
    assert "age_is_obfuscated" not in curator.answer(view, "age_limit,,,lift\n").output.columns
