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
    assert (seen.type, seen.minimum) == ("date", None)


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
        ({"fields": []}, "0 attributes"),
    ],
)
def test_a_faulty_schema_is_refused(load, document, message):
    with pytest.raises(InputError, match=message):
        load(document)
