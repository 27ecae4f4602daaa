from playwright.sync_api import expect

from tests.server.runs.deliveries import ANSWERS, deliver, patients, renamed


def test_the_page_says_what_changed_and_takes_the_answers_on_a_next_delivery(tab, curator):
    deliver(curator, patients(), ANSWERS)
    view = deliver(curator, renamed(renamed(patients(first=100), "sx", "sx2"), "status", "status2"))
    tab.goto(f"/runs/{view.run}?kind=dataset")
    expect(tab.locator("#review .notice")).to_contain_text("24 rows added, 24 gone")
    for kind, target in (("dataset", "same"), ("filter", "drop"), ("lost", "sx2")):
        tab.goto(f"/runs/{view.run}?kind={kind}")
        tab.locator(f"button.candidate[data-answer='{target}']").click()
        expect(tab.locator(f"#question[data-kind='{kind}']")).to_be_hidden()
    done = curator.do("resume", run=view.run)
    assert (done.status, done.output.rows) == ("done", 21)
