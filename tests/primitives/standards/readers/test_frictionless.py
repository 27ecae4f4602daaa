import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.load import load_standard
from tests.shared_data import shared

SCHEMA = """
primaryKey: [code]
fields:
  - {name: code, type: string}
  - {name: smoker, constraints: {enum: [Yes, No]}}
  - {name: sex, type: integer, categories: [{value: 1, label: Male}, {value: 2, label: Female}]}
  - {name: alive, type: boolean, trueValues: [Y], falseValues: [N]}
  - {name: height, type: number, title: Height (cm), constraints: {minimum: 30, maximum: "250"}}
  - {name: seen, type: date, constraints: {minimum: 2020-01-01}}
"""


def test_a_table_schema_in_yaml(load):
    code, smoker, sex, alive, height, seen = load(SCHEMA).attributes
    assert code.identifier
    assert smoker.values == ("Yes", "No")
    assert sex.labels == {"1": "Male", "2": "Female"}
    assert alive.labels == {"Y": "true", "N": "false"}
    assert (height.unit, height.minimum, height.maximum) == ("cm", 30, 250)
    assert (seen.type, seen.earliest.year) == ("date", 2020)


def test_keys_and_required_fields_are_carried_as_data(load):
    fields = [{"name": "id"}, {"name": "day"}, {"name": "tube", "constraints": {"unique": True}}]
    visits = {"name": "visits", "schema": {"fields": fields, "primaryKey": ["id", "day"]}}
    people = {"name": "people", "schema": {"fields": [{"name": "id"}], "uniqueKeys": [["id"]]}}
    standard = load({"resources": [visits, people]})
    assert standard.unique == (("tube",), ("visits.id", "day"), ("people.id",))
    assert [a.name for a in standard.attributes if a.required] == ["visits.id", "day"]
    output = standard.for_output(["tube"])
    assert (list(output.by_name), len(output.unique)) == (["visits.id", "day", "tube"], 2)


def test_listed_values_must_meet_the_other_constraints(load):
    fields = [
        {"name": "dose", "type": "number", "constraints": {"enum": [0.5, 1.0, 8], "maximum": 2}},
        {"name": "agreed", "type": "boolean", "trueValues": ["Y"], "constraints": {"enum": [True]}},
        {"name": "arm", "constraints": {"enum": ["A", "Ab"], "pattern": "[A-Z]"}},
    ]
    assert [a.values for a in load({"fields": fields}).attributes] == [("0.5", "1.0"), ("Y",), ("A",)]


@pytest.mark.parametrize(("missing", "expected"), [(["NA"], (True, ("NA",))), (["", "NA"], (False, ()))])
def test_a_number_may_be_empty_only_where_that_is_a_missing_value(load, missing, expected):
    (age,) = load({"fields": [{"name": "age", "type": "integer"}], "missingValues": missing}).attributes
    assert (age.required, age.values) == expected


def test_a_published_data_package():
    standard = load_standard(shared("files/frictionless_breast-cancer.datapackage.json"))
    assert len(standard.attributes) == 10
    assert standard.attribute("irradiat").values == ("true", "false")
    assert standard.attribute("deg-malig").type == "integer"


def test_resources_are_nodes_and_the_package_gives_the_version(load, tmp_path):
    resources = [{"name": name, "schema": {"fields": [{"name": "id"}, {"name": name}]}} for name in ("a", "b")]
    standard = load({"version": "1.0.0", "resources": [*resources, {"name": "readme"}]}, "datapackage.json")
    assert (standard.version, list(standard.by_name)) == ("1.0.0", ["a.id", "a", "b.id", "b"])
    assert load_standard(tmp_path).attributes == standard.attributes


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"resources": [{"schema": "schema.json"}]}, "Give that file"),
        ({"fields": [{"type": "string"}]}, "Attribute 1 has no name"),
        ({"fields": [{"name": "a"}, {"name": "a"}]}, "'a' 2 times"),
        ({"fields": [{"name": "a", "constraints": {"enum": "x"}}]}, "Field 'a': 'enum' should be a list"),
        ({"fields": [{"name": "a", "type": "number", "constraints": {"minimum": 2, "maximum": 1}}]}, "above its max"),
        ({"fields": [{"name": "a", "type": "geojson"}]}, "Field 'a'.* type 'geojson'"),
        ({"fields": [{"name": "a", "format": "binary"}]}, "Field 'a'.* format 'binary'"),
        ({"fields": [{"name": "a", "constraints": {"jsonSchema": {}}}]}, "Field 'a'.* constraint 'jsonSchema'"),
        ({"fields": [{"name": "a", "type": "date", "format": "%G-W%V"}]}, "Field 'a'.* format '%G-W%V'"),
        ({"fields": [{"name": "a"}], "foreignKeys": [{"fields": "a"}]}, "'foreignKeys'"),
        ({"fields": [{"name": "a"}], "primaryKey": "b"}, "key names 'b'"),
        ({"fields": []}, "0 attributes"),
    ],
)
def test_a_faulty_schema_is_refused(load, document, message):
    with pytest.raises(InputError, match=message):
        load(document)
