import csv
import io

import pytest
from playwright.sync_api import expect

from tests.server.curator import as_file, decision
from tests.server.fronts.web.colours import STANDARD, colour_run
from tests.server.web_server import SECRET, http_client

HOSTILE = "\"'><img src=x id=planted onerror=alert(1)>{{7*7}}&amp;#?"
PASSWORD = "correct horse battery"
COUNT_IN_PAGE = """async ([path, selector]) => {
    const markup = await (await (await import("/static/server.js")).request(path)).text();
    return new DOMParser().parseFromString(markup, "text/html").querySelectorAll(selector).length;
}"""


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def test_hostile_text_stays_text_on_every_page_which_fits_a_phone(tab, curator):
    table = as_csv([HOSTILE, "said"], *[[HOSTILE, HOSTILE], [HOSTILE + "2", "x"]] * 3, ["red", "x"])
    answers = [
        {"kind": "column", "column": HOSTILE, "target": "colour", "reason": HOSTILE},
        {"kind": "column", "column": "said", "target": "note"},
        {"kind": "value", "column": HOSTILE, "value": HOSTILE, "target": "red", "reason": HOSTILE},
    ]
    sources = {"files": [as_file("a.csv", table)], "names": [HOSTILE], "target_file": STANDARD}
    curator.do("add_project", project=HOSTILE)
    curator.do("set_policy", project=HOSTILE, second_review=True)
    view = curator.named(HOSTILE).do("run", **sources, answers=answers, project=HOSTILE, method="rapidfuzz")
    run, given = f"/runs/{view.run}", decision(view, "value", HOSTILE, HOSTILE).id
    tabs = [run, f"{run}/decisions", f"{run}/output?sources=1&row=1&column=colour", f"{run}/record"]
    tabs += [
        f"{run}/overview",
        f"{run}/steps",
        f"{run}/as-of?time=2999-01-01T00:00",
        "/admin",
        "/project",
        f"/impact?decision={given}",
    ]
    records = [f"/decisions/{given}", f"/decisions/{given}/retraction", f"/nodes/{view.datasets[0].id}"]
    for path in ["/", *tabs, *records, "/memory", "/approvals", "/new"]:
        tab.goto(path)
        if path == "/new":
            tab.set_input_files("#files", {"name": "<b>.csv", "mimeType": "text/csv", "buffer": table.encode()})
            tab.wait_for_selector("#columns label")
        assert HOSTILE in tab.inner_text("main"), path
        assert not tab.locator("#planted").count(), path
        tab.set_viewport_size({"width": 380, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= 380, path
    tab.goto(run)
    tab.keys("l")
    assert HOSTILE in tab.inner_text("#said")
    assert not tab.locator("#planted").count()


def test_a_viewer_logs_in_comes_back_to_the_page_and_sees_no_control_that_changes_it(tab, curator):
    view = colour_run(curator)
    curator.do("set_policy", project="default", second_review=True)
    view = curator.answer(view, "value,paint,bluey,blue\n")
    for name in ("ada", "vi"):
        curator.do("add_user", name=name, password=PASSWORD, admin=name == "ada")
    curator.do("set_member", project="default", account="vi", role="viewer")
    tab.goto(f"/runs/{view.run}")
    tab.get_by_label("Name").fill("vi")
    tab.get_by_label("Password").fill("wrong")
    tab.expect_refusal(401)
    tab.keys("Enter")
    expect(tab.locator(".error")).to_have_text("The name or the password is wrong.")
    tab.get_by_label("Password").fill(PASSWORD)
    tab.keyboard.press("Enter")
    expect(tab.locator("#question-title")).to_contain_text("reddish")
    changing = "[data-answer], [data-bulk], [data-resume], #step, #chat, a[href*=retraction], a[href^='/new']"
    changing += ", #approve :is(input, button), #import, #policy, [data-post], a[href='/admin']"
    pages = [f"/runs/{view.run}/{tab}" for tab in ("decisions", "overview", "steps", "withheld")]
    waits = decision(view, "value", "paint", "bluey").id
    for path in (tab.url, *pages, f"/decisions/{waits}", "/standards", "/jobs", "/memory", "/approvals", "/"):
        assert tab.evaluate(COUNT_IN_PAGE, [path, changing]) == 0, path
    tab.goto("/account")
    tab.get_by_label("What a new token is for").fill("notebook")
    tab.keys("Enter")
    expect(tab.locator("#secret code")).not_to_be_empty()
    tab.get_by_role("button", name="Log out", exact=True).click()
    tab.wait_for_url("**/login")

    tab.goto("/login?next=//elsewhere.invalid/")
    tab.get_by_label("Name").fill("vi")
    tab.get_by_label("Password").fill(PASSWORD)
    tab.keyboard.press("Enter")
    tab.wait_for_url(f"{tab.address}/")


def test_another_site_can_neither_answer_nor_read(address, curator):
    view = colour_run(curator)
    body = {"answers": [{"question": view.decisions[0].id, "target": "red"}]}
    with http_client(f"{address}/runs/") as client:
        assert client.post(f"{view.run}/answer", json=body, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        assert client.get(view.run, headers={"Host": "elsewhere.invalid"}).status_code == 400
        assert "default-src 'none'" in client.get(view.run).headers["Content-Security-Policy"]
    assert curator.show(view).questions == view.questions


@pytest.mark.parametrize("erased", [False, True])
def test_a_wrong_address_gets_a_page_that_says_why_and_never_a_fault(address, curator, erased):
    view = colour_run(curator)
    if erased:
        curator.do("erase", dataset="cohort", why="Consent was withdrawn.", confirm="cohort")
    run, question = f"/runs/{view.run}", view.decisions[0].id
    shown = [run, f"{run}?position=99", f"{run}/decisions?offset=999", f"{run}/output?offset=999", f"{run}/record"]
    shown += [f"/decisions/{question}", f"/nodes/{view.output.id}", f"{run}/output?column=n", "/memory", "/"]
    refused = ["/runs/none", "/nodes/%00", f"{run}?kind=x", f"{run}/decisions?offset=x", "/memory?project=none"]
    shown += ["/approvals", f"{run}/overview?offset=999", f"{run}/steps?edit=x", f"/compare?after={view.run}"]
    shown += ["/project", "/jobs", "/standards?text=x", f"/impact?dataset={view.datasets[0].id}"]
    refused += ["/erasure", "/impact", "/standard?standard=none", "/project?project=none", "/jobs/none"]
    refused += [f"{run}/as-of", f"{run}/as-of?time=1999-01-01T00:00"]
    shown += [f"{run}/as-of?time=2999-01-01T00:00", f"{run}/replays", f"/impact?decision={question}"]
    refused += [
        "/approvals?project=none",
        f"/decisions/{question}/retraction",
        *([] if erased else [f"{run}/output?column=colour&row=0"]),
    ]
    with http_client(address) as client:
        assert [path for path in shown if client.get(path).status_code != 200] == []
        for path in refused:
            response = client.get(path)
            assert (response.is_client_error, 'id="refusal"' in response.text) == (True, True), path


def test_with_no_cookie_a_page_asks_for_the_secret_and_then_opens(tab):
    tab.context.clear_cookies()
    tab.expect_refusal(401)
    tab.goto("/memory?search=stage")
    tab.get_by_label("Token").fill(SECRET)
    tab.keyboard.press("Enter")
    expect(tab.page).to_have_title("Memory · Harmolog")
    assert tab.url == f"{tab.address}/memory?search=stage"
