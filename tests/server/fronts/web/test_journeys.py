"""A curator's, an auditor's and an admin's whole job, with no terminal."""

import re
import shutil

from playwright.sync_api import expect

from tests.gdc_validator import Dictionary
from tests.server.fronts.web.browser import files
from tests.server.fronts.web.colours import STANDARD, colour_run
from tests.server.operations.test_receipts import receipt_of
from tests.server.runs.test_submission import ANSWERS
from tests.shared_data import shared
from tests.zips import unzipped

PASSWORD = "correct horse battery"
SITES = {
    "north.csv": "case,sex,grade,tissue\nP1,female,G1,Tumor\n",
    "south.csv": "case,sex,grade,tissue\nP2,male,G2,Tumor\n",
}


def log_in(tab, name):
    tab.goto("/login")
    tab.fill_in(name=name, password=PASSWORD)
    tab.keyboard.press("Enter")
    expect(tab.locator(".me")).to_have_text(name)


def test_a_curator_hands_in_a_submission_and_an_auditor_checks_its_bundle(tab, worker, tmp_path):
    dictionary = Dictionary(shared("gdc-dictionary"))
    tab.set_default_timeout(120_000)
    tab.goto("/new")
    tab.set_input_files("#files", files(SITES))
    tab.get_by_label("Make a submission").check()
    tab.get_by_role("button", name="Start the run").click()
    tab.wait_for_url("**/runs/*")
    tab.press("Overview", "link")
    expect(tab.locator("#next")).to_contain_text("questions are open")
    tab.unfold("Answer from a file")
    answers = "kind,column,value,target\n" + ANSWERS.replace("identifier,case,,keep\n", "")
    tab.set_input_files("[name=answers_file]", files({"answers.csv": answers}))
    tab.press("Record the answers")
    expect(tab.locator("#next")).to_contain_text("The submission is ready")
    expect(tab.locator("#attributes section", has_text="From sex")).to_contain_text("2 of 2 filled")
    tab.fill_in(statement="Checked against the charts.")
    tab.press("Sign off as ada")
    expect(tab.locator("#sign-off .steps")).to_contain_text("Checked against the charts.")
    shutil.unpack_archive(tables := tab.saved("Download the submission"), tmp_path / "tables", "zip")
    assert dictionary.faults(tmp_path / "tables") == []
    bundle = tab.saved("Download the bundle")
    tab.unfold("Download as a cBioPortal study")
    tab.fill_in(study="two_sites", cancer_type="ucec")
    study = unzipped(tab.saved("Download the study", "button").read_bytes())
    assert b"type_of_cancer: ucec" in study["meta_study.txt"]

    tab.press("Apply to other files", "link")
    tab.get_by_label("Files, one for each dataset").set_input_files(files(SITES))
    assert unzipped(tab.saved("Apply and download", "button").read_bytes()) == unzipped(tables.read_bytes())

    tab.press("Audit", "link")
    tab.get_by_label("Bundle", exact=True).set_input_files(bundle)
    tab.get_by_label("Its source files").first.set_input_files(files(SITES))
    tab.fill_in(key=tab.inner_text("#fingerprint"))
    tab.press("Verify the bundle")
    expect(tab.locator("#reply-bundle")).to_contain_text(
        re.compile("No fault was found.*ada .* signed it off", re.DOTALL)
    )
    tab.fill_in(key="0" * 64)
    tab.press("Verify the bundle")
    expect(tab.locator("#reply-bundle")).to_contain_text("It does not verify")
    tab.unfold("Verify it against an earlier bundle")
    tab.get_by_label("The earlier bundle").set_input_files(bundle)
    tab.press("Verify against it")
    expect(tab.locator("#reply-against")).to_contain_text(re.compile("No fault was found.*was signed by", re.DOTALL))
    tab.unfold("Explain a cell of a bundle")
    tab.get_by_label("The bundle that holds it").set_input_files(bundle)
    tab.fill_in(column="gender", row="2")
    tab.press("Explain")
    expect(tab.locator("#reply-explain")).to_contain_text("gender, row 2: male")
    tab.unfold("Compare two bundles")
    for side in ("The earlier", "The later"):
        tab.get_by_label(side, exact=True).set_input_files(bundle)
    tab.press("Compare")
    expect(tab.locator("#reply-diff")).to_contain_text("0 cells and 0 decisions differ")
    tab.fill_in(heads="0" * 64)
    tab.press("Verify the record")
    expect(tab.locator("#outcome")).to_contain_text("It does not verify")
    expect(tab.locator("header .badge")).to_have_text("Found faults")


def test_an_auditor_refreshes_compares_follows_a_decision_and_keeps_a_query(tab, curator, worker):
    view = colour_run(curator)
    curator.answer(view, "value,paint,reddish,red\n", write_output=False)
    tab.goto("/")
    tab.press("Refresh the stale runs of default")
    expect(tab.locator("#outcome")).to_contain_text("1 run got a new output")
    tab.press("cohort", "link")
    tab.press("Compare outputs", "link")
    expect(tab.locator("#diff")).to_contain_text("4 cells and 1 decision differ")
    tab.locator("#diff a[href^='/decisions']").last.click()
    tab.press("What it touched", "link")
    expect(tab.locator(".lead")).to_contain_text("4 cells in the newest outputs of 1 run")
    tab.goto(f"/nodes/{view.datasets[0].id}")
    tab.unfold("Follow one of its cells")
    tab.fill_in(column="paint", row="1")
    tab.press("Follow it")
    expect(tab.locator("#reply")).to_contain_text("colour, row 1 red")
    tab.goto("/ask")
    tab.fill_in(query="SELECT count(*) AS n FROM output WHERE colour = 'red'")
    tab.press("Run this SQL")
    assert tab.saved("Download all rows", "button").read_text().split() == ["n", "5"]
    tab.unfold("Keep this SQL")
    tab.fill_in("#confirm", question="How ruddy are we?")
    tab.press("Keep it")
    assert curator.do("ask", question="How ruddy are we?").by == "precedent"
    tab.goto(f"/runs/{view.run}/record")
    tab.press("Show it")
    expect(tab.locator("main")).to_contain_text("4 decisions and 2 open questions")


def test_a_runs_decisions_are_applied_to_another_file_and_a_receipt_is_recorded_and_explained(tab, curator):
    view = colour_run(curator)
    tab.goto(f"/runs/{view.run}/replays")
    tab.get_by_label("Files, one for each dataset").set_input_files(files({"next.csv": "paint,n\nred,1\nteal,1\n"}))
    tab.expect_refusal(422)
    tab.press("Apply and download")
    expect(tab.locator(".error:visible")).to_contain_text(re.compile("teal.*tick “Leave empty", re.DOTALL))
    tab.get_by_label("Leave empty").check()
    assert tab.saved("Apply and download", "button").read_text().split()[:2] == ["colour", "red"]
    expect(tab.locator("#said")).to_contain_text("This is a draft")
    tab.get_by_label("A new receipt").set_input_files(files({"receipt.json": receipt_of(curator, view).text}))
    tab.press("Record the receipt")
    tab.fill_in(column="paint", value="red")
    tab.press("Explain")
    expect(tab.locator("#reply")).to_contain_text("1,000 cells")


def test_an_admin_sets_up_a_team_with_second_review_and_erases_a_dataset(tab, curator):
    """Each name holds a slash, as a path does."""
    tab.goto("/admin")
    tab.fill_in("#add-user", name="ada", password=PASSWORD)
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/login?next=/admin")
    log_in(tab, "ada")
    tab.press("Standards", "link")
    tab.unfold("Add a vocabulary")
    tab.get_by_label("Its file").set_input_files(files({"tints.csv": "name,synonym\nred,scarlet\n"}))
    tab.press("Add the vocabulary")
    tab.fill_in(text="scarlet")
    tab.keys("Enter")
    expect(tab.get_by_role("region", name="Terms")).to_contain_text("red")
    tab.unfold("Add a standard")
    tab.get_by_label("Dictionary, schema or codebook").set_input_files(files({STANDARD.name: STANDARD.text}))
    tab.fill_in(name="art/palette")
    tab.press("Add the standard")
    expect(tab.get_by_role("link", name="art/palette")).to_be_visible()
    tab.press("Admin", "link")
    tab.fill_in("#add-user", name="lab/bo", password="a forgotten password")
    tab.press("Add the account")
    tab.unfold("Reset a password")
    tab.get_by_role("combobox", name="Account").select_option("lab/bo")
    tab.get_by_label("New password").fill(PASSWORD)
    tab.press("Reset it")
    tab.fill_in(project="trial/2")
    tab.press("Make the project")
    tab.press("trial/2", "link")
    tab.fill_in(account="lab/bo")
    tab.press("Give the role")
    tab.press("Require a second reviewer")
    view = colour_run(curator, project="trial/2", name="site/a")

    log_in(tab, "lab/bo")
    expect(tab.get_by_role("link", name="Admin")).to_have_count(0)
    assert [tab.request.get(tab.address + path).status for path in ("/admin", "/project?project=trial/2")] == [403, 403]
    tab.get_by_role("link", name="for a second reviewer").click()
    tab.get_by_label("Select this page").check()
    tab.get_by_role("button", name="Approve").click()
    expect(tab.locator("main")).to_contain_text("Nothing waits for approval")

    log_in(tab, "ada")
    tab.goto(f"/runs/{view.run}/overview")
    tab.unfold("Publish its answers")
    tab.fill_in(library="art/paints")
    tab.press("Publish")
    curator.do("add_project", project="other")
    tab.goto("/project?project=other")
    tab.press("Subscribe art/paints")
    tab.press("Unsubscribe art/paints")
    expect(tab.get_by_role("table", name="Libraries")).to_contain_text("Not subscribed")
    tab.goto("/project?project=trial/2")
    tab.get_by_role("link", name="Erase").click()
    expect(tab.locator(".facts")).to_contain_text(view.run)
    tab.fill_in(why="Consent was withdrawn.", confirm="site/a")
    tab.get_by_role("button", name="Erase for good").click()
    expect(tab.locator(".badge.erased")).to_be_visible()
    assert curator.show(view).status == "erased"
    tab.press("Admin", "link")
    tab.press("Disable lab/bo")
    assert [user.name for user in curator.do("list_users").users if user.disabled] == ["lab/bo"]
    tab.press("Rebuild the look-up tables")
    expect(tab.locator("#said")).to_contain_text("made again")
