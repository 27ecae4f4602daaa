import json
from dataclasses import replace

import pytest

from harmolog.lineage.graph.batch import Agent
from harmolog.server.llm.sizes import MAX_CHARACTERS
from harmolog.server.operations.tools import all_tools, call_tool
from tests.scripted_model import calls, scripted_model
from tests.scripted_reviewer import reviewer
from tests.server.curator import decision

ROWS = [
    (f"ZQX-{7000 + n % 22}", f"1961-03-{n + 1:02}", f"Seen by Quillfeather about worry number {n}", f"{171 + n}.37")
    for n in range(24)
]
ROWS[0] = (*ROWS[0][:3], "ask Zebulon")
COHORT = "patient_id,birth_date,notes,height_cm,race,Histologic_type\n" + "".join(
    f"{','.join(row)},{'White' if n % 2 else 'Martian'},Serous\n" for n, row in enumerate(ROWS)
)
# These put the planted cells into questions, targets, filters, reasons and precedents.
ANSWERS = """kind,column,value,target,reason
column,patient_id,,submitter_id,As for ZQX-7001
column,notes,,primary_diagnosis,
column,height_cm,,height,
column,race,,race,Quillfeather told me
value,race,Martian,other,ZQX-7002 said so
value,height_cm,ask Zebulon,188.37,
filter,patient_id,ZQX-7003,drop,
"""
# None of these can turn up by chance in an id or a score.
PLANTED = ("ZQX-", "1961-", "Quillfeather", "worry", "Zebulon", "188.37", "172.37")


@pytest.fixture
def use(curator):
    caller = replace(curator.caller, software=Agent("model", "client"))
    return lambda name, **arguments: json.loads(call_tool(curator.door, caller, name, arguments))


def test_planted_identifiers_dates_and_free_text_are_in_no_tool_result(curator, use):
    view = curator.run(COHORT, ANSWERS)
    assert all(cell in view.model_dump_json() for cell in ("ZQX", "Quillfeather", "Zebulon"))
    results = [use(name) for name in ("list_datasets", "list_runs", "list_standards")]
    results += [use("list_decisions", run=view.run, limit=20, offset=offset) for offset in (0, 20)]
    results += [use("run", datasets=["cohort"]), use("resume", run=view.run)]
    for column in view.datasets[0].columns:
        results += [use(name, run=view.run, column=column) for name in ("describe_column", "top_matches", "explain")]
    for found in {(d.kind, d.column): d for d in view.decisions}.values():
        results += [use("find_precedents", decision=found.id), use("decide", decision=found.id, target="x", reason="x")]
    results.append(use("explain", run=view.run, column="race", value="Martian"))
    assert results[-1]["decisions"][0]["rows"] > 0
    assert [cell for cell in PLANTED if cell in json.dumps(results)] == []


def test_planted_cells_are_in_no_request_of_a_review_or_a_chat(curator, monkeypatch):
    with scripted_model(monkeypatch, reviewer()) as reviewing:
        view = curator.run(COHORT, ANSWERS)
        turn = curator.do("chat", message="Explain patient_id in row 1. Show the value mappings.", run=view.run)
    assert all(cell in turn.model_dump_json() for cell in ("ZQX", "Quillfeather"))
    with scripted_model(monkeypatch, calls(("list_decisions", {"limit": 100})), "I see.") as chatting:
        curator.do("chat", message="Was zqx-7004, born 1961-03-05, a Martian?", conversation=turn.conversation)
    assert "Serous" in reviewing.sent
    assert "Was [withheld], born [withheld], a Martian?" in chatting.sent
    assert [cell for cell in PLANTED if cell.lower() in (reviewing.sent + chatting.sent).lower()] == []


def test_a_guess_at_an_identifier_gets_the_same_reply_right_or_wrong(curator, use):
    view = curator.run(COHORT, ANSWERS)
    replies = [use("explain", run=view.run, column="submitter_id", value=guess) for guess in ("ZQX-7001", "ZQX-1")]
    assert (
        replies[0] == replies[1] == {"error": "That column is not categorical, so no model may ask about its values."}
    )


def test_a_person_can_close_a_column_to_models(curator, use):
    view = curator.run(COHORT, "categorical,race,,no\ncolumn,race,,race\n")
    results = [use(name, run=view.run, column="race") for name in ("describe_column", "list_decisions", "top_matches")]
    assert not any("error" in result for result in results)
    assert "martian" not in json.dumps(results).lower()


def test_a_model_decides_as_llm_and_never_in_a_persons_name(curator, use):
    view = curator.run(COHORT.replace("Histologic_type", "Histology_group"), "column,race,,race\n")
    question, answered = (decision(view, "column", name).id for name in ("Histology_group", "race"))
    assert "Nearest" in use("decide", decision=question, target="primary_diagnosys", reason="So.")["error"]
    (made,) = use("decide", decision=question, target="primary_diagnosis", reason="Diagnoses.")["added"]
    assert (made["by"], made["author"]) == ("llm", "client")
    assert "cannot overrule" in use("decide", decision=answered, target="ethnicity", reason="So.")["error"]
    assert "takes no 'answers'" in use("run", datasets=["cohort"], answers=[{"kind": "column"}])["error"]
    assert all("no tool" in use(name, run=view.run)["error"] for name in ("answer", "retract", "erase", "export"))


def test_no_tool_gives_rows_and_each_is_described():
    assert not [name for name, tool in all_tools().items() if tool.operation.result.holds_rows]
    assert all(t.operation.description and "$ref" not in json.dumps(t.schema()) for t in all_tools().values())


def test_a_long_result_is_shortened_and_says_so(use):
    result = json.dumps(
        use("show_standard", standard="gdc", attribute="primary_diagnosis"), separators=(",", ":"), ensure_ascii=False
    )
    assert len(result) <= MAX_CHARACTERS
    assert " more" in result
