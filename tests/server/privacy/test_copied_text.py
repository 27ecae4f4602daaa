"""Free text and formulas are never copied to an output unasked."""

import json

import pyarrow as pa
import pytest

from harmolog.primitives.applying import apply_spec
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.tables.formulas import formulas_among, is_formula
from harmolog.server.door.files import File
from tests.scripted_model import scripted_model
from tests.scripted_reviewer import reviewer
from tests.server.curator import decision

TARGET = File(
    name="registry.json", text=json.dumps({"fields": [{"name": n, "type": "string"} for n in ("code", "remarks")]})
)
SENTENCES = ["Her son drives her to the clinic", "Works nights at the bakery in town", "ok"]


def table(codes, remarks=("", "", "")):
    return "code,remarks\n" + "".join(f"{code},{remark}\n" for code, remark in zip(codes, remarks, strict=True))


def run(curator, text, answers="", **fields):
    return curator.run(text, answers, target_file=TARGET, method="lexical", **fields)


def test_formulas_are_told_from_signed_numbers_and_bare_signs():
    formulas = ["=2*3", "@SUM(A1)", "+cmd", "-2+3", " \t=A1", "\xa0=A1"]
    texts = [*formulas, "-", "--", "+/-", "-4", "+4.5", "-1,5", "-7%", "-1e-3", "a=b", ""]
    assert list(map(is_formula, texts)) == formulas_among(pa.array(texts)).to_pylist() == [t in formulas for t in texts]


def test_free_text_is_a_question_that_only_a_person_settles_and_leaving_it_out_comes_first(curator, monkeypatch):
    with scripted_model(monkeypatch, reviewer()):
        view = run(curator, table(["A-01", "A-02", "A-03"], SENTENCES), accept_suggestions=True)
    question = decision(view, "column", "remarks")
    assert (question.status, "free text" in question.reason) == ("open", True)
    assert b"bakery" not in curator.export(view)
    assert curator.output(curator.answer(view, "column,remarks,,remarks\n"))["remarks"] == SENTENCES
    assert not run(curator, table(["A-01", "A-02", "A-03"], SENTENCES)).questions

    view = run(curator, table(["A-01", "A-02", "A-03"], SENTENCES), project="other")
    first = decision(view, "column", "remarks").candidates[0].target
    view = curator.answer(view, f"column,remarks,,{first}\n")
    assert (view.status, b"bakery" in curator.export(view)) == ("done", False)
    assert not run(curator, table(["A-01", "A-02", "A-03"], SENTENCES), project="other").questions


def test_plain_words_and_signed_numbers_are_copied_with_no_question(curator):
    view = run(curator, table(["-12", "-", "A-03"], ["yes", "no", "yes"]), "column,code,,code\n")
    assert view.status == "done"
    assert curator.output(view) == {"code": ["-12", "-", "A-03"], "remarks": ["yes", "no", "yes"]}


def test_a_formula_is_a_question_even_in_a_column_that_a_person_mapped(curator):
    view = run(curator, table(["=2*3", "A-02", "@SUM(A1)"]), "column,code,,code\n")
    assert [c.target for c in decision(view, "value", "code", "=2*3", status="open").candidates] == ["'=2*3", "=2*3"]
    assert curator.output(view)["code"] == ["", "A-02", ""]
    assert b",=2*3" not in curator.export(view, "questions")
    view = curator.answer(view, "value,code,=2*3,'=2*3\nvalue,code,@SUM(A1),@SUM(A1)\n")
    assert (view.status, curator.output(view)["code"]) == ("done", ["'=2*3", "A-02", "@SUM(A1)"])


@pytest.mark.parametrize("rows", [1, 500])
def test_apply_writes_a_formula_only_where_a_spec_without_the_guard_meets_its_own_file(curator, tmp_path, rows):
    own = "code\n" + "".join(f"A-{n:03}\n" for n in range(rows)) + "=2*3\n"
    written = json.loads(curator.export(run(curator, own, "column,code,,code\n"), "spec"))

    def applied(text):
        (path := tmp_path / "cohort.csv").write_text(text)
        spec, out = parse_spec(json.dumps(written)), tmp_path / "out.csv"
        done = apply_spec(spec, [path], [path.name], out, partial=False, for_spreadsheet=False)
        return (
            done.open_cells,
            any("spreadsheet would run" in note for note in done.notes),
            out.read_text().split()[-1].split(",")[0],
        )

    assert applied(own.replace("=2*3", "+cmd")) == (1, True, '""')
    assert applied(own.replace("=2*3", "-5")) == (0, False, "-5")
    (step,) = [step for step in written["steps"] if step["step"] == "map"]
    del step["guarded"], step["open"]
    assert applied(own) == (0, False, "=2*3")
    assert applied(own + "+cmd\n") == (2, True, '""')
