"""A question with two fair readings never gets one of them in silence."""

import pytest

from harmolog.server.ask.english.assumptions import notes

REWORDED = [
    ("every_decision", "How many decisions has alice made", "{} currently"),
    ("every_decision", "How many decisions were reused", "{} currently"),
    ("current_decisions", "What did Poorly diff become in leeds", "{}, including past ones"),
    ("every_version", "When was leeds uploaded", "{}, latest ones only"),
    ("latest_version", "How many rows does leeds have", "{}, including past ones"),
    ("every_output", "How many outputs are there", "{}, latest ones only"),
    ("any_version", "Which datasets were not added by alice", "Which datasets were never added by alice"),
    ("latest_output", "Is the leeds output stale", "{}, including past ones"),
    ("every_question", "How many questions are there", "{} still open"),
    ("people_only", "Who made the most decisions", "{}, including software"),
    ("software_too", "Who mapped Poorly diff", "{} by hand"),
    ("people_approve", "Who approved Poorly diff", "Who decided Poorly diff"),
    ("open_too", "Which values were not mapped", "Which values were left out"),
    ("per_dataset", "How many columns were mapped", "How many distinct columns were mapped"),
    ("first_version", "Which datasets were added after leeds", "Which datasets were added after 2999-01-01"),
    ("without_empty", "How many patients are not G3", "How many patients do not have G3"),
    ("with_empty", "How many patients do not have G3", "How many patients are not G3"),
]


@pytest.mark.parametrize(("assumption", "question", "other"), REWORDED)
def test_a_note_names_the_reading_and_its_advice_gives_other_rows(auditor, assumption, question, other):
    first, second = (auditor.do("ask", question=words) for words in (question, other.format(question)))
    assert notes()[assumption] in first.notes
    assert notes()[assumption] not in second.notes
    assert first.rows != second.rows


def test_every_note_is_tried():
    assert {assumption for assumption, *_ in REWORDED} == set(notes())


@pytest.mark.parametrize(
    "question", ["How many decisions are in kyoto?", "Who uploaded porto?", "How many patients are not female?"]
)
def test_readings_that_agree_need_no_note(auditor, question):
    assert not set(auditor.do("ask", question=question).notes) & set(notes().values())
