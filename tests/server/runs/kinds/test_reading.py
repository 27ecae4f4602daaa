import json

import pytest

from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.read import read_table
from harmolog.server.door.files import File
from tests.server.curator import decision

FIELDS = {"id": "string", "town": "string", "platelets": "number", "mass": "number"}
TARGET = File(name="target.json", text=json.dumps({"fields": [{"name": n, "type": t} for n, t in FIELDS.items()]}))
COUNTS = "id;platelets;mass\na1;150.000;61,5\na2;98.500;77,25\na3;720;80,0\n"
TOWNS = "id,town\na1,Besançon\na2,Lyon\na3,Nîmes\n"
MAPPED = "column,id,,id\ncolumn,platelets,,platelets\ncolumn,mass,,mass\n"


def saved(tmp_path, text, encoding):
    path = tmp_path / "cohort.csv"
    path.write_bytes(text.encode(encoding))
    return path


def test_points_in_a_file_of_decimal_commas_are_asked_about_and_left_empty_meanwhile(curator):
    view = curator.run(COUNTS, MAPPED, target_file=TARGET)
    assert (view.status, decision(view, "reading", "platelets").rows) == ("draft", 2)
    assert curator.output(view)["platelets"] == ["", "", "720"]
    assert curator.explain(view, "platelets", row=1).status == "open"
    view = curator.answer(view, "reading,platelets,decimal,thousands\n")
    assert (view.status, curator.output(view)["platelets"]) == ("done", ["150000", "98500", "720"])
    why = curator.explain(view, "platelets", row=2)
    assert [source.value for source in why.sources] == ["98.500"]
    assert decision(view, "reading", "platelets").id in [step.id for step in why.steps]
    assert curator.do("verify").ok
    view = curator.answer(view, "reading,platelets,,decimals\n")
    assert curator.output(view)["platelets"] == ["150.000", "98.500", "720"]


def test_points_between_thousands_are_read_so_in_the_next_deliveries_too(curator):
    curator.answer(curator.run(COUNTS, MAPPED, target_file=TARGET), "reading,platelets,,thousands\n")
    for more in ("a4;210.500;66,5\n", "a4;211.500;66,5\n"):
        view = curator.run(COUNTS + more, target_file=TARGET)
        assert (view.status, curator.output(view)["platelets"][:2]) == ("done", ["150000", "98500"])
    assert curator.do("verify").ok


def test_a_file_of_one_convention_raises_no_question(curator):
    assert curator.run(COUNTS.replace(",", "."), MAPPED, target_file=TARGET).status == "done"


def test_a_doubt_is_asked_only_once_something_reads_its_column(curator):
    view = curator.run(COUNTS, "column,id,,id\ncolumn,platelets,,\ncolumn,mass,,mass\n", target_file=TARGET)
    assert view.status == "done"
    view = curator.answer(view, "transform,doubled,platelets * 2,platelets\n")
    assert decision(view, "reading", "platelets").status == "open"
    assert curator.output(curator.answer(view, "reading,platelets,,thousands\n"))["platelets"][1] == "197000"


def test_guessed_accents_are_asked_about_once_for_a_dataset(curator, tmp_path):
    view = curator.run(saved(tmp_path, TOWNS, "cp1252"), "column,id,,id\ncolumn,town,,town\n", target_file=TARGET)
    assert "'Besançon'" in decision(view, "reading", "town").candidates[0].reason
    assert curator.output(curator.answer(view, "reading,town,,cp1252\n"))["town"] == ["Besançon", "Lyon", "Nîmes"]
    assert curator.run(saved(tmp_path, TOWNS + "a4,Orléans\n", "cp1252"), target_file=TARGET).status == "done"


def test_accents_in_utf8_raise_no_question(curator):
    assert curator.run(TOWNS, "column,id,,id\ncolumn,town,,town\n", target_file=TARGET).status == "done"


def test_another_code_page_mends_the_text_and_its_spec_refuses_text_that_nobody_saw(curator, tmp_path):
    answers = "column,id,,id\ncolumn,town,,town\nreading,town,,mac-roman\n"
    view = curator.run(saved(tmp_path, TOWNS.replace("Besançon", "Béziers"), "mac-roman"), answers, target_file=TARGET)
    assert curator.output(view)["town"] == ["Béziers", "Lyon", "Nîmes"]
    later = read_table(saved(tmp_path, "id,town\na4,Orléans\n", "utf-8")).cells
    with pytest.raises(InputError, match="another file's cells"):
        materialize(parse_spec(curator.export(view, "spec")), {"cohort": later})
