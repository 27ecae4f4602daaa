"""Patients' text is planted at random, and sought in all that leaves a project."""

import csv
import io
import json
import logging
import random
from dataclasses import replace
from datetime import date
from urllib.parse import unquote

import pytest

from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.read import read_table
from harmolog.server.operations.tools import call_tool
from harmolog.server.privacy.discretion import Discretion, Source
from harmolog.server.privacy.logs import loggable
from tests.scripted_model import scripted_model
from tests.scripted_reviewer import reviewer

ROWS = 120
# A header, its attribute, and its ordinary cells.
COLUMNS = {
    "patient_id": ("submitter_id", lambda n: f"C3L-{n:05}"),
    "race": ("race", lambda n: ["White", "Asian", "Martian"][n % 3]),
    "grade": ("tumor_grade", lambda n: str(1 + n % 3)),
    "height_cm": ("height", lambda n: str(150 + n % 40)),
    "seen_on": ("", lambda n: f"2015-06-{1 + n % 28:02}"),
    "histology": ("primary_diagnosis", lambda n: f"serous tumour with {n} foci in the left lobe"),
    "sparse": ("laterality", lambda n: ""),
}


def word(chance):
    return "".join(chance.choice("bdfgkmvz") + chance.choice("aeiou") for _ in range(4)).title()


def plants(chance):
    """One text of each sort, with the part of it that gives a patient away."""
    first, last, street = word(chance), word(chance), word(chance)
    record, line = str(chance.randrange(10**7, 10**8)), f"{chance.randrange(200, 999)}-{chance.randrange(1000, 9999)}"
    day = date(chance.randrange(1930, 2010), chance.randrange(1, 13), chance.randrange(13, 29))
    written = day.strftime(
        chance.choice(["%Y-%m-%d", "%d/%m/%y", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%d%b%Y", "%Y %m %d"])
    )
    names = [f"{first} {last}", f"{last.upper()}, {first}", f"{first} {last}".lower(), f"J. {last}", f"White {last}"]
    phone = chance.choice([line, line.replace("-", " "), line.replace("-", ".")])
    return [
        (chance.choice(names), last),
        (chance.choice(["MRN {}", "{}", "H{}", "no {} left"]).format(record), record),
        (chance.choice(["{}", "unknown since {}"]).format(written), written),
        (chance.choice(["tel {}", "(020) {}", "+1 202 {}"]).format(phone), phone),
        (chance.choice(["12 {} Road", "{}weg 5", "Flat 2, {} Close", "7 {} lane"]).format(street), street),
    ]


def planted_table(chance):
    """Each column gets every sort of text, some once and the others in the rows of many patients."""
    cells, planted = {}, []
    for header, (_, ordinary) in COLUMNS.items():
        cells[header], free = [ordinary(n) for n in range(ROWS)], chance.sample(range(ROWS), ROWS)
        for text, secret in plants(chance):
            planted.append((header, text, secret))
            for _ in range(chance.choice([1, 8])):
                cells[header][free.pop()] = text
    return as_csv([list(cells), *zip(*cells.values(), strict=True)]), planted


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def found_in(text, planted):
    text = unquote(text).casefold()
    return [(header, cell) for header, cell, secret in planted if secret.casefold() in text]


@pytest.mark.parametrize("seed", range(25))
def test_no_planted_value_is_allowed_even_in_a_column_that_a_person_opened(seed, tmp_path):
    text, planted = planted_table(random.Random(seed))
    (tmp_path / "planted.csv").write_text(text)
    table = read_table(tmp_path / "planted.csv")
    discretion = Discretion({"planted": Source(lambda: table, said={header: {None: True} for header in COLUMNS})})
    assert [
        cell for header, cell, _ in planted if not discretion.column("planted", header).objection(cell, chosen=True)
    ] == []
    assert discretion.column("planted", "race").shows("Martian")


@pytest.mark.parametrize("seed", range(2))
def test_nothing_planted_reaches_a_model_a_library_a_report_a_log_or_an_error(seed, curator, monkeypatch, caplog):
    chance = random.Random(seed)
    text, planted = planted_table(chance)
    quote = lambda: f"As for {chance.choice(planted)[1]}, I think"  # noqa: E731
    header = ("kind", "column", "value", "target", "reason")
    answers = [("column", name, "", attribute, quote()) for name, (attribute, _) in COLUMNS.items()]
    answers += [("unit", "height_cm", "", "cm", quote()), ("categorical", "race", "", "yes", "")]
    answers += [("filter", "patient_id", planted[0][1], "drop", quote()), ("filter", "race", planted[5][1], "drop", "")]
    with scripted_model(monkeypatch, reviewer()) as reviewing:
        view = curator.run(text, as_csv([header, *answers]), method="lexical")
    cells = {cell for _, cell, _ in planted}
    asked = [d for d in view.decisions if d.kind == "value" and d.value in cells]
    assert len(asked) > 15
    targets = {"race": "other", "height_cm": "170"}
    answers = [("value", d.column, d.value, targets.get(d.column, ""), quote()) for d in asked[::2]]
    view = curator.answer(view, as_csv([header, *answers, ("value", "race", "Martian", "other", quote())]))
    again = curator.run(text.replace("C3L-", "C3N-"), method="lexical")

    with scripted_model(monkeypatch, "Hm.") as chatting:
        curator.do("chat", message="I wonder about " + " and ".join(cells), run=view.run)
    left = {"prompts": reviewing.sent + chatting.sent, "tools": ""}
    caller = replace(curator.caller, software=Agent("model", "client"))
    uses = [
        ("list_decisions", {"run": run.run, "kind": kind, "limit": 25})
        for run in (view, again)
        for kind in {d.kind for d in run.decisions}
    ]
    uses += [
        (tool, {"run": view.run, "column": column})
        for tool in ("describe_column", "list_decisions", "top_matches", "explain")
        for column in COLUMNS
    ]
    uses += [
        ("propose_function", {"run": view.run, "columns": ["race"], "name": "f", "code": "def f(x):\n    return x"})
    ]
    uses += [("decide", {"decision": d.id, "target": "x", "reason": "x"}) for d in asked[1::6]]
    left["tools"] = "".join(call_tool(curator.door, caller, *use) for use in uses)
    left["library"] = curator.do("publish", library="shared", run=view.run).model_dump_json()
    left["memory"] = curator.do("export_memory").content.decode()
    left["mappings"] = curator.export(view, "sssom").decode()
    left["reports"] = "".join(
        curator.do("report", run=run.run, format="json").content.decode() for run in (view, again)
    )
    with pytest.raises(InputError) as refused:
        curator.answer(view, as_csv([header, ("value", "race", planted[6][1] + "x", "other", "")]))
    logging.getLogger("harmolog.worker").error("job interrupted", exc_info=refused.value)
    left["logs"] = json.dumps([loggable(record) for record in caplog.records])

    assert {name: found for name, sent in left.items() if (found := found_in(sent, planted))} == {}
    assert found_in(str(refused.value), planted)
    assert all("Martian" in left[name] for name in ("prompts", "tools", "library", "memory", "mappings", "reports"))
