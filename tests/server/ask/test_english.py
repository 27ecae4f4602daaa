import random
from contextlib import closing
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.asking.audit import work_of
from harmolog.lineage.sql.guard import Limits
from harmolog.lineage.sql.names import names_in
from harmolog.lineage.sql.query import run_statement
from harmolog.lineage.sql.reader import connect_reader
from harmolog.lineage.sql.statement import parse_statement
from harmolog.lineage.sql.views import driver_of
from harmolog.server.ask.english.terms import Name
from harmolog.server.ask.english.tidying import Setting
from harmolog.server.ask.english.times import span_of
from harmolog.server.ask.english.translation import Translator
from harmolog.server.ask.english.words import vocabulary
from harmolog.server.ask.examples import Example, built_in_examples
from harmolog.server.ask.rules import Declined, translator_for
from harmolog.server.ask.scope import Scope


@pytest.fixture(scope="module")
def record(auditor):
    """The translator, and a way to run SQL that records nothing."""
    with work_of(auditor) as work, closing(connect_reader(driver_of(work.connection))) as reader:
        scope = Scope(work, None, None, "oslo")
        names = [Name(*pair) for pair in names_in(work.connection, [scope.projects[0].id], "")]
        tables = [*scope.views(), scope.output_table()]
        yield translator_for(scope, names), lambda sql: run_statement(reader, parse_statement(sql), tables, Limits())


@pytest.mark.parametrize(
    ("question", "column", "expected"),
    [
        ("Who mapped Poorly diff to G3 in leeds?", "decided_by", {"bob", "rule planner"}),
        ("who corrected poorly diff", "revised_by", {"bob"}),
        ("Who made the retractions?", "retracted_by", {"chen"}),
        ("Who made the retracted decisions?", "decided_by", {"alice", "rule planner"}),
        ("What reason did chen give for the retraction?", "retraction_reason", {"The pathologist disagreed"}),
        ("How many of my decisions were retracted?", "count", {1}),
        ("How many decisions did I retract?", "count", {0}),
        ("What did 'Mixed heritage' become in porto?", "target", {"Unknown"}),
        ("Which values became female?", "source_value", {"F", "Female"}),
        ("Which columns were not mapped?", "source_column", {"Ward"}),
        ("Which datasets has bob not worked on?", "name", {"kyoto", "oslo"}),
        ("Which dataset has the fewest open questions?", "name", {"kyoto"}),
        ("Who made the most decisions?", "decided_by", {"chen"}),
        ("Which runs did alice not start?", "started_by", {"bob", "chen"}),
        ("How many runs were started before 2020?", "count", {0}),
        ("How many runs were not started before 2020?", "count", {4}),
        ("Which datasets reused decisions from porto?", "dataset", {"kyoto", "leeds", "oslo"}),
        ("How many columns were mapped in leeds?", "count", {7}),
        ("How many columns of porto were matched from memory?", "count", {7}),
        ("From which datasets did porto reuse decisions?", "precedent_dataset", {"leeds"}),
        ("Which columns were never mapped?", "source_column", {"Ward"}),
        ("Who uploaded the erased datasets?", "added_by", set()),
        ("What did the system suggest for Hobnail variant?", "dataset", {"leeds", "porto"}),
        ("Who uploaded the porto data?", "added_by", {"bob"}),
        ("Which columns were not mapped to anything?", "source_column", {"Ward"}),
        ("Who is the least active curator?", "name", {"bob"}),
        ("Which version of read_table was called?", "call_name", {"read_table"}),
        ("Group the runs by status and count them", "count", {1, 2}),
        ("Which tool was used most?", "call_name", {"match_values"}),
        ("Which datasets were added after kyoto?", "dataset", {"leeds", "oslo"}),
        ("What did Poorly diff become before it was corrected?", "target", {"G2"}),
        ("Which outputs have open cells?", "is_stale", {True, False}),
        ("List alice's decisions, including retracted ones", "standing", {"current", "revised", "retracted"}),
        ("no. of retracted decisions", "count", {2}),
        ("who retracted what", "source_value", {"Serous"}),
        ("Who was it that uploaded porto.csv?", "added_by", {"bob"}),
        ("Show everything that was retracted", "source_value", {"Serous"}),
        ("upload date of porto", "dataset", {"porto"}),
        ("Who added version 2 of leeds?", "added_by", {"chen"}),
        ("Which datasets were not added by alice?", "dataset", {"kyoto", "leeds", "oslo", "porto"}),
        ("Which datasets were never added by alice?", "name", {"kyoto", "oslo", "porto"}),
        ("Which outputs are stale?", "is_latest", {True, False}),
        ("Is the porto output stale?", "is_latest", {True}),
        ("Whose answers were reused most?", "precedent_decided_by", {"alice"}),
        ("Which decisions have no reason?", "decided_how", {"user"}),
        ("Did bob correct Poorly diff?", "target", {"G2"}),
        ("Which decisions were later retracted?", "standing", {"retracted"}),
        ("Are there still open questions?", "status", {"open"}),
        ("What did bob change Poorly diff to?", "new_target", {"G3"}),
        ("What was Poorly diff originally mapped to?", "target", {"G2"}),
        ("How many times was Poorly diff mapped in leeds?", "count", {3}),
        ("Decisions by bob not in leeds", "decided_by", {"bob"}),
        ("How many decisions per site?", "dataset", {"kyoto", "leeds", "oslo", "porto"}),
        ("grade by gender", "gender", {"female", "male"}),
    ],
)
def test_a_question_about_the_record(record, question, column, expected):
    translator, rows = record
    found = rows(translator.sql(question))
    assert {row[found.columns.index(column)] for row in found.rows} == expected


@pytest.mark.parametrize(
    ("question", "condition"),
    [
        ("How many patients have grade G3?", "tumor_grade = 'G3'"),
        ("How many white women are in oslo?", "race = 'white' AND gender = 'female' AND dataset = 'oslo'"),
        ("How many patients do not have grade G3?", "tumor_grade IS DISTINCT FROM 'G3'"),
        ("How many patients have neither G1 nor G2?", "tumor_grade = 'G3'"),
        ("Number of cases older than 60", "age_at_diagnosis > 21915"),
        ("How many samples have a BMI of at least 30?", "bmi >= 30"),
        ("How many rows are missing bmi?", "bmi IS NULL"),
        ("How many patients have a BMI recorded?", "bmi IS NOT NULL"),
        ("How many patients are male or have G3?", "gender = 'male' OR tumor_grade = 'G3'"),
        ("how mnay patiens are female", "gender = 'female'"),
    ],
)
def test_a_count_over_the_output(record, question, condition):
    translator, rows = record
    assert rows(translator.sql(question)).rows == rows(f"SELECT count(*) FROM output WHERE {condition}").rows != [[0]]


@pytest.mark.parametrize(
    "question",
    [
        "Who mapped Nonsense?",
        "Which decisions did zoe make?",
        "Which decisions were made before the retraction?",
        "Which decisions were not retracted by chen?",
        "Which values appear in all datasets?",
        "Which values appear in leeds and porto?",
        "Which columns appear in leeds but not in porto?",
        "Are all questions answered?",
        "Which columns have no open questions?",
        "Which datasets have fewer than 2 open questions?",
        "Which attributes were not mapped?",
        "How many rows were dropped?",
        "Which runs failed?",
        "Which value is most common in Ward?",
        "How many patients have age_at_diagnosis over 60?",
        "Which patient has the highest BMI?",
        "who erased porto?",
        "when was porto erased?",
        "Which datasets were erased by bob?",
        "Which outputs were erased before March 2026?",
        "When did the kyoto run finish?",
        "whose decisions did bob reuse?",
        "Who reused alice's decisions?",
        "which values were never mapped to G2?",
        "How many calls were there, including failed ones?",
        "How many patients are there, including men?",
        "Delete all runs",
        "Retract the Serous mapping",
        "Could you please drop the Ward column?",
        "who mapped it?",
        "Why was that dropped?",
        "How many of them are female?",
        "Is the Race mapping correct?",
        "Which decisions were retracted without a reason?",
        "Which xlsx files were uploaded?",
        "Which datasets were last updated in March 2026?",
        "Which decisions may be stale?",
        "Decisions since March and before May 2025",
        "who mapped dose",
        "???",
    ],
)
def test_what_is_in_doubt_is_declined(record, question):
    assert record[0].sql(question) is None


@pytest.mark.parametrize(
    "question",
    [
        "decisions made later",
        "Which decisions were retracted and then reused?",
        "Which datasets still exist?",
        "Which columns are just in leeds?",
        "Which values are also in porto?",
        "Which values matched exactly?",
        "Which columns were kept in leeds?",
        "Did bob answer everything?",
        "Who has seen the leeds output?",
        "Which values were mapped together with Serous?",
        "Which columns appear across datasets?",
        "Which decisions were about bob?",
        "How many patients have a BMI of about 30?",
        "Which values are no longer mapped to G2?",
        "Which values were previously mapped to G2?",
        "Which runs were ever stale?",
        "Which decisions are in the form?",
    ],
)
def test_a_small_word_that_the_question_hangs_on_is_not_dropped(record, question):
    assert record[0].sql(question) is None


@pytest.mark.parametrize(
    "question",
    [
        "How many runs and outputs are there?",
        "How many men and how many G3?",
        "Was the first run started by bob?",
        "Which questions were open in March 2026?",
        "Which decisions in March 2026 were retracted?",
        "Which questions are waiting for bob?",
        "Which columns went to the model?",
        "Who reviewed bob's decisions?",
        "Who was overruled?",
        "Why was bob overruled?",
        "Which dataset was reused the most?",
        "Which runs were cancelled?",
        "Who created the project?",
        "Which columns were deleted?",
        "How many attributes does gdc have?",
        "Who are the users?",
        "Which version of leeds was used in the last run?",
        "Is the leeds output current?",
        "Which columns are in more than one dataset?",
        "Which runs in leeds have no open questions?",
        "What share of retracted decisions are in leeds?",
        "lowest grade",
        "Which datasets have no G3 patients?",
        "How many patients are not white women?",
        "How many women are white or G3?",
        "Patients with the highest BMI",
    ],
)
def test_a_question_is_not_taken_for_another_with_the_same_words(record, question):
    assert record[0].sql(question) is None


@pytest.mark.parametrize(
    ("question", "part", "whole"),
    [
        ("What share of women are G3?", "tumor_grade = 'G3'", "gender = 'female'"),
        ("Percentage of G3 among women", "tumor_grade = 'G3'", "gender = 'female'"),
        ("What percentage of women are in oslo?", "dataset = 'oslo'", "gender = 'female'"),
        ("What percentage of patients in oslo are women?", "gender = 'female'", "dataset = 'oslo'"),
    ],
)
def test_a_share_tells_the_part_from_the_whole(record, question, part, whole):
    sql = record[0].sql(question)
    assert f"FILTER (WHERE {part})" in sql
    assert sql.endswith(f"WHERE {whole}")


def test_an_age_lasts_a_year(record):
    assert record[0].sql("How many patients are aged 60?").endswith("floor(age_at_diagnosis / 365.25) = 60")


def test_neither_denies_both(record):
    assert " OR precedent_id IS NOT NULL)) IS NOT TRUE" in record[0].sql("decisions neither reviewed nor reused")


def test_a_site_is_a_dataset_unless_a_column_has_the_word():
    assert "GROUP BY dataset" in Translator([], Setting("ada")).sql("How many decisions per site?")
    assert Translator([Name("column", "Tumor_site")], Setting("ada")).sql("How many decisions per site?") is None


def test_an_age_is_given_in_years_when_asked(record):
    translator, rows = record
    [[days]], [[years]] = (rows(translator.sql(f"highest age {unit}")).rows for unit in ("", "in years"))
    assert float(years) == pytest.approx(days / 365.25)


def test_the_asker_is_told_of_a_word_that_was_respelled(auditor):
    assert '"decisons" was read as "decisions".' in auditor.do("ask", question="How many decisons are there?").notes


def test_a_name_is_not_respelled():
    translator = Translator([Name("column", "Stauts")], Setting("ada"))
    assert "source_column = 'Stauts'" in translator.sql("who mapped stauts")


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("march", date(2026, 3, 1), date(2026, 4, 1)),
        ("may", date(2025, 5, 1), date(2025, 6, 1)),
        ("20 april", date(2025, 4, 20), date(2025, 4, 21)),
        ("q4", date(2025, 10, 1), date(2026, 1, 1)),
        ("q1 2024", date(2024, 1, 1), date(2024, 4, 1)),
    ],
)
def test_a_time_with_no_year_is_the_most_recent(phrase, start, end):
    assert span_of(tuple(phrase.split()), date(2026, 4, 10), before=("since",)) == (start, end)


def test_a_decline_names_the_word_and_lists_what_can_be_asked(auditor):
    with pytest.raises(Declined, match=r"(?s)'Nonsense' is neither.*Who mapped COLUMN"):
        auditor.do("ask", question="Who mapped Nonsense?")


def test_a_named_dataset_chooses_the_output_and_a_given_run_limits_the_record(auditor):
    counted = auditor.do("ask", question="How many patients are in kyoto?")
    assert counted.rows == auditor.do("ask", question="How many rows does kyoto have?").rows
    [[run]] = auditor.do("sql", query="SELECT run_id FROM runs WHERE dataset = 'kyoto'").rows
    of_run = auditor.do("ask", question="How many patients are there?", run=run)
    assert of_run.rows == counted.rows
    assert "holds no rows of leeds, oslo, porto" in " ".join(of_run.notes)
    assert auditor.do("ask", question="How many runs are there?", run=run).rows == [[4]]
    assert auditor.do("ask", question="How many questions are open?", run=run).rows == [[0]]


def test_names_that_are_also_words_are_told_apart():
    names = [
        Name("dataset", "a"),
        Name("value", "No"),
        Name("value", "<5"),
        Name("value", ">5"),
        Name("column", "Status"),
    ]
    translator = Translator(names, Setting("ada"))
    assert "dataset = 'a'" in translator.sql("How many decisions are in a?")
    assert "dataset" not in translator.sql("How many decisions were made by a rule?")
    assert "source_value = 'No'" in translator.sql("Who mapped No?")
    assert "'No'" not in translator.sql("Which datasets have no questions?")
    assert "source_value = '>5'" in translator.sql("What did >5 become?")
    assert "source_column = 'Status'" in translator.sql("Who mapped Status?")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(st.sampled_from("x1 ';-\\%$*/é"), max_size=12))
def test_a_name_stays_a_literal(text):
    value = f"zq{text}zq"
    sql = Translator([Name("value", value)], Setting("ada")).sql(f'Who mapped "{value}"?')
    assert parse_statement(sql).tables == {"decisions"}
    assert value in Example("", sql).literals


def test_any_row_of_known_words_is_declined_or_gives_sql_that_runs(record):

    translator, rows = record
    chance, answered = random.Random(0), 0
    phrases = list({tags: " ".join(phrase) for phrase, tags in vocabulary().tags.items()}.values())
    phrases += ["alice", "leeds", "Race", "bmi", "G1", "Caucasian", "3", "2026", "gdc", "which", "how many"] * 4
    for _ in range(1200):
        question = " ".join(chance.choices(phrases, k=chance.randint(2, 4)))
        if sql := translator.sql(question):
            answered += 1
            assert rows(sql).columns, question
    assert answered > 25


def test_the_built_in_examples_of_the_record_run(record):
    for example in built_in_examples():
        assert "output" in example.sql or record[1](example.sql).columns
