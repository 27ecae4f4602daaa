"""Slips of the hand record no answer, and nothing that a person gave is lost."""

import ast
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.server.curator import decision
from tests.server.fronts.web.colours import STANDARD, colour_run

ROOT = Path(__file__).parents[4]
DICTIONARY = """Variable / Field Name,Form Name,Field Type,Field Label,"Choices, Calculations, OR Slider Labels"
record_id,intake,text,Record,
sex,intake,radio,Sex,"1, Female | 2, Male"
"""
# What only the terminal, a program or the server's own start can meet.
ELSEWHERE = ("server/fronts/", "server/admin/", "lineage/database/")
ELSEWHERE += ("primitives/engine/spark/", "primitives/lake/")
COMMAND = re.compile(r"(?<![\w-])--[a-z]{2}|\bharmolog [a-z]")


def test_only_what_was_meant_as_an_answer_is_one(tab, curator):
    view = colour_run(curator)
    tab.goto(f"/runs/{view.run}")
    tab.keys("?", "Enter", "l", "Escape")
    tab.get_by_label("Kind").focus()
    tab.get_by_label("Kind").select_option("value")
    tab.wait_for_url("**?kind=value")
    tab.settle()
    expect(tab.get_by_label("Kind")).to_be_focused()
    tab.keys("Enter", "Escape")
    tab.get_by_role("button", name="Chat", exact=True).click()
    tab.get_by_role("heading", name="Chat").click()
    tab.keys("l", "u")
    expect(tab.locator("#message")).to_have_value("lu")
    assert curator.show(view).questions == 3

    tab.locator(".candidate").first.click()
    expect(tab.locator("#question-title")).to_contain_text("greeny")
    tab.settle()
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)
    tab.settle()
    assert curator.show(view).questions == 2

    tab.get_by_label("Your reason").fill("Off the palette.")
    tab.keys("Enter", "Shift+X", "Shift+L")
    assert {decision(curator.show(view), "value", "paint", v).reason for v in ("greeny", "bluey")} == {
        "Off the palette."
    }


def test_a_form_a_search_and_a_draft_say_what_is_missing(tab, curator):
    answers = "column,grade,,tumor_grade\nfilter,grade,G3,drop\n"
    view = curator.run("grade,zq\nG1,a\nOdd,b\nG3,a\nOdd,b\n", answers, method="lexical")
    tab.goto(f"/runs/{view.run}/steps")
    tab.get_by_label("Kind").select_option("filter")
    tab.get_by_label("Column", exact=True).fill("grade")
    tab.get_by_label("Condition").fill("G3")
    tab.expect_refusal(422)
    tab.keys("Enter")
    expect(tab.locator("#step .error")).to_contain_text("Fill in “Keep or drop”")
    tab.goto(f"/runs/{view.run}?kind=column")
    tab.get_by_label("Search the standard").fill("sex")
    expect(tab.locator("#found [role=option]").first).to_have_text("gender")
    tab.goto(f"/runs/{view.run}/output")
    tab.keys("d")
    with tab.expect_download():
        tab.get_by_role("link", name="CSV", exact=True).click()
    expect(tab.locator("#said")).to_contain_text(re.compile("2 cells empty.*'tumor_grade'.*1 source column.*'zq'"))


def test_a_dictionary_describes_its_export_and_the_default_standard_stays(tab, curator):
    curator.do("add_standard", file=STANDARD)
    tab.goto("/new")
    files = {"fields.csv": DICTIONARY, "export.csv": "record_id,sex\n1,1\n2,2\n"}
    tab.set_input_files("#files", [{"name": n, "mimeType": "text/csv", "buffer": t.encode()} for n, t in files.items()])
    expect(tab.locator("#uploads")).to_contain_text(re.compile("It describes export.csv.*Female", re.DOTALL))
    expect(tab.locator("#columns label")).to_have_text(["record_id", "sex"])
    expect(tab.locator("#target")).to_have_value(re.compile("^gdc@"))
    tab.get_by_role("button", name="Start the run").click()
    expect(tab.locator("#cancel")).to_be_visible()
    assert [dataset.name for dataset in curator.do("list_datasets").datasets] == ["export"]


def advice():
    """Each text of the source that names a command or an option, with X for what is filled in."""
    for path in (path for package in ("server", "primitives", "lineage") for path in (ROOT / package).rglob("*.py")):
        if not COMMAND.search(source := path.read_text()) or str(path.relative_to(ROOT)).startswith(ELSEWHERE):
            continue
        nodes = list(ast.walk(ast.parse(source)))
        inner = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        inner |= {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in (node for node in nodes if isinstance(node, ast.JoinedStr | ast.Constant) and node not in inner):
            text = "".join(
                str(getattr(part, "value", "")) if isinstance(part, ast.Constant) else "X"
                for part in getattr(node, "values", [node])
            )
            if COMMAND.search(text) and "HARMOLOG_TOKEN" not in text:
                yield text


def test_no_message_on_a_page_names_a_command_or_an_option(tab):
    tab.goto("/new")
    texts = list(advice())
    shown = tab.evaluate("async texts => texts.map((await import('/static/wording.js')).forThePage)", texts)
    assert len(texts) > 20
    assert [text for text in shown if COMMAND.search(text)] == []
    same = [{"name": "a.csv", "mimeType": "text/csv", "buffer": b"sex\nF\n"}] * 2
    tab.set_input_files("#files", same)
    tab.expect_refusal(422)
    tab.get_by_role("button", name="Start the run").click()
    expect(tab.locator("#target-section .error")).to_contain_text("under “Correct how it is read”")
