"""Every notation holds the same document, whatever text is in it."""

from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harmolog.lineage.graph.reading import StoredNode
from harmolog.lineage.prov.document import document_of
from harmolog.lineage.prov.excerpt import Excerpt
from harmolog.lineage.prov.notations import NOTATIONS
from tests.lineage.prov.documents import elements, read, text_of, validate

L5 = ["", '"', "a\nb", "007"]
AWKWARD = [
    "\r\n",
    "\x01\x1b[0m",
    "\\",
    '"""',
    'a\n"',
    " a ",
    "\t",
    "]]>",
    "prov:Plan",
    "1e5",
    "true",
    "\ufffe",
    "😀",
    "%%",
]
TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0") | st.sampled_from("\"'\\\n\r <&:"))
VALUE = TEXT | st.integers() | st.booleans() | st.floats(-1e300, 1e300) | st.lists(TEXT, max_size=2)


def excerpt_with(payload, name="a name"):
    time, digest = datetime(2026, 1, 1, tzinfo=UTC), "0" * 64
    record = ("decision-a", "project-a", 1, "entity", "decision", None, time, name, "login", {"name": name})
    return Excerpt([StoredNode(*record, digest, 1, digest, digest, payload)], [], [])


@pytest.mark.parametrize("format", NOTATIONS)
def test_l5_awkward_values_survive_and_are_valid(format):
    payload = {f"value{index}": text for index, text in enumerate(L5 + AWKWARD)}
    content = NOTATIONS[format].write(excerpt_with(payload, name="bell\a"))
    fields = elements(read(content, format))["decision-a"]
    assert {name: text_of(fields, f"payload:{name}") for name in payload} == payload
    assert [fields[f"payload:value{index}"] for index in range(len(L5))] == L5
    validate(content, format)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(VALUE, TEXT)
@example(0.1 + 0.2, "")
def test_any_value_survives_every_notation(value, name):
    excerpt = excerpt_with({"value": value}, name)
    for format, notation in NOTATIONS.items():
        document = read(notation.write(excerpt), format)
        fields = elements(document)["decision-a"]
        assert (text_of(fields, "payload:value"), text_of(fields, "harmolog:name")) == (value, name), format
        assert document == document_of(excerpt), format


@pytest.mark.parametrize("format", NOTATIONS)
def test_a_field_whose_name_is_no_xml_name_is_kept(format):
    payload = {"a:b/c d": 1, "other": 2, "x_json": 3}
    fields = elements(read(NOTATIONS[format].write(excerpt_with(payload)), format))["decision-a"]
    assert text_of(fields, "payload:other") == payload
