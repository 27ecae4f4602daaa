import pytest

from harmolog.primitives.errors import InputError


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"enum": ["a", 1, True, None]}, {"type": "category", "values": ("a", "1", "true")}),
        ({"type": ["boolean", "null"]}, {"type": "category", "values": ("true", "false")}),
        (
            {"oneOf": [{"const": 1, "title": "Male"}, {"const": 9, "deprecated": True}, {"type": "null"}]},
            {"type": "category", "values": ("1", "9"), "labels": {"1": "Male"}, "deprecated_values": ("9",)},
        ),
        ({"type": "array", "items": {"enum": ["a"]}}, {"type": "category", "values": ("a",)}),
        ({"anyOf": [{"enum": ["a"]}, {"type": "string"}]}, {"type": "text"}),
        ({"type": "string", "format": "date"}, {"type": "date"}),
        (
            {"type": "integer", "exclusiveMinimum": 0, "maximum": 9, "exclusiveMaximum": True},
            {"type": "integer", "minimum": 1, "maximum": 8},
        ),
        ({"type": "number", "exclusiveMinimum": 0}, {"type": "number", "minimum": 1e-12}),
        ({"type": "number", "unit": "kilograms"}, {"type": "number", "unit": "kg"}),
        (
            {"type": "number", "title": "Age in years"},
            {"type": "number", "unit": "years", "description": "Age in years"},
        ),
        (True, {"type": "text"}),
    ],
)
def test_a_property_becomes_an_attribute(load, schema, expected):
    attribute = load({"properties": {"x": schema}}).attribute("x")
    assert attribute.model_dump(exclude_defaults=True) == {"name": "x", **expected}


def test_an_array_of_objects_with_local_references(load):
    row = {
        "allOf": [{"properties": {"patient_id": {"type": "string"}}}],
        "properties": {"sex": {"$ref": "#/$defs/a~1b"}},
    }
    definitions = {"row": row, "a/b": {"enum": ["F", "M"]}}
    standard = load({"version": "1.2", "type": "array", "items": {"$ref": "#/$defs/row"}, "$defs": definitions})
    assert standard.version == "1.2"
    assert standard.attribute("sex").values == ("F", "M")
    assert standard.attribute("patient_id").identifier


def test_an_array_of_objects_takes_the_properties_of_every_part(load):
    parts = [{"properties": {"a": {}}}, {"properties": {"b": {}}}]
    assert list(load({"type": "array", "items": {"allOf": parts}}).by_name) == ["a", "b"]


def test_nested_objects_are_nodes(load):
    part = {"type": "object", "properties": {"weight": {"type": "number"}}}
    standard = load({"properties": {"person": part, "samples": {"type": "array", "items": part}}})
    assert list(standard.by_name) == ["person.weight", "samples.weight"]


def test_an_object_that_holds_itself_is_entered_once(load):
    standard = load({"properties": {"age": {"type": "integer"}, "mother": {"$ref": "#"}}})
    assert list(standard.by_name) == ["age", "mother.age"]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("https://example.invalid/sex.json", "not fetched"),
        ("sibling.json#/sex", "not fetched"),
        ("#/$defs/gone", "leads nowhere"),
        ("#/properties/x", "circle"),
    ],
)
def test_a_reference_that_cannot_be_followed_is_refused(load, tmp_path, reference, message):
    (tmp_path / "sibling.json").write_text('{"sex": {}}')
    with pytest.raises(InputError, match=f"Property 'x'.*{message}"):
        load({"properties": {"x": {"$ref": reference}}})


def test_references_that_multiply_are_refused(load):
    levels = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 9} for n in range(20)} | {"20": {"enum": [1] * 999}}
    with pytest.raises(InputError, match="too large"):
        load({"properties": {"x": {"$ref": "#/$defs/0"}}, "$defs": levels})


def test_a_property_takes_the_values_of_every_alternative(load):
    variants = [{"properties": {"kind": {"const": kind}}} for kind in ("tumor", "normal")]
    assert load({"properties": {"age": {}}, "oneOf": variants}).attribute("kind").values == ("tumor", "normal")
