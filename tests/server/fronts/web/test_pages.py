"""What holds of all pages: they reach every operation, pass axe, and fit a small screen in light and dark."""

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
    "A page does the same by another operation": (
        "run resume chat list_rows list_questions draw_explanation export_prov verify_in_background"
    ),
    "Ask answers these questions": "list_mappings run_as_of",
    "For programs that drive a run or replay a spec": "match_schema match_values top_matches propose_function apply",
    "For the jobs that replay a spec on Spark": "add_receipt list_receipts explain_receipt",
    "For those who keep the catalogue of queries, on the terminal": "list_queries confirm_query",
}


def test_every_operation_with_a_route_is_in_a_page_or_has_a_reason_not_to_be():
    def text(*patterns):
        return "".join(path.read_text() for pattern in patterns for path in Path(web.__file__).parent.rglob(pattern))

    imported = set(re.findall(r"\w+", " ".join(re.findall(r"operations\.\S+ import (.*)", text("*.py")))))
    called = text("*.html", "*.js").replace("{{ verb }}", "subscribe'/v1/libraries/X/unsubscribe'")
    called = called.replace("/v1/${form.id}", "/v1/ask'/v1/sql'")

    def is_called(route):
        path = re.sub(r"{\w+}", lambda _: r"(?:{{.*?}}|\$?{.*?}|%s|X|\")", route.split()[1])
        return re.search(rf"/v1{path}(?![\w/-])", called)

    routed = {name: each.route for name, each in all_operations().items() if each.route}
    missing = {name for name, route in routed.items() if name not in imported and not is_called(route)}
    assert missing == set(" ".join(ELSEWHERE.values()).split())


def test_every_page_passes_axe_and_fits_1024_pixels_in_light_and_dark(tab, curator):
    view = colour_run(curator, answers="filter,paint,bluey,drop\n")
    view = curator.answer(view, "value,paint,greeny,green\n")
    ids = {"run": view.run, "decision": decision(view, "value", "paint", "greeny").id, "node": view.datasets[0].id}
    queries = {
        "/compare": "after={run}",
        "/impact": "decision={decision}",
        "/erasure": "dataset=cohort",
        "/standard": "standard=gdc&search=laterality",
        "/runs/{run}/output": "row=1&column=colour",
    }
    tab.set_viewport_size({"width": 1024, "height": 768})
    faults, axe = [], Axe()
    for page in VIEWS:
        assert tab.goto(f"{page}?{queries.get(page, '')}".format(**ids)).ok, page
        for scheme, rules in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
            tab.emulate_media(color_scheme=scheme)
            found = axe.run(tab.page, options={"resultTypes": ["violations"]} | rules).response["violations"]
            faults += [(page, scheme, each["id"], each["nodes"][0]["html"][:150]) for each in found]
        assert tab.evaluate("document.documentElement.scrollWidth") <= 1024, page
    assert faults == []


def test_jobs_tokens_and_what_a_delivery_changed_are_listed(address, curator):
    first, view = colour_run(curator), colour_run(curator, table="paint,n\nred,1\npink,1\n")
    curator.do("cancel_job", job=curator.do("resume_in_background", run=view.run).job)
    with http_client(address) as client:
        assert "Try again" in client.get("/jobs").text
        assert f"/compare?before={first.run}" in client.get(f"/runs/{view.run}/overview").text
        report = {"file": ("report.html", curator.do("report", run=view.run).content)}
        assert "No fault was found" in client.post("/audit/report", files=report).text
        curator.do("add_user", name="ada", password="correct horse battery", admin=True)
        token = curator.do("add_token", label="notebook")
        page = client.get("/admin", headers={"Authorization": f"Bearer {token.secret}"}).text
        assert "<td>notebook</td><td>ada</td>" in page
