import hashlib
import json
from html.parser import HTMLParser

from tests.server.stories import (
    ADENOCARCINOMA,
    CARCINOMA,
    COHORT,
    COLUMNS,
    HOSTILE,
    answered_and_reused,
    erase,
    say_serous,
    serous,
    start,
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def reports(curator, view, **fields):
    data, html = (curator.do("report", run=view.run, format=f, **fields).content.decode() for f in ("json", "html"))
    return json.loads(data), html


def listed(report, part):
    return [(e["column"], e["value"], e["target"]) for e in report["decisions"] if e["id"] in report[part]]


def test_it_holds_the_hashes_the_shares_and_each_decision_and_is_recorded(curator):
    first, view = answered_and_reused(curator)
    (head,) = curator.do("list_projects").projects
    report, html = reports(curator, view)
    files = [(COHORT + "P-004,G3,Serous,50\n").encode(), curator.export(view), curator.export(view, "spec")]
    hashes = [report["sources"][0]["sha256"], report["output"]["sha256"], report["spec_sha256"]]
    assert hashes == [hashlib.sha256(file).hexdigest() for file in files]
    assert (report["head"]["hash"], report["status"]) == (head.hash, "draft")
    assert {share["by"]: share["decisions"] for share in report["shares"] if share["share"]} == view.decided_by
    assert {entry["id"] for entry in report["decisions"]} == {decision.id for decision in view.decisions}
    (reuse,) = [entry for entry in report["decisions"] if entry["id"] == serous(view).id]
    assert (reuse["precedent"]["id"], reuse["precedent"]["author"], reuse["rows"]) == (serous(first).id, "ada", 3)
    assert ADENOCARCINOMA in [candidate["target"] for candidate in reuse["rejected"]]
    assert all(part in html for part in [*hashes, *(decision.id for decision in view.decisions)])
    exports = [step.summary for step in curator.do("run_history", run=view.run).steps if step.type == "export"]
    assert f"report-html (SHA-256 {hashlib.sha256(html.encode()).hexdigest()[:12]}" in exports[1]
    assert curator.do("verify", heads=[report["head"]["hash"]]).ok


def test_it_lists_what_was_left_out_capped_open_and_never_reviewed(curator):
    table = "id,age,histology,note,other\nP-001,97,Serous,x,y\nP-002,64,Clear cell,z,w\n"
    answers = "column,age,,age_at_index\nunit,age,,years\ncolumn,histology,,primary_diagnosis\ncolumn,note,,\n"
    view = start(curator, table, answers + "value,age,97,89\n", columns=["age", "histology", "note"])
    report, html = reports(curator, view)
    assert listed(report, "capped") == [("age", "[withheld]", "89")]
    assert listed(report, "left_out") == [("note", None, None)]
    assert ("histology", "Serous", None) in listed(report, "open")
    assert report["unused"] == [{"dataset": "cohort", "columns": ["id", "other"]}]
    assert "97" not in Page(html).text.split()
    report, html = reports(curator, curator.do("resume", run=view.run, accept_suggestions=True))
    assert ("histology", "Serous", CARCINOMA) in listed(report, "unreviewed")
    assert "taken without review" in html


def test_it_tells_corrections_and_retractions_also_of_an_older_output(curator):
    first = say_serous(curator, start(curator))
    corrected = say_serous(curator.named("bob"), first, ADENOCARCINOMA, "The code is 8441")
    curator.named("eve").do("retract", decision=serous(corrected).id, why="Slides mixed up")
    report, html = reports(curator, first, output=first.output.id)
    assert [(c["kind"], c["author"], c["reason"], c["before"]["target"]) for c in report["changes"]] == [
        ("correction", "bob", "The code is 8441", CARCINOMA),
        ("retraction", "eve", "Slides mixed up", ADENOCARCINOMA),
    ]
    assert (report["status"], "since revised" in html, "Slides mixed up" in html) == ("stale", True, True)


def test_it_quotes_no_identifier_wherever_one_was_typed(curator):
    table = "id,name,grade\nP-001,Jane Roe,G1\nP-002,John Doe,G2\nP-003,Ann Poe,G2\nP-004,Tom Low,G3\n"
    answers = (
        "kind,column,value,target,reason\n"
        "filter,id,P-001 | Q 17,drop,p-001 and Jane Roe withdrew\n"
        "filter,grade,G4,drop,\n"
        'transform,flag,"if(id = ""P-002"", ""a"", ""b"")",,\n'
        "column,id,,submitter_id,\ncolumn,grade,,tumor_grade,P-003 and P-999 were checked\n"
        "value,id,P-004,Z-77,It was P-004\n"
    )
    view = start(curator, table, answers)
    curator.answer(view, "filter,id,P-001 | Q 17,remove\n")
    for output in (view.output.id, None):
        report, html = reports(curator, view, output=output)
        written = (json.dumps(report) + html).casefold()
        assert not [text for text in ("p-00", "p-999", "q 17", "z-77", "jane", " roe") if text in written]
        assert "[withheld] and [withheld] were checked" in html
        assert ("filter", "G4") in [(entry["kind"], entry["value"]) for entry in report["decisions"]]


def test_hostile_text_stays_text_and_nothing_loads_from_outside(curator):
    table = f"{HOSTILE},</style><script>\n{HOSTILE},1\nG1,2\n"
    answers = f"kind,column,value,target,reason\ncolumn,{HOSTILE},,tumor_grade,{HOSTILE}\n"
    view = start(curator.named(HOSTILE), table, answers, name="<script>", project=HOSTILE)
    picture = curator.do("draw_explanation", run=view.run, column="tumor_grade", row=1).content.decode()
    for page in map(Page, (reports(curator, view)[1], picture)):
        assert HOSTILE in page.text
        assert not page.tags & {"img", "script", "link", "iframe"}
        assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src", "onerror"))


def test_after_an_erasure_it_keeps_who_and_when(curator):
    view = say_serous(curator, start(curator, answers="filter,id,P-003,drop\n" + COLUMNS))
    erase(curator, "cohort")
    report, html = reports(curator, view)
    assert (report["status"], len(report["decisions"])) == ("erased", len(view.decisions))
    assert "Serous" not in html + json.dumps(report)
    assert "[erased]" in html
