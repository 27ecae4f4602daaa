from datetime import UTC, datetime
from xml.etree import ElementTree

from hypothesis import example, given, settings
from hypothesis import strategies as st

from harmolog.server.audit.pictures.lineage import lineage_svg
from harmolog.server.audit.pictures.svg import text_width
from harmolog.server.runs.story import Step
from tests.server.stories import HOSTILE

TAGS = {"svg", "g", "a", "path", "rect", "text", "title"}


def step(id, summary="A step.", causes=()):
    return Step(id=id, type="decision", agent=summary, time=datetime.now(UTC), summary=summary, causes=causes)


def named(picture, tag):
    return [node for node in ElementTree.fromstring(picture).iter() if node.tag.endswith("}" + tag)]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(max_size=300))
@example(HOSTILE + '"]]>\x00\ufffe' + "W" * 900)
def test_any_text_stays_text_and_inside_its_box(text):
    picture = lineage_svg([step("a", text), step("b", causes=("a",))], link=lambda step: f"/nodes/{step.id}?{text}")
    nodes = list(ElementTree.fromstring(picture).iter())
    assert {node.tag.partition("}")[2] for node in nodes} == TAGS
    assert not any(name == "style" or name.startswith("on") for node in nodes for name in node.attrib)
    assert all(text_width(node.text or "") < 600 for node in named(picture, "text"))


def test_l4_a_diamond_has_each_box_once_and_an_arrow_for_each_cause():
    picture = lineage_svg([step("a"), step("b", causes=("a",)), step("c", causes=("a",)), step("d", causes=("b", "c"))])
    assert (len(named(picture, "rect")), named(picture, "a")) == (4, [])
    assert sum(path.get("d").count("z") for path in named(picture, "path")) == 4


def test_no_steps_make_an_empty_picture():
    assert named(lineage_svg([]), "rect") == []
