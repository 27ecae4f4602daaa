import pyarrow as pa
import pytest

from harmolog.primitives.standards.redcap_export import with_dictionary
from harmolog.primitives.tables.profile import profile_column, profile_table
from harmolog.primitives.tables.read import read_table
from tests.shared_data import shared


def verdict(name, values):
    """Each value repeats, some more often than others."""
    cells = [value for place, value in enumerate(values) for _ in range(12 + 3 * place)]
    profile = profile_column(name, pa.chunked_array([cells]))
    return profile.kind, profile.categorical


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("patient_id", ["1", "2"], "identifier"),
        ("x", ["C3L-00102", "C3L-00189"], "identifier"),
        ("pt", [f"P{n}" for n in range(1, 30)], "identifier"),
        ("x", ["Ann Lee", "Bo Wu"], "text"),
        ("surgeon", ["Okafor", "Brandt"], "text"),
        ("entered_by", ["okafor", "brandt"], "text"),
        ("x", ["a@example.org", "b@example.org"], "text"),
        ("x", ["seen 3 Jan 2020", "not seen"], "text"),
        ("x", ["2020-01-02", "NA"], "date"),
        ("visit_date", ["20200102", "20200304"], "number"),
        ("days_from_date_of_entry", ["330|701", "n/a|n/a", "n/a|12"], "number"),
        ("bmi", ["38,9", "21,5", "1 021,5"], "number"),
        ("psa", ["4.25", "Not documented", "Not tested"], "number"),
    ],
)
def test_identifiers_names_dates_and_measures_are_never_categorical(name, values, kind):
    assert verdict(name, values) == (kind, False)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("PT", ["T2", "T3", "T4a"], "category"),
        ("sample", ["Tumor", "Normal"], "category"),
        ("diagnosed_by_a_physician", ["No|No", "Yes|Unknown"], "category"),
        ("invasion_specify", ["under half", "half or more"], "category"),
        ("sex", ["1", "2", "-9"], "number"),
        ("number_of_nodes", ["0", "staining not done"], "number"),
    ],
)
def test_few_values_that_repeat_are_categorical(name, values, kind):
    assert verdict(name, values) == (kind, True)


def test_what_one_person_typed_keeps_an_open_ended_column_out():
    cells = pa.chunked_array([["Lung"] * 60 + ["Skin"] * 30 + ["ask her son"]])
    assert not profile_column("site_specify", cells).categorical


def test_a_column_that_a_dictionary_marks_as_identifying_is_not_categorical():
    reading = with_dictionary(None, read_table(shared("files/redcap_longitudinal_dictionary.csv")))
    profiles = profile_table(read_table(shared("files/redcap_longitudinal_export.csv"), reading))
    shown = {profile.name for profile in profiles if profile.categorical}
    assert {"sex", "race"} <= shown
    assert shown.isdisjoint({*reading.identifiers, "study_id", "first_name", "email", "dob", "comments"})


def test_numbers_are_summarized_without_the_missing_ones():
    profile = profile_column("age", pa.chunked_array([["50", "", "NA"], ["60", "60", "90"]]))
    assert (profile.rows, profile.empty, profile.distinct) == (6, 1, 4)
    assert (profile.minimum, profile.median, profile.maximum) == (50, 60, 90)
