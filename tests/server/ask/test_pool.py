import pytest

from harmolog.server.ask.answer import Declined
from tests.scripted_model import scripted_model
from tests.server.curator import decision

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


def test_the_sql_that_is_shown_gives_the_same_rows_whoever_wrote_it(ask, curator, monkeypatch):
    total = "SELECT count(*) FROM output WHERE tumor_grade <> 'output'"
    curator.do("confirm_query", question="The grand total", query=total)
    with scripted_model(monkeypatch, total):
        answers = [ask("How many patients are there?"), ask("The grand total"), ask("Tot it up")]
    assert [found.by for found in answers] == ["rule", "precedent", "llm"]
    for found in answers:
        assert found.rows == curator.do("sql", query=found.sql).rows == [[7]]
    assert curator.do("sql", query=total).rows == [[4]]


def test_the_sql_about_an_older_run_needs_no_flag_to_give_its_rows(curator):
    first = curator.run({"south": grades("G3", "G3")}, ANSWERS)
    curator.run({"south": grades("G3")}, ANSWERS)
    found = curator.do("ask", question="How many patients have G3?", run=first.run)
    assert found.rows == curator.do("sql", query=found.sql).rows == [[2]]


def test_cells_that_are_older_than_their_decisions_are_not_counted(curator):
    answers = ANSWERS + "column,Sex,,gender\nvalue,Grade,odd,G3\n"
    view = curator.run({"south": "Grade,Sex\nodd,female\nG3,male\n"}, answers)
    curator.run({"north": grades("G3")}, ANSWERS)

    def count(question):
        return curator.do("ask", question=question).rows[0][0]

    assert count("How many patients have G3?") == 3
    curator.do("retract", decision=decision(view, "value", "Grade", "odd").id, why="A slip")
    with pytest.raises(Declined, match=f"older than its decisions on tumor_grade.*harmolog resume {view.run}"):
        count("How many patients have G3?")
    assert count("How many patients are female?") == count("How many patients in north have G3?") == 1
    curator.do("resume", run=view.run)
    assert count("How many patients have G3?") == 2


def test_no_is_not_taken_for_an_empty_cell_where_it_is_a_value(curator):
    curator.run("Alcohol,Grade\nNo,G1\nYes,\n", ANSWERS + "column,Alcohol,,alcohol_history\n")
    with pytest.raises(Declined):
        curator.do("ask", question="How many patients have no alcohol history?")
    assert curator.do("ask", question="How many patients have alcohol history No?").rows == [[1]]
    assert curator.do("ask", question="How many patients have no grade?").rows == [[1]]
