import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.matching.signals import TermIndex, letter_runs

TEXTS = st.sets(st.sampled_from("abcdef"), max_size=4)


def test_a_rare_term_counts_for_more_than_a_common_one():
    index = TermIndex([{"blood", "sodium"}, {"blood", "urea"}, {"urine", "lead"}, {"blood", "iron"}])
    assert index.likeness({"blood", "lead"}).argmax() == index.bm25({"blood", "lead"}).argmax() == 2


def test_bm25_prefers_the_shorter_of_two_texts_that_hold_the_terms():
    short, long = TermIndex([{"pulse"}, {"pulse", "while", "standing"}]).bm25({"pulse"})
    assert short > long > 0


def test_runs_of_letters_find_words_that_are_run_together():
    index = TermIndex([letter_runs(text.split()) for text in ("heart rate", "body weight")])
    assert index.likeness(letter_runs(["bodyweight"])).argmax() == 1


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(TEXTS, min_size=1, max_size=5), TEXTS)
def test_every_measure_lies_between_0_and_1(texts, terms):
    index = TermIndex(texts)
    found = np.array([*index.shares(terms), index.likeness(terms), index.bm25(terms)])
    assert np.all((found >= 0) & (found <= 1 + 1e-9))
    assert index.held_in(terms).tolist() == [text <= terms for text in texts]
