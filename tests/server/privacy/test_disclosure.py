import csv
import json
from dataclasses import replace
from functools import cache, partial

import pyarrow as pa
import pytest

from harmolog.lineage.graph.batch import Agent
from harmolog.lineage.graph.reading import find_nodes
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.column_kinds import judge
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Reading, Table
from harmolog.server.fronts.cli.chat import _Disk
from harmolog.server.operations.chat.talk import ChatRequest, chat
from harmolog.server.operations.tools import call_tool
from harmolog.server.privacy.discretion import Discretion, Source
from harmolog.server.privacy.lexicon import lexicon_of
from harmolog.server.privacy.shapes import looks_personal
from tests.primitives.tables.long import long_table
from tests.scripted_model import scripted_model
from tests.scripted_reviewer import reviewer
from tests.server.curator import decision
from tests.shared_data import shared

STRAYS = ["daughter of Hortensia Vexley, see ZQX-001", "Shot by Barnaby on Elm Road", "Mar-21", "Ottoline Zorblat"]
RACES = [*STRAYS, "Black or African American", "Pacific Islander", "Non-Hispanic", *["White", "Martian"] * 30]
TABLE = "Race,resident\n" + "".join(f'"{race}",{["Okonkwo", "Przybyl"][n % 2]}\n' for n, race in enumerate(RACES))
PLANTED = ("Hortensia", "ZQX-", "Barnaby", "Mar-21", "Zorblat", "Okonkwo")
VISITS = "patient_id,Race\n" + "".join(f"ZQY-{n:03},{['White', 'Klingonx'][n % 2]}\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("op", ["Mar-21", "Apr-20", "Feb-19"], "date"),
        ("Enrolled", ["March 3", "17th of April", "May 22"], "date"),
        ("pt", [f"P{n}" for n in range(1, 9)], "identifier"),
        ("PT", ["T3", "T4a", "pT1", "Tis", "TX"], "category"),
        ("WHO", ["Grade II", "Grade III", "IV"], "category"),
        ("finding", ["Type 1", "Level 2", "p16", "9999", "100-200"], "category"),
    ],
)
def test_short_dates_and_patients_codes_are_told_from_stages(name, values, kind):
    assert judge(name, dict.fromkeys(values, 10), len(values), numeric=False)[0] == kind
    assert {looks_personal(name, value, lexicon_of(None)) for value in values} == {kind != "category"}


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
    assert [word for word in ("ZQY-", "Klingonx", "Hortensia", "Barnaby") if word in kept] == []
    assert "is White the commonest here?" in kept
    assert curator.do("verify").ok


def described(curator, view, column):
    caller = replace(curator.caller, software=Agent("model", "client"))
    found = call_tool(curator.door, caller, "describe_column", {"run": view.run, "column": column})
    return json.loads(found)["columns"][0]


def test_a_value_is_common_by_its_patients_and_not_by_its_rows(curator):
    rows = [("P-01", "Vulcan")] * 9 + [(f"P-{n:02}", ["Martian", "Asian"][n % 2]) for n in range(2, 14)]
    table = "patient_id,sample_id,race\n" + "".join(f"{id},S-{n:03},{race}\n" for n, (id, race) in enumerate(rows))
    race = described(curator, curator.run(table, method="lexical"), "race")
    assert (set(race["values"]), race["withheld"]) == ({"Martian", "Asian"}, 1)


def test_statistics_need_enough_patients_and_tell_no_great_age(curator):
    ages = [*range(50, 70), 97, *[96] * 5]
    rows = [f"{age},{150 + n},{'NA' if n else 183.5},{age * 366}\n" for n, age in enumerate(ages)]
    view = curator.run("age,height,sparse,age_in_days\n" + "".join(rows), method="lexical")
    about = {column: described(curator, view, column).get("about") for column in view.datasets[0].columns}
    assert about["age"] == {"minimum": 54, "median": 62, "maximum": 90}
    assert about["age_in_days"]["maximum"] == 33_000
    assert (about["height"]["minimum"], about["sparse"]) == (150, None)


def test_what_was_typed_into_a_category_is_counted_and_can_be_cleared(curator):
    typed = "chart 77301 ph 555-0142"
    table = "case_id,race\n" + "".join(f"K-{n:03},{race}\n" for n, race in enumerate([typed, "Vulcan", *["Whyte"] * 6]))
    answers = f"column,race,,race\nvalue,race,{typed},not reported\nvalue,race,Vulcan,other\nvalue,race,Whyte,white\n"
    view = curator.run(table, answers, method="lexical")

    def leaving():
        published = curator.do("publish", library="shared", run=view.run)
        report, memory = curator.do("report", run=view.run).content, curator.do("export_memory").content
        texts = [published.model_dump_json(), report.decode(), memory.decode(), str(described(curator, view, "race"))]
        return {value: sum(value in text for text in texts) for value in ("77301 ph", "Vulcan", "Whyte")}

    assert leaving() == {"77301 ph": 0, "Vulcan": 0, "Whyte": 4}
    assert {each.value for each in curator.do("list_withheld", run=view.run).values} == {typed, "Vulcan"}
    with pytest.raises(InputError, match="cannot be published: it looks like a name"):
        curator.do("publish", library="shared", decisions=[decision(view, "value", "race", typed).id])
    curator.do("clear_value", run=view.run, column="race", value="vulcan")
    assert leaving().items() >= {"77301 ph": 0, "Vulcan": 4}.items()
    view = curator.run(table + "K-100,Asian\n", method="lexical")
    assert [each.value for each in curator.do("list_withheld", run=view.run).values] == [typed]
    curator.answer(view, "categorical,race,Asian,no\n")
    assert set(described(curator, view, "race")["values"]) == {"Vulcan", "Whyte"}
    with pytest.raises(InputError, match="no value 'Romulan'"):
        curator.do("clear_value", run=view.run, column="race", value="Romulan")


def test_a_model_sees_nine_in_ten_of_the_labelled_values_of_real_cohorts():
    with shared("cptac/value-labels.csv").open() as file:
        labels = list(csv.DictReader(file))
    sources = {
        label["cohort"]: Source(cache(partial(read_table, shared(f"cptac/{label['cohort']}.csv")))) for label in labels
    }
    discretion = Discretion(sources)
    seen = [discretion.column(label["cohort"], label["column"]).shows(label["value"]) for label in labels]
    assert sum(seen) >= 0.9 * len(seen)


def shown(header, values):
    cells = pa.table({header: values})
    column = Discretion({"t": Source(lambda: Table(cells, Reading()))}).column("t", header)
    return set(filter(column.shows, values))


def test_a_name_stays_although_it_is_common_or_made_of_known_words():
    assert shown("seen", ["Okonkwo", "przybyl", "White"] * 8) == set()
    assert shown("seen", ["Left", "Right", "Beidseits"] * 8) == {"Left", "Right", "Beidseits"}
    assert shown("race", ["White", "Asian"] * 30 + ["Okonkwo"] * 5) == {"White", "Asian"}
    named = ["Grace Long", "ray black", "Barrett", "found by Mark White"]
    assert shown("histology", ["Clear Cell", "Papillary Serous", *named, *["Serous"] * 9]).isdisjoint(named)
    assert shown("histology", ["Clear Cell", "Papillary Serous"]) == {"Clear Cell", "Papillary Serous"}


def test_a_pivot_makes_no_header_of_a_cell_that_must_stay(curator):
    def headers(strays):
        rows = [(f"K-{n:03}", test) for n in range(6) for test in ("Ferritin", "CA125")]
        table = "case_id,test,result\n" + "".join(f"{id},{test},1\n" for id, test in rows + strays)
        view = curator.run(table, "pivot,test,result,case_id", method="lexical")
        return {d.column.removeprefix("result_") for d in view.decisions if d.maps} - {"case_id"}

    strays = [("K-001", "Okonkwo"), ("K-002", "03/04/2021")]
    aliases = headers(strays) - {"Ferritin", "CA125"}
    assert [alias[:9] for alias in aliases] == ["withheld_"] * 2
    assert headers(strays + [(f"K-{n:03}", "Okonkwo") for n in range(2, 6)]) == {"Ferritin", "CA125", *aliases}


def test_of_a_long_table_every_cell_is_looked_for_and_a_sample_tells_what_is_common(monkeypatch):
    monkeypatch.setattr("harmolog.server.privacy.discretion._MOST_ROWS", 40)
    cells = pa.table({"patient_id": [f"ZQY-{n:03}" for n in range(200)], "race": ["Zorblat", *["martian"] * 199]})
    discretion = Discretion({"cohort": Source(lambda: Table(long_table(cells, rows=50), Reading()))})
    race = discretion.column("cohort", "race")
    assert 20 < race.cells().num_rows < 60
    assert (bool(race.objection("Zorblat")), race.objection("martian")) == (True, "")
    assert discretion.of_a_person("ask zqy-199 about zorblat") == "ask [withheld] about [withheld]"
