import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.memory.sameness import fold_header, fold_value, is_bare_code, question_key

seeded = settings(derandomize=True, deadline=None, max_examples=150)
words = st.lists(st.text("abcdeéßñж", min_size=1, max_size=5), min_size=1, max_size=4)
separators = st.sampled_from([" ", "  ", "_", "-", " - ", "\xa0", ", ", ".", "\t", "\u2013"])
cases = st.sampled_from([str.upper, str.lower, str.title])
marks = st.sampled_from(["<", ">", "<=", "≥", "+", "-", "±", "%", "1", "0", ""])


def key(value, attribute="a", kind="value", column="c"):
    return question_key(Decision(id="q", kind=kind, column=column, attribute=attribute, value=value, status="open"))


@seeded
@given(words, separators, cases, st.sampled_from(["", " ", "\xa0"]))
def test_case_spacing_and_separators_between_words_never_matter(parts, separator, case, margin):
    plain, typed = " ".join(parts), margin + case(separator.join(parts)) + margin
    assert key(typed) == key(plain)
    assert fold_header(typed) == fold_header(plain)


@seeded
@given(words, marks, marks, st.booleans())
def test_u8_a_sign_digit_or_comparison_mark_always_matters(parts, one, other, before):
    text = " ".join(parts)
    first, second = (mark + text if before else text + mark for mark in (one, other))
    assert (key(first) == key(second)) == (one == other)


@seeded
@given(st.text(max_size=12), st.text(max_size=12))
def test_texts_that_are_the_same_question_have_the_same_digits_and_folding_keeps_them(one, other):
    def digits(text):
        return [letter for letter in text if letter.isdecimal()]

    assert is_bare_code(one) or digits(fold_value(one)) == digits(one)
    assert key(one) != key(other) or is_bare_code(one) or digits(one) == digits(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *[("1.5", "15"), ("1.5", "1-5"), ("1.5", "1 5"), ("0012", "12"), ("1.000", "1"), ("-1", "1")],
        *[("ER-PR+", "ER PR+"), ("ER-PR-", "ER PR-"), ("score -1", "score 1"), ("N/A", "NA"), ("-", "--"), (" ", "_")],
    ],
)
def test_values_that_look_alike_are_told_apart(one, other):
    assert key(one) != key(other)


@pytest.mark.parametrize(("one", "other"), [("1", "1.0"), ("Ménière", "ME\u0301NIE\u0300RE"), ("T 1a", "t1A")])
def test_u6_r5_one_value_in_two_spellings_is_one_question(one, other):
    assert key(one) == key(other)


def test_the_attribute_and_the_kind_are_part_of_the_question():
    assert len({key("x"), key("x", attribute="b"), key("x", kind="unit"), key("x", kind="column")}) == 4
    assert key("x", column="*") is key("x", kind="filter") is None
