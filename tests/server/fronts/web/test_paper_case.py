"""The paper's use case in a real browser."""

import csv

from playwright.sync_api import expect

from tests.paper_case import COLUMNS
from tests.shared_data import shared

VALUES = {"FIGO grade 1": "G1", "Serous": "Serous carcinoma, NOS"}


def start_by_keyboard(tab, path):
    # Playwright starts to catch the file dialog some time after the first listener, and a key press can be quicker.
    tab.on("filechooser", lambda chooser: None)
    tab.goto("/new")
    tab.tab_to(tab.locator("#files"))
    with tab.expect_file_chooser() as chooser:
        tab.keyboard.press("Space")
    chooser.value.set_files(path)
    expect(tab.locator("#find-column")).to_be_focused()
    for column in COLUMNS:
        tab.write(column)
        tab.keys("Enter")
    expect(tab.locator("#columns-count")).to_contain_text("Only 11 of")
    tab.keyboard.press("Control+Enter")
    tab.wait_for_url("**/runs/*")


def answer_by_keyboard(tab):
    """Returns what was answered. What the paper does not say takes its first candidate, or else is left out."""
    answered = []
    while tab.locator("#question").count():
        kind, subject = tab.get_attribute("#question", "data-kind"), tab.inner_text("#question-title .value")
        wanted = {"column": COLUMNS, "value": VALUES, "unit": {"Age": "years"}}[kind].get(subject)
        offered = [button.get_attribute("data-answer") for button in tab.locator(".candidate").all()]
        before = len(tab.requests)
        if wanted and wanted not in offered:
            search_and_pick(tab, wanted)
        else:
            tab.keys(str((offered.index(wanted) + 1) % 10) if wanted else "Enter" if offered else "l")
            assert len(tab.requests) == before + 1
        assert not tab.locator(".error:visible").count()
        answered.append(subject)
    return answered


def search_and_pick(tab, target):
    tab.keys("/")
    tab.write(target)
    expect(tab.get_by_role("option", name=target, exact=True)).to_be_visible()
    while tab.inner_text("#found [aria-selected=true]") != target:
        tab.keys("ArrowDown")
    with tab.expect_response("**/answer*"):
        tab.keyboard.press("Enter")
    tab.settle()


def download_by_keyboard(tab):
    tab.keys("d", "Tab")
    with tab.expect_download() as download:
        tab.keyboard.press("Enter")
    with download.value.path().open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_from_upload_to_download_then_to_a_cells_story_and_an_answer_reused_and_retracted(tab, worker):
    start_by_keyboard(tab, shared("cptac/dou-paper.csv"))
    first_run = tab.url.partition("?")[0]
    answered = answer_by_keyboard(tab)
    assert "Serous" in answered
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/output")
    rows = download_by_keyboard(tab)
    assert len(rows) == 104
    assert set(rows[0]) == set(COLUMNS.values())
    assert {"G1", "G2", "G3"} <= {row["tumor_grade"] for row in rows}
    assert (rows[0]["age_at_diagnosis"], rows[0]["gender"]) == ("23376", "female")

    tab.get_by_role("link", name="G1", exact=True).first.click()
    expect(tab.locator("#story-title")).to_have_text("FIGO grade 1 → G1")
    tab.locator("#story .graph a", has_text="'FIGO grade 1' in Histologic_Grade_FIGO becomes").click()
    expect(tab.locator("#question-title")).to_contain_text("FIGO grade 1")
    expect(tab.locator("#question > header .badge")).to_have_text("Rule")
    tab.settle()
    tab.get_by_role("button", name="Confirm").click()
    expect(tab.locator("#question > header")).to_contain_text("Person ada")

    start_by_keyboard(tab, shared("cptac/dou.csv"))
    second_run = tab.url
    tab.goto(f"{second_run}/decisions?by=precedent&search=Serous")
    expect(tab.locator("tbody tr")).to_contain_text(["Serous carcinoma, NOS"])

    tab.goto("/memory")
    tab.keys("/")
    tab.write("Serous")
    tab.keys("Enter")
    expect(tab.locator("tbody tr")).to_contain_text(["1 time dou"], use_inner_text=True)
    tab.get_by_role("link", name="Retract").click()
    expect(tab.locator(".lead")).to_contain_text("withdraws 2 decisions, reopens the question in 2 runs")
    tab.settle()
    tab.get_by_label("Why").fill("The pathologist disagrees.")
    tab.keyboard.press("Enter")
    expect(tab.locator(".notice")).to_contain_text("This was retracted")
    for run in (first_run, second_run):
        tab.goto(f"{run}?search=Serous")
        expect(tab.locator("#question-title")).to_have_text("What is Serous as primary_diagnosis?")
