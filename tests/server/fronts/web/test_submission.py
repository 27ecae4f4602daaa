from playwright.sync_api import expect

from tests.server.runs.test_submission import ANSWERS, submit
from tests.zips import unzipped


def test_a_default_is_answered_and_each_table_is_shown_explained_and_downloaded(tab, curator):
    view = submit(curator, answers=ANSWERS.replace("default,morphology,,not reported\n", ""))
    tab.goto(f"/runs/{view.run}")
    expect(tab.locator("#question-title")).to_contain_text("where the source does not say")
    tab.locator("button.candidate[data-answer='Not Reported']").click()
    expect(tab.locator("#question")).to_be_hidden()
    curator.do("resume", run=view.run)
    tab.goto(f"/runs/{view.run}/output")
    expect(tab.locator("#cell-1-3")).to_have_text("TEST-1")
    tab.get_by_role("navigation", name="Tables").get_by_text("sample").click()
    expect(tab.locator("#cell-3-2")).to_have_text("P1_sample_2")
    tab.locator("#cell-3-4").click()
    expect(tab.locator("#story")).to_contain_text("ada decided that preservation_method is 'Not Reported'")
    tab.keys("d")
    with tab.expect_download() as download:
        tab.get_by_text("All tables, zipped").click()
    assert list(unzipped(download.value.path().read_bytes())) == [table.file for table in view.output.tables]
