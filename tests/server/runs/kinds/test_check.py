import csv
import json

import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.gdc import gdc
from harmolog.server.door.files import File
from tests.server.curator import decision
from tests.shared_data import shared

HEADER = "kind,column,value,target,reason\n"
NODES = "submitter_id,lymph_nodes_tested,lymph_nodes_positive\nAB-101,10,1\nAB-102,{}\nAB-103,8,0\n"
WRONG, RIGHT = NODES.format("4,9"), NODES.format("9,4")
PARTS = "positive nodes are among those tested"


def run(curator, table, answers="", **fields):
    """A column named after an attribute is given it. `answers` replace that, column by column."""
    columns = [name for name in table.splitlines()[0].split(",") if f"column,{name}," not in answers]
    given = "".join(f"column,{name},,{name},\n" for name in columns)
    return curator.run(table, HEADER + given + answers, **fields)


def asked(view):
    return {(d.value if d.kind == "check" else d.kind): d.rows for d in view.decisions if d.status == "open"}


def rule(curator, view, target, reason="", name=PARTS):
    return curator.answer(view, f"{HEADER}check,lymph_nodes_positive,{name},{target},{reason}\n")


def status(curator, view, name=PARTS):
    found = curator.do("check", run=view.run)
    return next((found.ok, check.status, check.rows) for check in found.checks if check.name == name)


SURVIVAL = "vital_status,days_to_death,days_to_last_follow_up\nDead,300,300\nAlive,{},700\nAlive,,{}\n"
AGES = "age_at_diagnosis,height\n20100,168\n23000,{}\n{},180\n25900,175\n18800,159\n"
DAYS = "unit,age_at_diagnosis,,days,\n"
BIRTH = "age_at_diagnosis,days_to_birth\n20100,-20100\n{},-25000\n"
TWICE = "submitter_id,gender,sex\nAB-1,male,{}\nAB-2,female,\nAB-2,{},\n"
FIRST = "column,sex,,gender,\ncoalesce,gender,,gender | sex,\nidentifier,submitter_id,,first,\n"
CONSENT = "submitter_id,gender,consent\nAB-1,male,given\nAB-2,female,{}\nAB-3,male,revoked\n"
FILTER = "column,consent,,,\nfilter,consent,{},{},\n"
CASES = {
    "o1": (
        SURVIVAL,
        "",
        ("150", "-12"),
        ("", "12"),
        [
            "no days_to_death if alive",
            "days_to_last_follow_up is not negative",
            "days_to_last_follow_up is not after death",
        ],
    ),
    "o2": (NODES, "", ["4,9"], ["9,4"], [PARTS]),
    "o3": (
        AGES,
        DAYS + "unit,height,,cm,\n",
        ("71", "58"),
        ("171", "21200"),
        ["age_at_diagnosis is in days", "height is plausible"],
    ),
    "o4": (BIRTH, DAYS, ["17000"], ["24837"], ["age agrees with birth"]),
    "o7": (
        TWICE,
        FIRST,
        ("female", "male"),
        ("unknown", "female"),
        ["columns agree on gender", "rows agree on gender"],
    ),
    "o8": (CONSENT, FILTER.format("revoked", "drop"), ["Revoked "], ["revoked"], ["filter on consent is exact"]),
    "o8 keep": (CONSENT, FILTER.format("given", "keep"), ["GIVEN"], ["given"], ["filter on consent is exact"]),
    "o8 slip": (
        CONSENT,
        FILTER.format("revoked", "drop"),
        ["revokde"],
        ["not revoked"],
        ["filter on consent is exact"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_fault_is_one_question_and_its_twin_none(curator, case):
    table, answers, wrong, right, checks = CASES[case]
    assert asked(run(curator, table.format(*wrong), answers)) == dict.fromkeys(checks, 1)
    assert run(curator, table.format(*right), answers, project="twin").status == "done"


def test_o6_identifiers_that_are_empty_or_nearly_equal(curator):
    view = run(curator, "submitter_id,gender\nAB-7,male\nab 7,male\n ,female\nAB-8,male\n")
    assert asked(view) == {"submitter_id is spelled one way": 2, "submitter_id is filled": 1}
    assert curator.output(view)["submitter_id"] == ["", "", "", "AB-8"]
    twin = "submitter_id,gender\n0012,male\n12,male\n1-11,female\n11-1,male\n"
    assert run(curator, twin, project="twin").status == "done"


@pytest.mark.parametrize(("listed", "action"), [("revoked", "drop"), ("given", "keep")])
def test_o8_a_row_that_a_filter_nearly_matches_is_empty_until_answered(curator, listed, action):
    view = run(curator, CONSENT.format(listed.upper()), FILTER.format(listed, action))
    assert curator.output(view) == {"submitter_id": ["AB-1", ""], "gender": ["male", ""]}
    question = decision(view, "check", "submitter_id")
    assert listed in question.reason
    for target, ids in (("drop", ["AB-1"]), ("keep", ["AB-1", "AB-2"])):
        answered = curator.answer(view, f"{HEADER}check,submitter_id,{question.value},{target},Asked the site\n")
        assert (answered.status, curator.output(answered)["submitter_id"]) == ("done", ids)


def test_o8_a_filter_that_matches_nothing_can_only_be_waived_or_mended(curator):
    view = run(curator, CONSENT.format("given"), FILTER.format("left the study", "drop"))
    assert asked(view) == {"filter on consent matches": 0}
    with pytest.raises(InputError, match="It takes `keep`"):
        rule(curator, view, "drop", name="filter on consent matches")
    assert rule(curator, view, "keep", "Nobody has left", name="filter on consent matches").status == "done"
    assert status(curator, view, "filter on consent matches") == (True, "waived", 0)


def test_a_patients_rows_are_compared_where_two_columns_give_the_identifier(curator):
    answers = (
        "column,old_id,,submitter_id,\ncoalesce,submitter_id,,submitter_id | old_id,\nidentifier,submitter_id,,keep,\n"
    )
    table = "submitter_id,old_id,gender\nAB-1,,male\nAB-1,,{}\n,AB-2,male\n"
    assert asked(run(curator, table.format("female"), answers)) == {"one gender for a patient": 2}
    assert run(curator, table.format("unknown"), answers, project="twin").status == "done"


def test_the_cells_in_doubt_are_empty_and_explained_by_the_check(curator):
    view = run(curator, WRONG)
    assert curator.output(view)["lymph_nodes_positive"] == ["1", "", "0"]
    assert "row 2" in decision(view, "check", "lymph_nodes_positive").reason
    why = curator.explain(view, "lymph_nodes_tested", row=2)
    assert (why.status, [q.value for q in why.questions], why.sources[0].value) == ("open", [PARTS], "4")
    assert curator.explain(view, "lymph_nodes_tested", row=1).questions == []
    assert status(curator, view) == (False, "open", 1)
    columns = curator.do("check", run=view.run).columns
    assert [(c.filled, c.distinct) for c in columns] == [(3, 3), (2, 2), (2, 2)]


def test_each_answer_has_its_effect_and_verifies(curator):
    view = run(curator, WRONG)
    with pytest.raises(InputError, match="takes a reason"):
        rule(curator, view, "keep")
    assert curator.output(rule(curator, view, "keep", "Two surgeries"))["lymph_nodes_positive"] == ["1", "9", "0"]
    assert status(curator, view) == (True, "waived", 1)
    assert curator.output(rule(curator, view, "empty"))["lymph_nodes_positive"] == ["1", "", "0"]
    why = curator.explain(view, "lymph_nodes_positive", row=2)
    assert (why.status, PARTS in " ".join(step.summary for step in why.steps)) == ("left-out", True)
    dropped = rule(curator, view, "drop")
    assert (dropped.status, curator.output(dropped)["submitter_id"]) == ("done", ["AB-101", "AB-103"])
    assert curator.explain(view, "lymph_nodes_positive", row=2).sources[0].row == 3
    assert [
        step["dropped"] for step in json.loads(curator.do("report", run=view.run, format="json").content)["shaping"]
    ] == [1]
    assert curator.do("verify").ok


def test_an_answer_to_a_check_that_the_run_lacks_is_refused(curator):
    with pytest.raises(InputError, match=PARTS):
        rule(curator, run(curator, WRONG), "drop", name="positive nodes are among those tasted")


def test_the_question_goes_away_when_the_check_passes(curator):
    mended = curator.answer(run(curator, WRONG), "value,lymph_nodes_tested,4,14\n")
    assert (mended.status, status(curator, mended)) == ("done", (True, "passed", 0))


def test_a_row_that_one_answer_settles_is_not_asked_about_by_another_check(curator):
    view = run(curator, SURVIVAL.format("150", "12"))
    assert len(asked(view)) == 2
    assert curator.answer(view, "check,vital_status,no days_to_death if alive,empty\n").status == "done"


def test_a_waiver_covers_the_rows_that_were_seen_until_it_is_retracted(curator):
    first = run(curator, WRONG, f"check,lymph_nodes_positive,{PARTS},keep,Two surgeries\n")
    same = run(curator, WRONG.replace("AB-101,10,1\n", "") + "AB-104,5,5\n")
    assert (first.status, same.status, decision(same, "check", "lymph_nodes_positive").by) == (
        "done",
        "done",
        "precedent",
    )
    more = run(curator, WRONG + "AB-105,4,9\n")
    assert (asked(more), curator.output(more)["lymph_nodes_positive"]) == ({PARTS: 1}, ["1", "9", "0", ""])
    assert curator.output(rule(curator, more, "drop"))["lymph_nodes_positive"] == ["1", "9", "0"]
    assert asked(run(curator, WRONG, project="other")) == {PARTS: 1}
    again = run(curator, WRONG)
    curator.do("retract", decision=decision(again, "check", "lymph_nodes_positive").id, why="Not this time.")
    assert asked(curator.do("resume", run=again.run)) == {PARTS: 1}
    curator.do("retract", decision=decision(first, "check", "lymph_nodes_positive").id, why="It was a slip.")
    assert asked(curator.do("resume", run=same.run)) == {PARTS: 1}


def test_a_waiver_that_met_no_row_covers_none_that_fails_later(curator):
    view = run(curator, RIGHT, f"check,lymph_nodes_positive,{PARTS},keep,Two surgeries\n")
    assert (view.status, asked(curator.answer(view, "value,lymph_nodes_tested,9,2\n"))) == ("done", {PARTS: 1})


def test_suggestions_never_answer_a_check(curator):
    assert asked(run(curator, WRONG, accept_suggestions=True)) == {PARTS: 1}


def test_a_standard_asks_for_what_it_requires_and_wants_unique(curator):
    fields = [{"name": "tube", "type": "string"}, {"name": "rack", "type": "string", "constraints": {"required": True}}]
    target = File(name="schema.json", text=json.dumps({"fields": fields, "primaryKey": ["tube"]}))
    view = run(curator, "tube,rack\nt1,a\nt2,\nt3,b\nt3,c\n", target_file=target)
    assert asked(view).items() >= {"rack is filled": 1, "tube is unique": 2}.items()
    assert [c.target for c in decision(view, "check", "rack").candidates] == ["drop"]
    with pytest.raises(InputError, match="`keep` would not make the output pass"):
        curator.answer(view, "kind,column,value,target,reason\ncheck,tube,tube is unique,keep,Split tubes\n")
    lacking = run(curator, "tube\nt1\n", target_file=target, fresh=True)
    assert asked(lacking) == {"default": 1}
    assert curator.output(curator.answer(lacking, "default,rack,,R1\n")) == {"tube": ["t1"], "rack": ["R1"]}
    assert run(curator, "tube,rack\nt1,a\nt2,a\n", target_file=target, project="third").status == "done"


def test_a_project_adds_a_check_that_holds_until_it_is_removed(curator):
    first = run(curator, RIGHT, "require,,lymph_nodes_tested >= 9,enough nodes,\n")
    assert (asked(first), curator.output(first)["lymph_nodes_tested"]) == ({"enough nodes": 1}, ["10", "9", ""])
    later = run(curator, RIGHT + "AB-104,2,0\n")
    assert (asked(later), decision(later, "require", "lymph_nodes_tested").by) == ({"enough nodes": 2}, "precedent")
    assert run(curator, RIGHT, project="other").status == "done"
    assert curator.answer(later, "require,,enough nodes,remove\n").status == "done"
    assert run(curator, RIGHT).status == "done"


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("require,,lymph_nodes_testd > 1,enough", "lymph_nodes_tested"),
        ("require,weight,height > 1,tall", "must read weight"),
        ("require,,1 < 2,sums", "must read an attribute"),
        ('require,,"round(percentile(height, 50)) > 1",tall', "percentile cannot stand there"),
        ("require,,height > 1,", "needs a name"),
        ('transform,odd,"unique(submitter_id)",', "function 'unique'"),
    ],
)
def test_a_condition_that_cannot_work_is_refused(curator, row, why):
    with pytest.raises(InputError, match=why):
        run(curator, RIGHT, f"{row},\n")


def test_no_patient_is_named_to_a_report_a_model_or_in_a_records_attributes(curator, engine):
    answers = 'filter,submitter_id,ab-103,drop,\nrequire,,"submitter_id != ""AB-101""",no pilot,\n'
    view = run(curator, WRONG, answers)
    assert len(asked(view)) == 3
    rule(curator, view, "keep", "AB-102 had two surgeries")
    page = curator.do("report", run=view.run).content.decode()
    assert all(words in page for words in (PARTS, "waived", "How complete each attribute is", "had two surgeries"))
    with engine.connect() as connection:
        attributes = connection.exec_driver_sql("SELECT string_agg(attributes::text, '') FROM node").scalar()
    texts = [page, curator.do("report", run=view.run, format="json").content.decode(), attributes]
    texts += [curator.do("outline_decisions", run=view.run).model_dump_json()]
    assert [text for text in texts if "ab-10" in text.lower()] == []


def test_apply_runs_the_checks_and_exits_with_3_for_any_draft(curator, harmolog):
    def applied(view, table, status):
        (harmolog.folder / "spec.json").write_bytes(curator.export(view, "spec"))
        (harmolog.folder / "cohort.csv").write_text(table)
        said = harmolog("apply", "spec.json", "cohort.csv", "-o", "out.csv", status=status).stdout
        return " ".join(said.split()), (harmolog.folder / "out.csv").read_text()

    view = run(curator, WRONG)
    assert harmolog.json("check", view.run, status=3)["ok"] is False
    waived = rule(curator, view, "keep", "Two surgeries")
    assert "waived" in harmolog("check", view.run).stdout
    assert applied(waived, WRONG, 0)[1] == WRONG
    said, written = applied(waived, WRONG + "AB-105,1,2\n", 3)
    assert (PARTS in said, "row 4" in said, written) == (True, True, WRONG + "AB-105,,\n")
    # N10
    repeats = RIGHT + "AB-103,8,0\n"
    view = run(curator, repeats)
    assert "repeated identifiers" in applied(view, repeats, 3)[0]
    assert applied(curator.answer(view, "identifier,submitter_id,,keep\n"), repeats, 0)[1] == repeats


def test_the_terminal_asks_what_the_last_answer_brought_up_and_for_the_reason(curator, harmolog):
    view = run(curator, NODES.format("4,nine"))
    process, _ = harmolog.typing(b"=9\nkeep\n\nkeep\nTwo surgeries\n", "answer", view.run)
    waiver = decision(curator.show(view), "check", "lymph_nodes_positive")
    assert (process.returncode, waiver.target, waiver.reason) == (0, "keep", "Two surgeries")


@pytest.mark.parametrize("cohort", ["cao", "clark", "dou", "huang", "krug", "vasaikar"])
def test_real_cohorts_raise_no_false_alarm(curator, cohort):
    with shared("cptac/column-labels.csv").open() as file:
        labels = {r["attribute"]: r["column"] for r in csv.DictReader(file) if r["cohort"] == cohort}
    mapped = {column: attribute for attribute, column in labels.items() if attribute in gdc().by_name}
    answers = [{"kind": "column", "column": column, "target": attribute} for column, attribute in mapped.items()]
    files = [File.at(shared(f"cptac/{cohort}.csv"))]
    view = curator.do("run", files=files, answers=answers, columns=list(mapped), accept_suggestions=True)
    checked = curator.do("check", run=view.run)
    assert (checked.ok, any(column.filled for column in checked.columns)) == (True, True)


@pytest.mark.parametrize(("cell", "doubted"), [("Excluded, see log", 1), ("exclude", 1), ("not excluded", 0)])
def test_a_row_that_a_filter_keeps_is_in_doubt_if_its_cell_begins_like_one_that_is_dropped(curator, cell, doubted):
    table = f'id,review\nAB-101,eligible\nAB-102,excluded\nAB-103,"{cell}"\n'
    view = curator.run(table, "column,id,,submitter_id\ncolumn,review,,\nfilter,review,excluded,drop\n")
    assert asked(view) == ({"filter on review is exact": 1} if doubted else {})


@pytest.mark.parametrize(("last", "rows"), [("7001.0", 2), ("7001.1", 0)])
def test_an_identifier_that_became_a_decimal_is_the_same_one(curator, last, rows):
    view = curator.run(f"id\n7001\n7002\n{last}\n", "column,id,,submitter_id\n")
    assert asked(view).get("submitter_id is spelled one way", 0) == rows


def test_very_many_failing_rows_are_one_small_question_whose_answer_holds_for_just_those(curator, monkeypatch):
    monkeypatch.setattr("harmolog.primitives.engine.steps.check.MOST_LISTED", 2)
    wrong = WRONG + "AB-104,1,2\nAB-105,1,3\n"
    view = run(curator, wrong)
    assert asked(view) == {PARTS: 3}
    assert [len(d.step["rows"]) for d in view.decisions if d.kind == "check"] == [1]
    assert status(curator, rule(curator, view, "keep", "Counted twice.")) == (True, "waived", 3)
    assert status(curator, run(curator, wrong + "AB-106,5,1\n")) == (True, "waived", 3)
    assert asked(run(curator, wrong + "AB-106,1,5\n")) == {PARTS: 4}
