from collections import Counter

import pytest

from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.language.headers import wording


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("Path_Stage_Dist_Mets-pM", "pathologic stage distant metastasis m"),
        ("tumorSize.cm", "tumor size"),
        ("pt_age (yrs)", "patient age"),
        ("grade (2)", "grade"),
        ("Ménopause", "menopause"),
        ("CMS", "cms"),
    ],
)
def test_headers_are_read_as_plain_words(header, words):
    assert wording(header).words == tuple(words.split())


def test_no_synonym_has_two_readings():
    others = [wording(text).tokens for texts in data_file("headers")["synonyms"].values() for text in texts.split(",")]
    assert [tokens for tokens, count in Counter(others).items() if count > 1] == []
    assert max(map(len, others)) <= 3


def test_no_name_means_two_variables():
    variables = data_file("names").values()
    gists = [gist for entry in variables for gist in {wording(name).gist for name in entry["same"].split(",")}]
    assert [gist for gist, count in Counter(gists).items() if count > 1] == []
