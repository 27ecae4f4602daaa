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
        ({"type": "array", "items": {"enum": ["a"]}}, {"type": "category", "values": ("a",), "many": True}),
        ({"type": "string", "format": "date"}, {"type": "date", "time_format": "%Y-%m-%d"}),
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
        ({"type": "number", "minimum": 5, "exclusiveMinimum": 0}, {"type": "number", "minimum": 5}),
        ({"type": "string", "x-widget": "area", "examples": ["a"]}, {"type": "text"}),
        ({"title": "x", "maxLength": 3}, {"type": "text", "constraints": {"maxLength": 3}}),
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


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ({"enum": ["x", "y", "z"]}, "x y z"),
        ({"enum": ["x", "y", "z"], "not": {"enum": ["y"]}}, "x z"),
        ({"allOf": [{"enum": ["x", "y"]}, {"enum": ["y", "z"]}]}, "y"),
        ({"oneOf": [{"enum": ["x", "y"]}, {"enum": ["y", "z"]}]}, "x z"),
        ({"enum": ["x", "yy"], "if": {"pattern": "y"}, "then": {"maxLength": 1}}, "x"),
        ({"enum": [0.3, 0.35, 2], "multipleOf": 0.1, "maximum": 1}, "0.3"),
        ({"type": "integer", "enum": [1, "unknown"]}, "1"),
        ({"type": "boolean", "not": {"const": False}}, "true"),
        ({"items": {"enum": ["x", "y"]}, "contains": {"const": "y"}}, "y"),
        ({"anyOf": [{"type": "integer"}, {"enum": ["none", "n/a"]}], "minLength": 4}, "none"),
    ],
)
def test_s2_only_values_that_meet_the_whole_schema_are_permissible(load, schema, values):
    assert load({"properties": {"x": schema}}).attribute("x").values == tuple(values.split())


@pytest.mark.parametrize(
    ("part", "named"),
    [
        ({"if": {"required": ["a"]}, "then": {"required": ["b"]}}, "keyword 'if'"),
        ({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, "keyword 'oneOf'"),
        ({"allOf": [{"not": {"required": ["a"]}}]}, "keyword 'not'"),
        ({"dependentRequired": {"a": ["b"]}}, "keyword 'dependentRequired'"),
        ({"dependencies": {"a": ["b"]}}, "keyword 'dependencies'"),
        ({"patternProperties": {"^a": {"type": "integer"}}}, "keyword 'patternProperties'"),
        ({"maxProperties": 1}, "keyword 'maxProperties'"),
        ({"properties": {"a": {"$dynamicRef": "#a"}}}, "Property 'a'.* keyword '.dynamicRef'"),
        ({"properties": {"a": {"not": {"divisibleBy": 2}}}}, "Property 'a'.* keyword 'divisibleBy'"),
        ({"properties": {"a": {"format": "hostname"}}}, "Property 'a'.* format 'hostname'"),
        ({"properties": {"a": {"pattern": "^(?!x)"}}}, "Property 'a'.* pattern"),
        ({"properties": {"a": {"maxLength": "long"}}}, "'maxLength' is not valid"),
    ],
)
def test_s2_a_constraint_that_cannot_be_honoured_is_refused_by_name(load, part, named):
    with pytest.raises(InputError, match=named):
        load({"properties": {"a": {}, "b": {}}} | part)


def test_rules_on_rows_are_carried_as_data(load):
    visit = {"anyOf": [{"properties": {"day": {}, "note": {}}, "required": ["day"]}, {"type": "null"}]}
    row = {"properties": {"id": {}, "visit": visit, "banned": False}, "required": ["id", "site"]}
    standard = load({"type": "array", "minItems": 1, "items": row})
    assert {a.name: a.required for a in standard.attributes} == {"id": True, "day": True, "note": False, "site": True}
    assert standard.columns == "any"


def test_a_closed_object_has_only_the_columns_that_it_lists(load):
    closed = {"properties": {"a": {}}, "additionalProperties": False}
    standard = load({"allOf": [closed, {"properties": {"b": {}}}]})
    assert (list(standard.by_name), standard.columns) == (["a"], "own")
