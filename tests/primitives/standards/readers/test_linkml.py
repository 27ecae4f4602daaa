import subprocess
import sys
from pathlib import Path

import pytest

from harmolog.primitives import InputError
from harmolog.primitives.standards.load import load_standard
from harmolog.server.door.files import File

HEAD = """id: https://example.org/trial
name: trial
version: 1.10
prefixes: {linkml: "https://w3id.org/linkml/"}
default_range: string
"""
CORE = """id: https://example.org/core
name: core
settings: {digits: "[0-9]+"}
imports: [linkml:types]
types:
  Percent: {typeof: float, minimum_value: 0, maximum_value: 100, unit: {ucum_code: "%"}}
enums:
  Answer:
    permissible_values: {Yes: , No: }
  Sex:
    permissible_values:
      M: {title: Male}
      F: {description: Female}
      U: {deprecated: Leave it empty}
slots:
  id: {identifier: true, structured_pattern: {syntax: "P{digits}", interpolated: true}}
  age: {range: integer, minimum_value: 0, unit: {ucum_code: a}}
classes:
  Thing: {abstract: true, slots: [id]}
"""
TRIAL = (
    HEAD
    + """imports: [linkml:types, parts/core]
classes:
  Participant:
    is_a: Thing
    slots: [age]
    slot_usage:
      age: {maximum_value: 120, required: true}
    attributes:
      sex: {range: Sex, description: Sex at birth}
      ever smoked: {range: Answer}
      purity: {range: Percent}
      seen: {range: date}
      consented: {range: boolean}
      site: {pattern: "^[A-Z]{3}$", none_of: [{equals_string: XXX}]}
"""
)


@pytest.fixture
def trial(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/core.yaml").write_text(CORE)
    (tmp_path / "trial.yaml").write_text(TRIAL)
    return tmp_path / "trial.yaml"


def one_class(slot, rest=""):
    return f"{HEAD}imports: [linkml:types]\nclasses:\n  Row:\n    attributes:\n      x: {slot}\n{rest}"


def test_slots_are_induced_through_imports_parents_and_usage(trial):
    standard = load_standard(trial)
    said = {a.name: a.model_dump(exclude_defaults=True, exclude={"name", "constraints"}) for a in standard.attributes}
    assert (standard.version, standard.unique) == ("1.10", (("id",),))
    assert "P[0-9]+" in standard.attribute("id").constraints["pattern"]
    assert said == {
        "id": {"type": "text", "identifier": True, "required": True},
        "age": {"type": "integer", "unit": "years", "minimum": 0, "maximum": 120, "required": True},
        "sex": {
            "type": "category",
            "description": "Sex at birth",
            "values": ("M", "F", "U"),
            "deprecated_values": ("U",),
            "labels": {"M": "Male", "F": "Female"},
        },
        "ever_smoked": {"type": "category", "values": ("True", "False")},
        "purity": {"type": "number", "unit": "percent", "minimum": 0, "maximum": 100},
        "seen": {"type": "date", "time_format": "%Y-%m-%d"},
        "consented": {"type": "category", "values": ("true", "false")},
        "site": {"type": "text"},
    }


def test_the_classes_that_a_root_holds_are_nodes(load):
    standard = load(
        f"""{HEAD}imports: [linkml:types]
enums:
  Absent: {{permissible_values: {{not done: }}}}
classes:
  Study:
    tree_root: true
    attributes:
      people: {{range: Person, multivalued: true, inlined_as_list: true}}
      samples: {{range: Sample, multivalued: true, inlined_as_list: true}}
  Unused: {{attributes: {{other: }}}}
  Person:
    attributes: {{id: {{identifier: true}}, drugs: {{multivalued: true}}}}
  Sample:
    unique_keys: {{place: {{unique_key_slots: [donor, mass]}}}}
    attributes:
      id: {{identifier: true}}
      donor: {{range: Person}}
      mass: {{any_of: [{{range: float, minimum_value: 0}}, {{range: Absent}}]}}
"""
    )
    assert list(standard.by_name) == ["Person.id", "drugs", "Sample.id", "donor", "mass"]
    assert standard.unique == (("Person.id",), ("Sample.id",), ("donor", "mass"))
    mass = standard.attribute("mass")
    assert (standard.attribute("drugs").many, mass.type, mass.values) == (True, "number", ("not done",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one_class("{equals_expression: '{a} + 1'}"), "Slot 'x'.*'equals_expression'"),
        (one_class("{multivalued: true, minimum_cardinality: 2}"), "'minimum_cardinality'"),
        (one_class("{}", "    rules: [{postconditions: {slot_conditions: {x: {required: true}}}}]"), "'Row'.*'rules'"),
        (one_class("{range: E}", "enums: {E: {reachable_from: {source_nodes: [A:1]}}}"), "Enum 'E'.*'reachable_from'"),
        (one_class("{pattern: '(?=a)b'}"), "the pattern"),
        (one_class("{range: intger}"), "range 'intger' is no type"),
        (one_class("{rnage: integer}"), "not a valid LinkML schema.*rnage"),
        (one_class("{}", "    slots: [absent]"), "not a valid LinkML schema.*absent"),
        (TRIAL, "imports 'parts/core', which is no file"),
        (TRIAL.replace("parts/core", "other:core"), "imports 'other:core'.*nothing is fetched"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_no_import_is_read_from_outside_the_schemas_folder(trial):
    inner = trial.parent / "inner" / "trial.yaml"
    inner.parent.mkdir()
    inner.write_text(TRIAL.replace("parts/core", "../parts/core"))
    with pytest.raises(InputError, match="no file in its folder or below"):
        load_standard(inner)


def test_without_the_extra_it_says_how_to_get_it(trial, monkeypatch):
    monkeypatch.setitem(sys.modules, "linkml_runtime", None)
    with pytest.raises(InputError, match=r"pip install 'harmolog\[linkml\]'"):
        load_standard(trial)


def test_linkmls_own_validator_accepts_the_output_and_not_the_source(curator, trial):
    source = (
        "id,age,sex,ever_smoked,purity,seen,site\n"
        "P1,61,Male,yes,80.5,3 May 2011,BOS\nP2,47,female,NO,140,2012-11-20,XXX\nP3,70,F,Yes,12,2013-01-15,Rome\n"
    )
    columns = "".join(f"column,{name},,{name}\n" for name in source.partition("\n")[0].split(","))
    view = curator.run(source, columns, target_file=File.at(trial))
    output = curator.output(view)
    assert (output["sex"], output["site"]) == (["M", "F", "F"], ["BOS", "", ""])
    (trial.parent / "source.csv").write_text(source)
    (trial.parent / "output.csv").write_bytes(curator.export(view))
    command = [Path(sys.executable).with_name("linkml-validate"), "-s", trial, "-C", "Participant"]
    judged = subprocess.run([*command, "output.csv", "source.csv"], cwd=trial.parent, capture_output=True, text=True)
    faults = [line for line in judged.stdout.splitlines() if line.startswith("[ERROR]")]
    assert faults, judged.stderr
    assert all("source.csv" in fault for fault in faults), faults
