import json

import jsonschema
import pytest

from harmolog.primitives.engine.spec import dump_spec, load_spec, parse_spec, spec_schema
from harmolog.primitives.errors import InputError
from tests.shared_data import ROOT


def spec(expression=None, **fields):
    step = {"step": "derive", "dataset": "d", "column": "new", "expression": expression or {"column": "é"}}
    standard = {"name": "s", "version": "1", "attributes": []}
    whole = {"format": "harmolog-spec", "version": 1, "standard": standard, "datasets": [{"name": "d"}]}
    return json.dumps(whole | {"steps": [step]} | fields)


def applied(function, *arguments):
    return {"function": function, "arguments": list(arguments)}


def nested(depth, leaf):
    return applied("abs", nested(depth - 1, leaf)) if depth else leaf


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_spec_reads_back_the_same_and_fits_its_schema(tmp_path, encoding):
    text = dump_spec(parse_spec(spec(applied("python", {"text": "def f(x):\n  return x"}, nested(3, {"column": "é"})))))
    (tmp_path / "spec.json").write_text(text, encoding)
    assert dump_spec(load_spec(tmp_path / "spec.json")) == text
    jsonschema.validate(json.loads(text), json.loads(spec_schema()))


def test_a_step_is_written_without_its_defaults_and_with_its_values_in_order():
    plain = {"step": "map", "dataset": "d", "column": "c", "attribute": "a"}
    text = dump_spec(parse_spec(spec(steps=[plain | {"values": {}}, plain | {"values": {"b": "1", "a": "2"}}])))
    assert json.dumps(json.loads(text)["steps"]) == json.dumps([plain, plain | {"values": {"a": "2", "b": "1"}}])


def test_the_published_schema_is_current():
    assert (ROOT / "docs/spec.schema.json").read_text() == spec_schema()


FAULTS = {
    "empty": ("", "cannot be read as JSON"),
    "a table": ("id,age\n1,2\n", "cannot be read as JSON"),
    "cut off": (spec()[:-20], "cannot be read as JSON"),
    "not text": (b"\x89PNG\xff\xfe\xfa", "cannot be read as JSON"),
    "other JSON": ("[1]", "JSON but not a spec"),
    "later version": (spec(version=2), "Upgrade Harmolog"),
    "repeated key": (spec()[:-1] + ', "steps": []}', "'steps' stands twice"),
    "unknown field": (spec(stepz=[]), "stepz: Extra inputs"),
    "unknown step": (spec(steps=[{"step": "shell"}]), "'shell'"),
    "unknown node": (spec(nested(5, {"numbr": "1"})), r"spec:\n[^\n]*needs one of the keys[^\n]*$"),
    "unknown function": (spec(applied("eval", {"text": "1"})), "no function 'eval'"),
    "unknown dataset": (spec({"column": "a", "dataset": "other"}), "no dataset 'other'"),
    "deep expression": (spec(nested(200, {"number": "1"})), "too deeply nested"),
    "deep JSON": ("[" * 1_000_000, "too deeply nested"),
    "huge exponent": (spec({"number": "1e999999999"}), "not a plain number"),
    "huge integer": ('{"version": ' + "9" * 100_000 + "}", "cannot be read as JSON"),
    "huge pattern": (spec(applied("matches", {"column": "a"}, {"text": "(a{1000}){1000}"})), "cannot be used"),
    "half a character": (spec({"text": "\ud800"}), "not a valid spec"),
    "computed code": (spec(applied("python", {"column": "a"}, {"column": "b"})), "must be text in quotes"),
    "import": (spec(applied("python", {"text": "import os\ndef f(x): pass"}, {"column": "a"})), "imports os"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_spec_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "spec.json").write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=message):
        load_spec(tmp_path / "spec.json").layout()


def test_a_missing_file_a_folder_and_a_huge_file_are_refused(tmp_path, monkeypatch):
    for path in (tmp_path / "none.json", tmp_path):
        with pytest.raises(InputError, match="Cannot read the spec"):
            load_spec(path)
    monkeypatch.setattr("harmolog.primitives.engine.spec._LARGEST", 2**20)
    (tmp_path / "big.json").write_text(spec() + " " * 2**20)
    with pytest.raises(InputError, match="larger than 1 MB"):
        load_spec(tmp_path / "big.json")
