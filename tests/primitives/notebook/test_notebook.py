import doctest
import subprocess
import sys

import pandas as pd
import pytest

from harmolog import primitives
from harmolog.primitives import (
    InputError,
    load_standard,
    match_schema,
    match_values,
    materialize_mapping,
    profile,
    read_table,
    top_matches,
)
from harmolog.primitives.engine.spec import Spec, SpecDataset, dump_spec
from harmolog.primitives.engine.steps.map import MapColumn
from tests.shared_data import ROOT, shared

PAGE = ROOT / "docs/reference/api.md"
COLUMNS = {"Sex": "gender", "Age": "age_at_diagnosis"}
YEARS = {"Age": "years"}


@pytest.fixture
def cohort():
    return pd.DataFrame({"Sex": ["Male", "Female", "Male", None], "Age": [71, 58, None, 64]}, index=list("abcd"))


def test_the_examples_in_the_docs_hold():
    result = doctest.testfile(str(PAGE), module_relative=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert result.attempted
    assert not result.failed


def test_every_public_name_exists_and_is_documented():
    for name in primitives.__all__:
        assert getattr(primitives, name).__name__ == name
        assert f"| `{name}" in PAGE.read_text()


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, harmolog.primitives; print(sorted({'pandas', 'numpy', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_m5_units_are_converted_and_the_index_is_kept(cohort):
    output = materialize_mapping(cohort, match_values(cohort, "gdc", COLUMNS, units=YEARS))
    assert output.loc["a"].to_dict() == {"gender": "male", "age_at_diagnosis": "25932"}
    assert output.age_at_diagnosis["c"] == output.gender["d"] == ""


@pytest.mark.parametrize(
    "mapping",
    [
        {"Sex": "gender", "Age": None},
        [("Sex", "gender")],
        ("Sex", "gender"),
        pd.DataFrame({"source_attribute": ["Sex"], "target_attribute": ["gender"], "similarity": [1.0]}),
    ],
)
def test_a_column_mapping_may_take_several_forms(cohort, mapping):
    assert materialize_mapping(cohort, mapping).to_dict("list") == {"gender": ["male", "female", "male", ""]}


def test_an_open_column_is_carried_through_to_a_warning(cohort):
    with pytest.warns(UserWarning, match="the attribute of 'Age'"):
        output = materialize_mapping(cohort, match_values(cohort, "gdc", match_schema(cohort)))
    assert list(output) == ["gender"]


def test_an_open_value_is_left_empty_with_a_warning_until_it_is_left_out():
    source = pd.DataFrame({"Sex": ["Male", "banana"]})
    mapping = match_values(source, "gdc", {"Sex": "gender"})
    with pytest.warns(UserWarning, match="value 'banana' of 'Sex'"):
        assert materialize_mapping(source, mapping).attrs["open"] == ["value 'banana' of 'Sex'"]
    mapping.loc[mapping.value == "banana", "status"] = "unmatched"
    assert materialize_mapping(source, mapping).gender.tolist() == ["male", ""]


def test_a_value_that_the_mapping_has_not_seen_is_open(cohort):
    mapping = match_values(cohort.head(1), "gdc", {"Sex": "gender"})
    with pytest.warns(UserWarning, match="value 'Female'"):
        assert materialize_mapping(cohort, mapping).gender["b"] == ""


def test_an_erased_unit_is_open(cohort):
    mapping = match_values(cohort, "gdc", COLUMNS, units=YEARS)
    mapping.loc[mapping.kind == "unit", "target"] = None
    with pytest.warns(UserWarning, match="the unit of 'Age'"):
        assert set(materialize_mapping(cohort, mapping).age_at_diagnosis) == {""}


def test_an_edited_unit_undoes_what_was_decided_under_the_old_one():
    source = pd.DataFrame({"Age": ["96", "60", "48"]})
    mapping = match_values(source, "gdc", {"Age": "age_at_index"}, units=YEARS)
    assert "96" in mapping.value.tolist()
    mapping.loc[mapping.kind == "unit", "target"] = "months"
    assert materialize_mapping(source, mapping).age_at_index.tolist() == ["8", "5", "4"]


def test_m13_one_corrected_value_leaves_the_others(cohort):
    mapping = match_values(cohort, "gdc", {"Sex": "gender"})
    mapping.loc[mapping.value == "Female", "target"] = "unknown"
    assert materialize_mapping(cohort, mapping).gender.tolist() == ["male", "unknown", "male", ""]


def test_m12_a_wrong_attribute_or_value_is_refused_with_near_matches(cohort):
    with pytest.raises(InputError, match="'gender'"):
        match_values(cohort, "gdc", {"Sex": "gendr"})
    mapping = match_values(cohort, "gdc", {"Sex": "gender"})
    mapping.loc[mapping.value == "Female", "target"] = "femal"
    with pytest.raises(InputError, match="'female'"):
        materialize_mapping(cohort, mapping)


def test_m11_two_columns_never_overwrite_one_attribute(cohort):
    with pytest.raises(InputError, match="'Sex' and 'Gender'"):
        materialize_mapping(cohort.assign(Gender="Male"), {"Sex": "gender", "Gender": "gender"})


def test_m14_a_reversing_header_is_never_answered_unasked():
    source = pd.DataFrame({"Treatment_naive": ["YES", "NO", "YES"]})
    assert match_schema(source).status.tolist() == ["open"]
    mapping = match_values(source, "gdc", {"Treatment_naive": "treatment_or_therapy"})
    assert set(mapping[mapping.kind == "value"].status) == {"open"}


def test_a_mapping_survives_a_csv_file(cohort, tmp_path):
    mapping = match_values(cohort, "gdc", COLUMNS, units=YEARS)
    mapping.to_csv(tmp_path / "mapping.csv", index=False)
    assert materialize_mapping(cohort, read_table(tmp_path / "mapping.csv")).equals(
        materialize_mapping(cohort, mapping)
    )


def test_a_frame_can_be_the_target_and_must_be_passed_to_each_call(cohort):
    target = pd.DataFrame({"gender": ["MALE", "FEMALE"] * 10})
    mapping = match_values(cohort, target, match_schema(cohort[["Sex"]], target))
    assert materialize_mapping(cohort, mapping, target).gender.tolist() == ["MALE", "FEMALE", "MALE", ""]
    with pytest.raises(InputError, match="same `target`"):
        materialize_mapping(cohort, mapping)


def test_a_spec_file_replays_on_a_frame(cohort, tmp_path):
    standard = load_standard()
    spec = Spec(
        standard=standard.model_validate(
            {"name": "gdc", "version": "1", "attributes": [standard.attribute("age_at_diagnosis")]}
        ),
        datasets=[SpecDataset(name="cohort")],
        steps=[MapColumn(dataset="cohort", column="Age", attribute="age_at_diagnosis", unit="years")],
    )
    (tmp_path / "spec.json").write_text(dump_spec(spec))
    assert materialize_mapping(cohort, tmp_path / "spec.json").age_at_diagnosis[0] == "25932"


def test_descriptions_travel_from_the_file_to_the_profile():
    frame = read_table(shared("files/cdiscpilot_dm.xpt"))
    assert profile(frame).set_index("column").description["SEX"] == "Sex"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: match_schema("cohort.csv"), "read_table"),
        (lambda frame: match_schema(frame, 7), "A target is"),
        (lambda frame: top_matches(frame, "Sx"), "'Sex'"),
        (lambda frame: top_matches(frame, "Sex", k=0), "from 1 to 10"),
        (lambda frame: match_values(frame, "gdc", "gender"), "A mapping is"),
        (lambda frame: match_values(frame, "gdc", frame), "lacks column, attribute"),
        (lambda frame: match_values(frame, "gdc", {"Gender": "gender"}), "no column 'Gender'"),
        (lambda frame: match_values(frame, "gdc", COLUMNS, units={"Age": "kg"}), "cannot be converted"),
        (lambda frame: match_values(frame, "gdc", COLUMNS, units={"age": "years"}), "'Age'"),
        (lambda frame: materialize_mapping([frame, frame], COLUMNS), "for 1 table"),
        (lambda frame: materialize_mapping(frame, match_values(frame, "gdc", COLUMNS).iloc[1:]), "no row of kind"),
    ],
)
def test_bad_input_says_what_to_do(cohort, call, message):
    with pytest.raises(InputError, match=message):
        call(cohort)


def test_cells_that_fail_a_check_are_empty_unless_it_is_waived():
    nodes = pd.DataFrame({"lymph_nodes_tested": ["3", "8"], "lymph_nodes_positive": ["5", "0"]})
    mapping, name = {column: column for column in nodes}, "positive nodes are among those tested"
    with pytest.warns(UserWarning, match=name):
        assert list(materialize_mapping(nodes, mapping)["lymph_nodes_positive"]) == ["", "0"]
    assert list(materialize_mapping(nodes, mapping, waive=[name])["lymph_nodes_positive"]) == ["5", "0"]
