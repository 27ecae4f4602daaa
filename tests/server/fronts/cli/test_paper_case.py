import csv
import json

from tests.paper_case import ANSWERS, COLUMN_OPTIONS, COLUMNS
from tests.shared_data import shared


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_papers_case_from_run_to_replay(harmolog, tmp_path):
    source = shared("cptac/dou-paper.csv")
    (tmp_path / "answers.csv").write_text(ANSWERS)
    run = harmolog.json(
        "run", source, "--target", "gdc", *COLUMN_OPTIONS, "--answers", "answers.csv", "-o", "out.csv", status=3
    )

    before, after = rows_of(source), rows_of(tmp_path / "out.csv")
    assert set(after[0]) == set(COLUMNS.values())
    pairs = {c: {(old[c], new[a]) for old, new in zip(before, after, strict=True)} for c, a in COLUMNS.items()}
    assert ("FIGO grade 1", "G1") in pairs["Histologic_Grade_FIGO"]
    assert ("II", "Stage II") in pairs["FIGO_stage"]
    assert all(new == (str(int(float(old) * 365.25)) if old else "") for old, new in pairs["Age"])
    assert all(old == new for old, new in pairs["BMI"])
    assert not any("adenoma" in new for _, new in pairs["Histologic_type"])
    other = next(d for d in run["decisions"] if d["value"] == "Other_specify")
    assert (other["status"], other["target"], other["by"]) == ("open", None, None)

    why = harmolog.json("explain", run["run"], "--column", "tumor_grade", "--row", 1)
    source_cell = {"dataset": "dou-paper", "row": 1, "column": "Histologic_Grade_FIGO", "value": "FIGO grade 1"}
    assert (why["result"], [{name: s[name] for name in source_cell} for s in why["sources"]]) == ("G1", [source_cell])
    assert {"dataset", "call", "decision", "output"} <= {step["type"] for step in why["steps"]}
    assert any(s["type"] == "decision" and s["agent"] == "ada" and s["time"] for s in why["steps"])

    harmolog("export", run["run"], "--format", "spec", "-o", "spec.json")
    assert json.loads((tmp_path / "spec.json").read_text())["version"] == 1
    nowhere = harmolog.with_settings(HARMOLOG_DATABASE_URL=f"postgresql:///none?host={tmp_path}")
    nowhere("apply", "spec.json", source, "-o", "again.csv", status=3)
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "out.csv").read_bytes()


def test_with_no_answers_it_asks_what_it_is_unsure_of(curator):
    view = curator.run(shared("cptac/dou-paper.csv"))
    columns = {d.column: d for d in view.decisions if d.kind == "column"}
    assert len(columns) == 17
    assert (columns["Race"].target, columns["Race"].by) == ("race", "rule")
    assert columns["Country"].status == "open"
    assert "country_of_birth" in [candidate.target for candidate in columns["Country"].candidates]
