import contextlib
import gzip
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.load import load_standard
from harmolog.primitives.standards.standard import Standard

SCHEMA = {"fields": [{"name": "Ménière", "constraints": {"enum": ["oui", "non"]}}]}
TEXT = json.dumps(SCHEMA, ensure_ascii=False)
ALIASES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40))


def test_name_and_version_default_to_stem_and_content(load):
    first, changed = load(SCHEMA, "study.json"), load(TEXT.replace("oui", "si"), "study.json")
    assert first.name == "study"
    assert first.version != changed.version
    given_ones = load(SCHEMA, version="7")
    assert (given_ones.version, load_standard("gdc", name="old").name) == ("7", "old")


@pytest.mark.parametrize(
    "content",
    [TEXT.encode("utf-8-sig"), TEXT.encode("utf-16"), TEXT.encode("cp1252"), gzip.compress(TEXT.encode(), mtime=0)],
    ids=["bom", "utf-16", "cp1252", "gzip"],
)
def test_r4_encoding_does_not_change_the_standard(load, content):
    assert load(content) == load(SCHEMA)


def test_our_own_json_comes_back_whole(load):
    assert load(gdc().model_dump_json(), "gdc.json").model_dump() == gdc().model_dump()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t", TEXT[:-5], "not valid JSON at line 1"),
        ("t.json", "", "not valid JSON"),
        ("t.yaml", "", "empty"),
        ("t.yaml", "fields: !!python/name:len x", "not valid YAML"),
        ("t.yaml", "fields: " + "[" * 9999, "deep|depth"),
        ("t.yaml", ALIASES, "unfolds"),
        ("t.yaml", "fields: &a [*a]", "before its anchor"),
        ("t", "[" * 99999 + "]" * 99999, "nested too deeply"),
        ("t", '{"message": "not found"}', "none of"),
        ("t", "<!DOCTYPE html><p>Sign in</p>", "HTML or XML"),
        ("t", '{"name": "s", "version": "1", "attributes": [{"name": "a", "type": "x"}]}', r"attributes\.0\.type"),
        ("t", r'{"fields": [{"name": "a\u0000"}]}', "NUL"),
        ("t", r'{"fields": [{"name": "a\ud800"}]}', "[Uu]nicode"),
        ("t", b"PK\x03\x04broken", "archive is damaged"),
        ("t", b"\x1f\x8bbroken", "gzip file is damaged"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_damaged_file_is_refused_with_its_cause(load, name, content, message):
    with pytest.raises(InputError, match=f"Cannot use .*{name} as a standard.*({message})"):
        load(content, name)


def test_a_missing_file_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_standard(tmp_path / "gone")
    with pytest.raises(InputError, match="holds neither"):
        load_standard(tmp_path)


PROPERTY = {
    "title": "T",
    "not": {"pattern": "^b", "format": "email", "multipleOf": 0.5, "maxLength": 2},
    "oneOf": [{"type": "integer", "minimum": 0}, {"const": "a", "title": "A"}, {"$ref": "#/_definitions/x"}],
}
SAMPLES = [
    {
        "$id": "s",
        "version": "1",
        "properties": {"a": PROPERTY, "b": {"items": {"enum": ["x"]}}},
        "_definitions": {"x": {}},
    },
    {
        "_definitions": {"x": {"enum": ["x"], "deprecated_enum": ["x"]}},
        "_settings": {"_dict_version": "1"},
        "case": {
            "id": "case",
            "category": "clinical",
            "links": [{"subgroup": [{"name": "b"}]}],
            "deprecated": ["a"],
            "properties": {"a": {"$ref": "_definitions.yaml#/x", "common": {"description": "D"}}},
        },
    },
    {
        "resources": [
            {"name": "r", "schema": {"primaryKey": "a", "fields": [{"name": "a", "type": "number", "unit": "kg"}]}},
            {"name": "s", "schema": {"fields": [{"name": "a", "categories": [{"value": 1, "label": "L"}]}]}},
            {"name": "t", "schema": {"fields": [{"name": "a", "type": "boolean", "constraints": {"enum": [True]}}]}},
        ]
    },
    {
        "missingValues": ["NA"],
        "uniqueKeys": [["a"]],
        "fields": [
            {"name": "a", "type": "date", "format": "%d/%m/%Y", "constraints": {"minimum": "01/02/2020"}},
            {"name": "b", "type": "number", "decimalChar": ",", "constraints": {"enum": [1], "maximum": 2}},
            {"name": "c", "format": "email", "constraints": {"pattern": "a", "maxLength": 9, "required": True}},
        ],
    },
    {"name": "s", "version": "1", "attributes": [{"name": "a", "type": "number", "minimum": 1, "unit": "kg"}]},
    {"gender": {"attribute_description": "D", "value_data": {"male": "M"}}},
    [{"field_name": "a", "field_type": "radio", "field_label": "A", "select_choices_or_calculations": "1, x"}],
]
JUNK = st.sampled_from(
    [None, True, 0, -1.5, 10**400, float("nan"), "", "#", "x", "\ud800", "\0", [], {}, [[]], [{}], {"x": 1}]
)


def damaged(value, data):
    if not isinstance(value, dict | list) or data.draw(st.integers(0, 6)) == 3:
        return data.draw(JUNK)
    copy = value.copy()
    if copy:
        key = data.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
        copy[key] = damaged(copy[key], data)
    return copy


@settings(
    derandomize=True, deadline=None, max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(sample=st.sampled_from(SAMPLES), data=st.data())
def test_any_part_damaged_gives_a_storable_standard_or_an_input_error(load, sample, data):
    assert load(sample).attributes
    with contextlib.suppress(InputError):
        standard = load(json.dumps(damaged(sample, data)), "target.json")
        assert Standard.model_validate_json(standard.model_dump_json()) == standard
        assert "\0" not in standard.version
