"""What holds of all pages: they reach every operation, work by keyboard, pass axe, and fit a small screen."""

import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

from harmolog.server.fronts import web
from harmolog.server.fronts.web.pages import VIEWS
from harmolog.server.operations.catalog import all_operations
from tests.server.curator import decision
from tests.server.fronts.web.colours import colour_run
from tests.server.web_server import http_client

ELSEWHERE = {
    "A page does the same by another operation": "run resume refresh chat show_run list_rows list_questions",
    "Ask answers this question": "list_mappings",
    "For a program or a model that drives a run itself": "match_schema match_values top_matches propose_function",
}
QUERIES = {
    "/compare": "after={run}",
    "/impact": "decision={decision}",
    "/erasure": "dataset=cohort",
    "/standard": "standard=gdc&search=laterality",
    "/runs/{run}/output": "row=1&column=colour",
    "/runs/{run}/as-of": "time=2999-01-01T00:00",
}
VIOLATIONS = """async options => (await axe.run({...options, preload: false, resultTypes: ["violations"]})).violations
    .map(each => [each.id, each.nodes[0].html.slice(0, 150)])"""
# It notes each control as the focus comes, and puts a last one after the page. Among cells, the arrow keys move.
WATCH_FOCUS = """start => {
    const first = document.querySelector(start);
    const end = document.body.appendChild(document.createElement("button"));
    const controls = "a[href], button, input, select, textarea, summary, [tabindex='0']";
    window.unseen = new Set([...document.querySelectorAll(controls)]
        .filter(each => first.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING)
        .filter(each => each.checkVisibility() && !each.disabled && !each.matches("#cells [tabindex='-1']")));
    document.addEventListener("focusin", ({target}) => {
        const {outlineStyle, outlineWidth} = getComputedStyle(target.closest(".drop") ?? target);
        if (outlineStyle !== "none" && parseFloat(outlineWidth) > 0) unseen.delete(target);
        window.ended ||= target === end;
    });
    first.focus();
    return unseen.size;
}"""


def test_every_operation_with_a_route_is_in_a_page_or_has_a_reason_not_to_be():
    def text(*patterns):
        return "".join(path.read_text() for pattern in patterns for path in Path(web.__file__).parent.rglob(pattern))

    imported = set(re.findall(r"\w+", " ".join(re.findall(r"operations\.\S+ import (.*)", text("*.py")))))
    called = text("*.html", "*.js").replace("/v1/${form.id}", "/v1/ask'/v1/sql'")

    def is_called(route):
        path = re.sub(r"{\w+}", lambda _: r"(?:{{[^{}]*}}|\$?{[^{}]*}|%s)", route.split()[1])
        return re.search(rf"/v1{path}(?![\w/-])", called)

    routed = {name: each.route for name, each in all_operations().items() if each.route}
    missing = {name for name, route in routed.items() if name not in imported and not is_called(route)}
    assert missing == set(" ".join(ELSEWHERE.values()).split())


def missed_by_tab(tab, start):
    """The controls that never show the focus, on the Tab key's way to the end of the page."""
    tab.keyboard.press("+".join(["Tab"] * tab.evaluate(WATCH_FOCUS, start)))
    # A field for a time, and a part that scrolls, take more presses. A trap takes them all.
    for _ in range(20):
        if tab.evaluate("window.ended"):
            break
        tab.keyboard.press("Tab")
    return tab.evaluate("[...unseen].map(each => each.outerHTML.slice(0, 150))")


def test_every_page_works_by_keyboard_passes_axe_and_fits_1024_pixels_in_light_and_dark(tab, curator):
    view = colour_run(curator, "paint,n\nred,1\ngreeny,1\nbluey,1\nask Ottoline,1\n", "filter,paint,bluey,drop\n")
    curator.do("set_policy", project="default", second_review=True)
    view = curator.named("bo").answer(view, "value,paint,greeny,green\n")
    ids = {"run": view.run, "decision": decision(view, "value", "paint", "greeny").id, "node": view.datasets[0].id}
    ids["job"] = curator.do("verify_in_background", project="default").job
    tab.set_viewport_size({"width": 1024, "height": 768})
    faults, axe = [], Axe().axe_script
    for page in VIEWS:
        assert tab.goto(f"{page}?{QUERIES.get(page, '')}".format(**ids)).ok, page
        tab.evaluate("document.querySelectorAll('details:not(:has(.asks))').forEach(each => each.open = true)")
        tab.evaluate(axe)
        for scheme, rules in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
            tab.emulate_media(color_scheme=scheme)
            faults += [(page, scheme, *each) for each in tab.evaluate(VIOLATIONS, rules)]
        assert tab.evaluate("document.documentElement.scrollWidth") <= 1024, page
        faults += [(page, "keyboard", each) for each in missed_by_tab(tab, ".skip" if page == "/" else "main")]
    assert faults == []


def test_calls_proofs_tokens_and_what_a_delivery_changed_are_told(address, curator):
    first, view = colour_run(curator), colour_run(curator, table="paint,n\nred,1\npink,1\n")
    with http_client(address) as client:
        assert "No fault was found" in client.post("/audit/record").text
        told = client.get(f"/nodes/{view.datasets[0].id}").text
        assert "The values in each column of cohort were counted." in told
        assert f"/compare?before={first.run}" in client.get(f"/runs/{view.run}/overview").text
        report = {"file": ("report.html", curator.do("report", run=view.run).content)}
        assert "No fault was found" in client.post("/audit/report", files=report).text
        curator.do("add_user", name="ada", password="correct horse battery", admin=True)
        token = curator.do("add_token", label="notebook")
        page = client.get("/admin", headers={"Authorization": f"Bearer {token.secret}"}).text
        assert "<td>notebook</td><td>ada</td>" in page
