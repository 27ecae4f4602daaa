import pytest

from harmolog.primitives.errors import InputError
from tests.server.runs.deliveries import questions

MAPPED = "column,id,,submitter_id\ncolumn,days,,days_to_death\nunit,days,,days\n"
DAYS = ("30.44", "365.5", "400", "912.75")


def table(*days):
    return {"visits": "id,days\n" + "".join(f"c{number},{each}\n" for number, each in enumerate(days))}


def written(curator, view):
    return curator.output(view)["days_to_death"]


def test_fractional_days_are_one_question_whose_answer_holds_for_the_next_delivery(curator):
    view = curator.run(table(*DAYS), MAPPED)
    assert [(q.kind, q.rows, q.candidates[0].target) for q in questions(view)] == [("rounding", 3, "down")]
    assert written(curator, view) == ["", "", "400", ""]
    with pytest.raises(InputError, match="`down`"):
        curator.answer(view, "rounding,days,,up\n")
    view = curator.answer(view, "rounding,days,,nearest\n")
    assert (view.status, written(curator, view)) == ("done", ["30", "366", "400", "913"])
    later = curator.run(table(*DAYS, "77.6"))
    assert (later.status, written(curator, later)[-1]) == ("done", "78")


def test_an_answer_on_one_value_outranks_the_rounding_and_other_odd_values_are_still_asked(curator):
    view = curator.run(table(*DAYS, "soon"), MAPPED + "rounding,days,,down\nvalue,days,365.5,366\n")
    assert [(q.kind, q.value) for q in questions(view)] == [("value", "soon")]
    assert written(curator, view) == ["30", "366", "400", "912", ""]


def test_answers_on_each_fraction_leave_nothing_to_round(curator):
    assert curator.run(table("30.44", "400"), MAPPED + "value,days,30.44,30\n").status == "done"


def test_whole_days_raise_no_question(curator):
    assert curator.run(table("30", "365.0"), MAPPED).status == "done"


def test_a_stray_fraction_among_counts_is_an_odd_value(curator):
    view = curator.run("id,n\na,2\nb,2.5\nc,4\n", "column,id,,submitter_id\ncolumn,n,,lymph_nodes_positive\n")
    assert [(q.kind, q.value) for q in questions(view)] == [("value", "2.5")]
