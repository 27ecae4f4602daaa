import json
import zipfile

import pytest
import yaml

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards import source
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.load import load_standard
from tests.shared_data import shared

FOLDER = {
    "_definitions.yaml": "shared: {submitter_id: {type: string}, id: {type: string}}",
    "_terms.yaml": "smoker: {common: {description: Whether they smoke.}}",
    "case.yaml": """
id: case
category: administrative
links: [{subgroup: [{name: projects}]}]
properties:
  $ref: ["_definitions.yaml#/shared"]
  projects: {type: array}
  smoker: {$ref: ["_terms.yaml#/smoker/common"], enum: [Yes, No, 010, 1.10]}
""",
}


@pytest.fixture(scope="module")
def official():
    return load_standard(shared("gdc-dictionary"))


def zipped(tmp_path, members):
    path = tmp_path / "release.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(f"repo/schemas/{name}", text)
    return path


def test_a_repeated_name_is_qualified_and_has_its_own_unit(official):
    assert official.attribute("portion.weight").unit == "mg"
    assert official.attribute("other_clinical_attribute.weight").unit == "kg"
    with pytest.raises(InputError, match=r"portion\.weight"):
        official.attribute("weight")


@pytest.mark.parametrize(
    ("name", "node"),
    [("race", "demographic"), ("bmi", "other_clinical_attribute"), ("primary_site", "case"), ("submitter_id", "case")],
)
def test_a_name_stays_bare_where_only_one_node_takes_it_for_a_patient(official, name, node):
    assert official.by_name[name].node == node


def test_s5_the_official_dictionary_agrees_with_the_built_in_one(official):
    loaded = {(a.node, a.bare_name): a for a in official.attributes}
    shared_ones = [a for a in gdc().attributes if (a.node, a.name) in loaded]
    assert len(shared_ones) > 600
    own = {"name", "description", "labels", "system"}
    for built_in in shared_ones:
        assert loaded[built_in.node, built_in.name].model_dump(exclude=own) == built_in.model_dump(exclude=own)
    assert {a.bare_name for a in official.attributes} <= gdc().by_name.keys()
    assert official.attribute("age_at_diagnosis").description


def test_a_zip_a_folder_and_json_give_the_same_standard(tmp_path, load):
    for name, text in FOLDER.items():
        (tmp_path / name).write_text(text)
    folder = load_standard(tmp_path, name="release")
    document = {name.removesuffix(".yaml"): yaml.load(text, yaml.BaseLoader) for name, text in FOLDER.items()}
    assert folder == load_standard(zipped(tmp_path, FOLDER)) == load(document, "release.json")
    assert list(folder.by_name) == ["submitter_id", "smoker"]
    assert folder.attribute("smoker").values == ("Yes", "No", "010", "1.10")


def test_the_apis_json_has_its_references_resolved_and_may_state_a_version(load):
    age = {
        "common": {"description": "Age in days."},
        "oneOf": [{"type": "integer", "maximum": 32872}, {"type": "null"}],
    }
    node = {"id": "diagnosis", "category": "clinical", "properties": {"age_at_diagnosis": age}}
    standard = load({"_settings": {"_dict_version": "4.0.3"}, "diagnosis": node})
    found = standard.attribute("age_at_diagnosis")
    assert standard.version == "4.0.3"
    assert (found.description, found.unit, found.maximum, found.capped) == ("Age in days.", "days", 32872, True)


def test_bdi_kits_shape_takes_types_from_the_built_in_standard(load):
    standard = load(
        {
            "age_at_diagnosis": {"attribute_description": "Age", "value_data": {}},
            "gender": {"attribute_description": "Gender", "value_data": {"female": "", "male": ""}},
        }
    )
    assert standard.attribute("age_at_diagnosis").unit == "days"
    assert standard.attribute("gender").values == ("female", "male")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"case.yaml": "id: case\ncategory: x"}, "case.yaml lacks"),
        ({"case.yaml": "id: [case"}, "case.yaml is not valid YAML at line"),
        ({"_terms.yaml": "{}"}, "Property 'smoker'.*leads nowhere"),
    ],
)
def test_a_damaged_node_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load_standard(zipped(tmp_path, FOLDER | change))


def test_a_zip_is_refused_past_the_cap_on_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="over 1 MiB unpacked"):
        load_standard(zipped(tmp_path, FOLDER | {"big.yaml": " " * 2**21}))


def test_a_zip_damaged_at_any_byte_loads_or_is_refused(tmp_path, load):
    whole = zipped(tmp_path, FOLDER).read_bytes()
    refused = 0
    for at in range(4, len(whole), 3):
        try:
            load(whole[:at] + bytes([whole[at] ^ 0xA5]) + whole[at + 1 :])
        except InputError:
            refused += 1
    assert refused > len(whole) / 10


def test_one_node_alone_asks_for_the_whole_dictionary(load):
    with pytest.raises(InputError, match="whole dictionary"):
        load(json.dumps(yaml.safe_load(FOLDER["case.yaml"])))
