import pytest

from harmolog.server.ask.rules import Declined

ANSWERS = "column,Grade,,tumor_grade\n"
PER_DATASET = "how many patients have grade G3 in each dataset?"


def grades(*cells):
    return "\n".join(["Grade", *cells, ""])


@pytest.fixture
def ask(curator):
    curator.run({"south": grades("G1", "G1", "G3")}, ANSWERS)
    curator.run({"north": grades("G1", "G3", "G3", "G2")}, ANSWERS)
    return lambda question, **request: curator.do("ask", question=question, **request)


def test_datasets_of_separate_runs_are_counted_together(ask, curator):
    found = ask(PER_DATASET)
    assert (found.rows, found.run) == ([["north", 2], ["south", 1]], None)
    assert ask("which dataset has the most patients with G1?").rows == [["south", 2]]
    assert ask("how many patients in total across all datasets?").rows == [[7]]
    assert ask("how many patients in north and south have G1?").rows == [[3]]
    assert ask("how many patients are in the latest run?").rows == [[4]]
    assert curator.do("verify").ok


def test_a_dataset_that_was_run_again_counts_once_from_its_newest_output(ask, curator):
    curator.run({"south": grades("G3", "G3", "G3"), "west": grades("G3")}, ANSWERS)
    curator.run({"west": grades("G3", "G3")}, ANSWERS)
    assert ask(PER_DATASET).rows == [["north", 2], ["south", 3], ["west", 2]]


def test_an_erased_dataset_is_not_counted(ask, curator):
    curator.do("erase", dataset="north", confirm="north", why="Consent withdrawn")
    assert ask(PER_DATASET).rows == [["south", 1]]


def test_a_dataset_without_the_attribute_is_named(ask, curator):
    curator.run({"west": "Sex\nfemale\n"}, "column,Sex,,gender\n")
    assert "The output for west has no tumor_grade" in " ".join(ask(PER_DATASET).notes)


def test_a_number_that_only_an_older_output_has_is_still_a_number(curator):
    curator.run({"south": "BMI\n9\n31\n"}, "column,BMI,,bmi\n")
    curator.run({"north": grades("G1")}, ANSWERS)
    assert curator.do("ask", question="How many patients have a BMI over 30?").rows == [[1]]


def test_a_comparison_that_would_leave_out_a_dataset_is_declined(ask, curator):
    curator.run({"west": grades("G3")}, ANSWERS, project="other")
    with pytest.raises(Declined, match="leave out north, south"):
        ask(PER_DATASET)
    assert ask(PER_DATASET, project="other").rows == [["west", 1]]


def test_a_value_that_was_once_mapped_is_not_among_those_never_mapped(curator):
    view = curator.run(grades("odd", "vague"), ANSWERS + "value,Grade,odd,G1\nvalue,Grade,vague,\n")
    curator.answer(view, "value,Grade,odd,\n")
    found = curator.do("ask", question="Which values were never mapped?")
    assert [row[found.columns.index("source_value")] for row in found.rows] == ["vague"]
