import pytest

from harmolog.server.operations.chat.commands import EXAMPLES, commands_in, names_in


def read(message):
    return [(command.name, *command.arguments.values()) for command in commands_in(message)]


READINGS = {
    "load cohort.csv and keep Age, Race and Grade": [("load", "cohort.csv"), ("keep", "Age, Race and Grade")],
    'Load "a, and keep.csv" and drop BMI.': [("load", '"a, and keep.csv"'), ("drop", "BMI")],
    "keep everything except BMI": [("keep", "BMI")],
    "keep only Age": [("keep", "only ", "Age")],
    "match them to GDC, and fix what looks wrong": [("match", "GDC"), ("review",)],
    "match them to GDC using the lexical method": [("match", "GDC", "lexical")],
    " Yes, please! ": [("yes",)],
    "yes for Age only": [("yes", "Age")],
    "yes, except for Age": [("yes", "Age")],
    "yes, and save as out.csv": [("yes",), ("save", "out.csv")],
    "keep Race as it is": [("confirm", "Race")],
    "alternatives for Age, then use the second one": [("alternatives", "Age"), ("pick", "second")],
    "NA in Race means not reported": [("answer", "NA in Race", "not reported")],
    "map Serous to Serous carcinoma, NOS": [("answer", "Serous", "Serous carcinoma, NOS")],
    'map "1 to 5" in Packs to few': [("answer", '"1 to 5" in Packs', "few")],
    "Age is in years; leave out Race": [("unit", "Age", "years"), ("drop", "Race")],
    "find the value mappings": [("mappings", "value")],
    "why did FIGO grade 1 become G1?": [("explain", "FIGO grade 1")],
    "explain Grade in row 3": [("explain", "Grade", "3")],
}


@pytest.mark.parametrize(("message", "commands"), READINGS.items())
def test_the_manuals_phrases_are_commands(message, commands):
    assert read(message) == commands


@pytest.mark.parametrize(
    "message",
    [
        *("ok", "perfect", "oops, change it", "looks good", "y", "skip", "skip it", "yesterday"),
        *("yes?", "yes, unless it is wrong", "yes, but not yet", "yes, no", "yes and no", "not yes"),
        *("is it tumor_grade?", "map Grade to tumor_grade?", "don't save as out.csv", "save as out.csv; then dance"),
    ],
)
def test_other_text_is_no_command_at_all(message):
    assert read(message) == []


def test_every_example_of_the_help_is_understood():
    assert [example for example, _ in EXAMPLES if len(read(example)) != len(example.split(";"))] == []


def test_quotes_keep_a_name_whole():
    assert names_in("""Age, "Head and neck", Paget's and 'a, b'""") == ["Age", "Head and neck", "Paget's", "a, b"]
