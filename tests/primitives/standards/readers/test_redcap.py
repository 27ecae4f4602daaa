import csv
import io

import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.load import load_standard
from tests.shared_data import shared

API = [
    *("field_name", "form_name", "field_type", "field_label", "select_choices_or_calculations"),
    *("text_validation_type_or_show_slider_number", "text_validation_min", "text_validation_max"),
]
DOWNLOAD = [
    *("Variable / Field Name", "Form Name", "Field Type", "Field Label", "Choices, Calculations, OR Slider Labels"),
    *("Text Validation Type OR Show Slider Number", "Text Validation Min", "Text Validation Max"),
]
ROWS = [
    ["record_id", "base", "text", "Record", "", "", "", ""],
    ["intro", "base", "descriptive", "Welcome", "", "", "", ""],
    ["size", "base", "radio", '<p style="x">Size</p><b>now</b>&nbsp;', "1, <5 cm, or none | 2, >5 cm", "", "", ""],
    ["drugs", "base", "checkbox", "Drugs", "A, Aspirin | -9, Unknown", "", "", ""],
    ["alive", "base", "yesno", "Alive?", "", "", "", ""],
    ["weight", "base", "text", "Weight (kg)", "", "number_1dp_comma_decimal", "0,5", "300"],
    ["seen", "base", "text", "Seen", "", "date_dmy", "2020-01-01", "today"],
    ["pain", "base", "slider", "Pain", "None | Worst", "number", "", ""],
    ["bmi", "base", "calc", "BMI", "[weight]/4", "", "", ""],
]


def as_csv(header, rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def test_fields_become_attributes_with_codes_labels_and_bounds(load):
    found = load(as_csv(DOWNLOAD)).by_name
    assert "intro" not in found
    assert [name for name in found if found[name].identifier] == ["record_id"]
    assert (found["size"].description, found["size"].labels) == ("Size now", {"1": "<5 cm, or none", "2": ">5 cm"})
    assert found["alive"].labels == {"1": "Yes", "0": "No"}
    assert (found["weight"].unit, found["weight"].minimum, found["weight"].maximum) == ("kg", 0.5, 300)
    assert [found[name].type for name in ("seen", "pain", "bmi")] == ["date", "integer", "number"]
    assert found["pain"].maximum == 100


def test_a_checkbox_gives_only_the_columns_that_an_import_takes(load):
    found = load(as_csv(DOWNLOAD)).by_name
    assert "drugs" not in found
    assert found["drugs___a"].values == found["drugs____9"].values == ("1", "0")


def test_s3_validations_say_how_a_cell_is_written(load):
    found = load(as_csv(DOWNLOAD)).by_name
    assert (found["weight"].decimals, found["weight"].decimal_mark) == (1, ",")
    assert (found["seen"].time_format, found["seen"].earliest.year, found["seen"].latest) == ("%Y-%m-%d", 2020, None)
    assert [name for name in found if found[name].required] == ["record_id"]
    assert [name for name in found if found[name].system] == ["bmi"]


def test_s3_a_validation_of_one_site_is_refused_by_name(load):
    with pytest.raises(InputError, match=r"'chart'.*validation 'mrn_lakeside'"):
        load(as_csv(API, [*ROWS, ["chart", "base", "text", "Chart", "", "mrn_lakeside", "", ""]]))


def test_every_way_of_saving_gives_the_same_standard(load):
    clean = load(as_csv(DOWNLOAD))
    assert load(as_csv(API, delimiter=";")) == clean
    assert load(as_csv([name.upper() for name in DOWNLOAD], [*ROWS, [""] * len(API)], delimiter="\t")) == clean
    assert load([dict(zip(API, row, strict=True)) for row in ROWS]) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (as_csv(API, [*ROWS, ROWS[0]]), "Row 10 .* repeats field 'record_id'"),
        (as_csv(API, [ROWS[0], ["", *ROWS[2][1:]]]), "Row 2 .* lacks its field name"),
        (as_csv(["x", *API[1:]]), "no column for field_name"),
    ],
    ids=["repeated", "nameless", "header"],
)
def test_a_damaged_dictionary_is_refused_and_not_taken_for_data(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_published_dictionaries():
    small = load_standard(shared("files/redcap_longitudinal_dictionary.csv"))
    assert small.attribute("sex").labels == {"0": "Female", "1": "Male"}
    large = load_standard(shared("files/redcap_large_DataDictionary.csv"))
    assert sum("___" not in name for name in large.by_name) == 2480 - 660 - 673, (
        "all but the descriptive fields and the checkboxes"
    )
    assert not any("<div" in attribute.description for attribute in large.attributes)


@pytest.mark.parametrize("text", ["5 kg", "1,000", "NaN"])
def test_an_unreadable_bound_is_refused_and_not_dropped(load, text):
    with pytest.raises(InputError, match=f"'dose': Its bound '{text}'"):
        load(as_csv(API, [ROWS[0], ["dose", "base", "text", "Dose", "", "number", "[weight]", text]]))
