"""A curator's, an auditor's and an admin's whole job, with no terminal."""

import re
import shutil

from playwright.sync_api import expect

from tests.gdc_validator import Dictionary
from tests.server.fronts.web.colours import colour_run
from tests.server.runs.test_submission import ANSWERS
from tests.shared_data import shared
from tests.zips import unzipped

PASSWORD = "correct horse battery"
SITES = {
    "north.csv": "case,sex,grade,tissue\nP1,female,G1,Tumor\n",
    "south.csv": "case,sex,grade,tissue\nP2,male,G2,Tumor\n",
}


def files(texts):
    return [{"name": name, "mimeType": "text/csv", "buffer": text.encode()} for name, text in texts.items()]


def press(tab, name, role="button"):
    tab.get_by_role(role, name=name, exact=True).click()
    tab.settle()


def fill(tab, within="main", **fields):
    for name, text in fields.items():
        tab.locator(f"{within} [name={name}]:visible").fill(text)


def saved(tab, name, path, role="link"):
    with tab.expect_download() as download:
        press(tab, name, role)
    download.value.save_as(path)
    return path


def log_in(tab, name):
    tab.goto("/login")
    fill(tab, name=name, password=PASSWORD)
    tab.keyboard.press("Enter")
    expect(tab.locator(".me")).to_have_text(name)


def test_a_curator_hands_in_a_submission_and_an_auditor_checks_its_bundle(tab, worker, tmp_path):
    dictionary = Dictionary(shared("gdc-dictionary"))
    tab.set_default_timeout(240_000)
    tab.goto("/new")
    tab.set_input_files("#files", files(SITES))
    tab.get_by_label("Make a submission").check()
    tab.get_by_role("button", name="Start the run").click()
    tab.wait_for_url("**/runs/*")
    press(tab, "Overview", "link")
    expect(tab.locator("#next")).to_contain_text("questions are open")
    tab.get_by_text("Answer from a file").click()
    answers = "kind,column,value,target\n" + ANSWERS.replace("identifier,case,,keep\n", "")
    tab.set_input_files("[name=answers_file]", files({"answers.csv": answers}))
    press(tab, "Record the answers")
    expect(tab.locator("#next")).to_contain_text("The submission is ready")
    expect(tab.locator("#attributes section", has_text="From sex")).to_contain_text("2 of 2 filled")
    fill(tab, statement="Checked against the charts.")
    press(tab, "Sign off as ada")
    expect(tab.locator("#sign-off .steps")).to_contain_text("Checked against the charts.")
    shutil.unpack_archive(saved(tab, "Download the submission", tmp_path / "tables.zip"), tmp_path / "tables")
    assert dictionary.faults(tmp_path / "tables") == []
    bundle = saved(tab, "Download the bundle", tmp_path / "bundle.zip")
    tab.get_by_text("Download as a cBioPortal study").click()
    fill(tab, study="two_sites", cancer_type="ucec")
    study = unzipped(saved(tab, "Download the study", tmp_path / "study.zip", "button").read_bytes())
    assert b"type_of_cancer: ucec" in study["meta_study.txt"]

    press(tab, "Audit", "link")
    tab.get_by_label("Bundle", exact=True).set_input_files(bundle)
    tab.get_by_label("Its source files").first.set_input_files(files(SITES))
    fill(tab, key=tab.inner_text("#fingerprint"))
    press(tab, "Verify the bundle")
    expect(tab.locator("#reply-bundle")).to_contain_text(
        re.compile("No fault was found.*ada .* signed it off", re.DOTALL)
    )
    fill(tab, key="0" * 64)
    press(tab, "Verify the bundle")
    expect(tab.locator("#reply-bundle")).to_contain_text("It does not verify")
    press(tab, "Verify the record")
    expect(tab.locator("#reply-record")).to_contain_text("No fault was found")
    tab.get_by_text("Explain a cell of a bundle").click()
    tab.get_by_label("The bundle that holds it").set_input_files(bundle)
    fill(tab, column="gender", row="2")
    press(tab, "Explain")
    expect(tab.locator("#reply-explain")).to_contain_text("gender, row 2: male")
    tab.get_by_text("Compare two bundles").click()
    for side in ("The earlier", "The later"):
        tab.get_by_label(side, exact=True).set_input_files(bundle)
    press(tab, "Compare")
    expect(tab.locator("#reply-diff")).to_contain_text("0 cells and 0 decisions differ")


def test_an_auditor_refreshes_compares_follows_a_decision_and_saves_a_querys_rows(tab, curator, tmp_path):
    view = colour_run(curator)
    curator.answer(view, "value,paint,reddish,red\n", write_output=False)
    tab.goto("/")
    press(tab, "Refresh the stale runs of default")
    tab.goto(f"/runs/{view.run}/overview")
    press(tab, "Compare with another output", "link")
    expect(tab.locator("#diff")).to_contain_text("4 cells and 1 decision differ")
    tab.locator("#diff a[href^='/decisions']").last.click()
    press(tab, "What it touched", "link")
    expect(tab.locator(".lead")).to_contain_text("4 cells in the newest outputs of 1 run")
    tab.goto(f"/nodes/{view.datasets[0].id}")
    tab.get_by_text("Follow one of its cells").click()
    fill(tab, column="paint", row="1")
    press(tab, "Follow it")
    expect(tab.locator("#reply")).to_contain_text("colour, row 1 red")
    tab.goto("/ask")
    fill(tab, query="SELECT count(*) AS n FROM output WHERE colour = 'red'")
    press(tab, "Run this SQL")
    assert saved(tab, "Download all rows", tmp_path / "rows.csv", "button").read_text().split() == ["n", "5"]


def test_an_admin_sets_up_a_team_with_second_review_and_erases_a_dataset(tab, curator):
    tab.goto("/admin")
    fill(tab, "#add-user", name="ada", password=PASSWORD)
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/login?next=/admin")
    log_in(tab, "ada")
    press(tab, "Standards", "link")
    tab.get_by_text("Add a vocabulary", exact=True).click()
    tab.get_by_label("Its file").set_input_files(files({"tints.csv": "name,synonym\nred,scarlet\n"}))
    press(tab, "Add the vocabulary")
    fill(tab, text="scarlet")
    tab.keys("Enter")
    expect(tab.get_by_role("region", name="Terms")).to_contain_text("red")
    press(tab, "Admin", "link")
    fill(tab, "#add-user", name="bo", password=PASSWORD)
    press(tab, "Add the account")
    fill(tab, project="trial")
    press(tab, "Make the project")
    press(tab, "trial", "link")
    fill(tab, account="bo")
    press(tab, "Give the role")
    press(tab, "Require a second reviewer")
    view = colour_run(curator, project="trial")

    log_in(tab, "bo")
    expect(tab.get_by_role("link", name="Admin")).to_have_count(0)
    assert [tab.request.get(path).status for path in ("/admin", "/project?project=trial")] == [403, 403]
    tab.get_by_role("link", name="for a second reviewer").click()
    tab.get_by_label("Select this page").check()
    tab.get_by_role("button", name="Approve").click()
    expect(tab.locator("main")).to_contain_text("Nothing waits for approval")

    log_in(tab, "ada")
    tab.goto(f"/runs/{view.run}/overview")
    tab.get_by_text("Publish its answers").click()
    fill(tab, library="paints")
    press(tab, "Publish")
    tab.goto("/project?project=trial")
    expect(tab.get_by_role("table", name="Libraries")).to_contain_text("paints")
    tab.get_by_role("link", name="Erase").click()
    expect(tab.locator(".facts")).to_contain_text(view.run)
    fill(tab, why="Consent was withdrawn.", confirm="cohort")
    tab.get_by_role("button", name="Erase for good").click()
    expect(tab.locator(".badge.erased")).to_be_visible()
    assert curator.show(view).status == "erased"
