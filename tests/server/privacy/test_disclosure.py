import json
from dataclasses import replace

import pytest

from harmolog.lineage.graph.batch import Agent
from harmolog.lineage.graph.reading import find_nodes
from harmolog.primitives.tables.column_kinds import judge, looks_personal
from harmolog.server.fronts.cli.chat import _Disk
from harmolog.server.operations.chat.talk import ChatRequest, chat
from harmolog.server.operations.tools import call_tool
from tests.scripted_model import scripted_model
from tests.scripted_reviewer import reviewer

STRAYS = ["daughter of Hortensia Vexley, see ZQX-001", "Shot by Barnaby on Elm Road", "Mar-21", "Ottoline Zorblat"]
RACES = [*STRAYS, "Black or African American", "Pacific Islander", "Non-Hispanic", *["White", "Martian"] * 30]
TABLE = "Race,resident\n" + "".join(f'"{race}",{["Okonkwo", "Przybyl"][n % 2]}\n' for n, race in enumerate(RACES))
PLANTED = ("Hortensia", "ZQX", "Barnaby", "Mar-21", "Zorblat", "Okonkwo")
VISITS = "patient_id,Race\n" + "".join(f"ZQY-{n:03},{['White', 'Klingonx'][n % 2]}\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("op", ["Mar-21", "Apr-20", "Feb-19"], "date"),
        ("Enrolled", ["March 3", "17th of April", "May 22"], "date"),
        ("pt", [f"P{n}" for n in range(1, 9)], "identifier"),
        ("PT", ["T3", "T4a", "pT1", "Tis", "TX"], "category"),
        ("WHO", ["Grade II", "Grade III", "IV"], "category"),
        ("finding", ["Marker 1", "Decreased 2", "p16", "9999", "100-200"], "category"),
    ],
)
def test_short_dates_and_patients_codes_are_told_from_stages(name, values, kind):
    assert judge(name, dict.fromkeys(values, 10), len(values), numeric=False)[0] == kind
    assert {looks_personal(name, value, 10) for value in values} == {kind != "category"}


def test_a_stray_value_of_a_categorical_column_is_in_no_prompt_and_no_tool_result(curator, monkeypatch):
    with scripted_model(monkeypatch, reviewer()) as model:
        view = curator.run(TABLE, "column,Race,,race\n")
    caller = replace(curator.caller, software=Agent("model", "client"))
    uses = [
        (tool, {"run": view.run, "column": column})
        for tool in ("describe_column", "list_decisions", "top_matches", "explain")
        for column in ("Race", "resident")
    ]
    results = [call_tool(curator.door, caller, *use) for use in uses]
    assert [cell for cell in PLANTED if cell in model.sent + "".join(results)] == []
    assert "Martian" in model.sent
    assert "[withheld]" not in model.sent
    (race,) = json.loads(results[0])["columns"]
    assert (set(race["values"]), race["withheld"]) == (set(RACES) - set(STRAYS), len(STRAYS))


def test_chat_masks_the_cells_of_tables_that_are_not_in_focus(curator, monkeypatch):
    for name, text in {"visits.csv": VISITS, "races.csv": TABLE}.items():
        curator.do("add_dataset", file={"name": name, "text": text})
    with scripted_model(monkeypatch, "Hm.") as model:
        curator.do("chat", message="is patient ZQY-004 odd, or Okonkwo, on Mar-21?")
        curator.do("chat", message="ponder ZQZ-009 in new2021.csv for a bit")
    assert [request["messages"][-1]["content"] for request in model.requests] == [
        "is patient [withheld] odd, or [withheld], on [withheld]?",
        "ponder [withheld] in new2021.csv for a bit",
    ]


def test_erasure_takes_what_was_said_of_a_dataset_while_it_was_not_in_focus(curator, monkeypatch, tmp_path):
    def say(message, conversation=None):
        request = ChatRequest(message=message, conversation=conversation).with_files(_Disk())
        return curator.door.perform(chat, request, curator.caller).conversation

    monkeypatch.chdir(tmp_path)
    (tmp_path / "visits.csv").write_text(VISITS)
    (tmp_path / "other.csv").write_text("Race\n" + "White\nAsian\n" * 6)
    say("load visits.csv and keep Race, Hortensia", say("Barnaby has withdrawn"))
    say("load visits.csv and explain ZQY-005")
    say("is White the commonest here?", say("what of ZQY-006?", say("load other.csv")))
    with scripted_model(monkeypatch, "Klingonx is rare."):
        say("why was Klingonx mapped to other?")
    curator.do("erase", dataset="visits", confirm="visits", why="Consent was withdrawn.")
    with curator.door.engine.connect() as connection:
        kept = str([node.payload for node in find_nodes(connection, payloads=True)])
    assert [word for word in ("ZQY", "Klingonx", "Hortensia", "Barnaby") if word in kept] == []
    assert "is White the commonest here?" in kept
    assert curator.do("verify").ok
