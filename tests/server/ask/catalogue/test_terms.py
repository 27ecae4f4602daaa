from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.lineage.sql.statement import parse_statement
from harmolog.server.ask.catalogue.entries import catalogue
from harmolog.server.ask.catalogue.names import name_of
from harmolog.server.ask.catalogue.retrieval import fitting
from harmolog.server.ask.catalogue.terms import terms_of
from harmolog.server.ask.catalogue.times import span_of
from harmolog.server.ask.catalogue.words import phrase_of, vocabulary
from harmolog.server.ask.examples import Example


def sql_of(question, *names):
    return fitting(terms_of(question, {phrase_of(name): [name_of(kind, name)] for kind, name in names})).sql()


def test_names_that_are_also_words_are_told_apart():
    names = [("dataset", "a"), ("value", "No"), ("value", "<5"), ("value", ">5"), ("column", "Stauts")]
    assert "dataset = 'a'" in sql_of('How many decisions are in "a"?', *names)
    assert "dataset" not in sql_of("How many decisions were made by a rule?", *names)
    assert "source_value = 'No'" in sql_of("Who mapped No?", *names)
    assert "source_value = 'No'" in sql_of('who mapped "no"?', *names)
    assert "'No'" not in sql_of("Which datasets have no questions?", *names)
    assert "source_value = '>5'" in sql_of("What did >5 become?", *names)
    assert "source_column = 'Stauts'" in sql_of("who mapped stauts", *names)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.text(st.sampled_from("x1 ';-\\%$*/é{}"), max_size=12))
def test_a_name_stays_a_literal(text):
    value = f"zq{text}zq"
    sql = sql_of(f'Who mapped "{value}"?', ("value", value))
    assert parse_statement(sql).tables == {"decisions"}
    assert value in Example("", sql).literals


@pytest.mark.parametrize(
    ("phrase", "first", "last"),
    [
        ("march", date(2026, 3, 1), date(2026, 3, 31)),
        ("may", date(2025, 5, 1), date(2025, 5, 31)),
        ("20 april", date(2025, 4, 20), date(2025, 4, 20)),
        ("1st of march 2024", date(2024, 3, 1), date(2024, 3, 1)),
        ("q4", date(2025, 10, 1), date(2025, 12, 31)),
        ("2024-02", date(2024, 2, 1), date(2024, 2, 29)),
        ("last week", date(2026, 3, 30), date(2026, 4, 5)),
    ],
)
def test_a_time_is_a_span_of_days_and_with_no_year_the_most_recent(phrase, first, last):
    assert span_of(phrase, "since", date(2026, 4, 10)) == (first, last)


def test_every_word_of_the_catalogue_is_a_term_that_a_question_can_have():
    known = {kind for kinds in vocabulary().terms.values() for kind in kinds.split()}
    for entry in catalogue().values():
        used = entry.idle.union(*entry.needs, *entry.subject.slot_terms)
        assert {kind for kind in used if not kind.startswith("{")} <= known, entry.name
