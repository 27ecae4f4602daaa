from playwright.sync_api import expect

from harmolog.server.door.files import File


def upload(tab, name, content):
    tab.set_input_files("#files", {"name": name, "mimeType": "text/plain", "buffer": content})


def test_an_empty_install_offers_the_example(tab, worker):
    tab.goto("/")
    tab.get_by_role("link", name="Try the example").click()
    expect(tab.locator(".upload")).to_contain_text("40 rows, 12 columns")
    tab.get_by_role("button", name="Start the run").click()
    expect(tab.locator("#question")).to_be_visible()
    tab.goto("/")
    expect(tab.get_by_role("table", name="Runs")).to_contain_text("example to gdc")


def test_an_unread_file_says_why_a_corrected_reading_is_stored_and_a_run_is_cancelled_and_retried(tab, curator):
    tab.goto("/new")
    expect(tab.locator("#drop")).to_contain_text("At most 1,024 MiB")
    tab.expect_refusal(422)
    upload(tab, "nothing.csv", b"")
    expect(tab.locator(".upload .error")).to_contain_text("nothing.csv")
    expect(tab.locator("#begin")).to_be_hidden()
    tab.press("Remove")
    upload(tab, "visits.csv", b"a,b\nsex,age\nF,50\n")
    tab.get_by_text("Correct how it is read").click()
    tab.get_by_label("Header row").fill("2")
    tab.keys("Enter")
    expect(tab.locator("#columns label")).to_have_text(["sex", "age"])
    tab.get_by_role("button", name="Start the run").click()
    tab.get_by_role("button", name="Cancel").click()
    expect(tab.locator("#target-section .error")).to_contain_text("Cancelled")
    assert [(d.name, d.columns) for d in curator.do("list_datasets").datasets] == [("visits", ("sex", "age"))]
    tab.goto("/jobs")
    tab.get_by_role("button", name="Try again").click()
    expect(tab.locator("tbody .badge")).to_have_text(["Waiting", "Cancelled"])


def test_a_large_file_is_read_by_a_worker(tab, curator, worker, monkeypatch):
    monkeypatch.setattr(File, "is_large", True)
    tab.goto("/new")
    upload(tab, "long.csv", b"gender\nfemale\n")
    expect(tab.locator(".upload h3")).to_have_text("long.csv 1 column")
    tab.get_by_role("button", name="Start the run").click()
    tab.wait_for_url("**/runs/*")
    assert "add_upload" in [job.operation for job in curator.do("list_jobs").jobs]
