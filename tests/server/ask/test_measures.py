"""The measure itself."""

from contextlib import closing

import psycopg
import pytest

from benchmarks.asking import audit, geoquery
from benchmarks.asking.measures import Suite, Verdict
from harmolog.lineage.sql.reader import connect_reader
from harmolog.server.ask.catalogue.words import phrase_of
from harmolog.server.ask.examples import built_in_examples
from tests.shared_data import shared

GOLD = "SELECT state_name FROM state WHERE area = (SELECT max(area) FROM state)"


@pytest.fixture
def suite(database_url):
    data = geoquery.load(shared("text-to-sql/geography.sqlite").parent)
    with psycopg.connect(database_url) as owner, closing(connect_reader(owner)) as reader:
        yield Suite(reader, geoquery.databases(data, 4))


def test_a_wrong_query_with_the_right_rows_fails_the_test_suite(suite):
    lucky = "SELECT state_name FROM state WHERE density = (SELECT min(density) FROM state)"
    assert suite.judge(lucky, GOLD) == Verdict(answered=True, valid=True, same_rows=True, passes_suite=False)
    assert suite.judge("SELECT state_name FROM state ORDER BY area DESC LIMIT 1", GOLD).passes_suite
    assert not suite.judge("SELECT state_name, area FROM state ORDER BY area DESC LIMIT 1", GOLD).same_rows
    assert suite.judge("SELECT nothing FROM state", GOLD) == Verdict(answered=True)
    assert suite.judge(None, GOLD, offers=[lucky]) == Verdict()
    assert suite.judge(None, GOLD, offers=[lucky, GOLD]) == Verdict(offered=True)


def test_no_audit_question_shares_four_words_in_a_row_with_a_built_in_example():
    def runs_of_words(examples):
        phrases = [tuple(phrase_of(example.question).split()) for example in examples]
        return {words[start : start + 4] for words in phrases for start in range(len(words) - 3)}

    assert not runs_of_words(built_in_examples()) & runs_of_words(
        pair for file in audit.SETS.values() for pair in audit.questions(file)
    )
