from playwright.sync_api import expect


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


def test_a_corrected_reading_is_the_one_stored_and_a_waiting_run_can_be_cancelled(tab, curator):
    tab.goto("/new")
    expect(tab.locator("#drop")).to_contain_text("At most 1,024 MiB")
    upload(tab, "visits.csv", b"a,b\nsex,age\nF,50\n")
    tab.get_by_text("Correct how it is read").click()
    tab.get_by_label("Header row").fill("2")
    tab.keys("Enter")
    expect(tab.locator("#columns label")).to_have_text(["sex", "age"])
    tab.get_by_role("button", name="Start the run").click()
    tab.get_by_role("button", name="Cancel").click()
    expect(tab.locator("#target-section .error")).to_contain_text("Cancelled")
    assert [(d.name, d.columns) for d in curator.do("list_datasets").datasets] == [("visits", ("sex", "age"))]


def test_a_file_that_cannot_be_read_says_why_beside_its_name(tab):
    tab.goto("/new")
    tab.expect_refusal(422)
    upload(tab, "nothing.csv", b"")
    expect(tab.locator(".upload .error")).to_contain_text("nothing.csv")
    expect(tab.locator("#begin")).to_be_hidden()
