import random

import pytest

from tests.server.curator import decision
from tests.server.memory.cases import retract
from tests.server.runs.deliveries import (
    ANSWERS,
    changed,
    deliver,
    in_pounds,
    patients,
    questions,
    renamed,
    reply,
    swapped,
    without,
)

FIRST, NEXT = patients(), patients() + patients(4, first=24)
WITHDRAWN = "K-0003"


@pytest.fixture
def first(curator):
    view = deliver(curator, FIRST, ANSWERS)
    assert view.status == "done"
    return view


def filled(curator, view):
    return {name for name, cells in curator.output(view).items() if any(cells)}


def test_n1_every_step_is_carried_over_and_the_summary_says_what_changed(curator):
    answers = ANSWERS + 'transform,index,"round(mass / 3, 1)",bmi\n'
    first = deliver(curator, FIRST, answers)
    rows = [row | {"ward": "east"} for row in NEXT[1:]]
    rows[0]["mass"], rows[-2]["item4"] = "54", "G2"
    view = deliver(curator, rows)
    output, (update,) = curator.output(view), view.updates
    assert (view.status, WITHDRAWN in output["submitter_id"], output["bmi"][0]) == ("done", False, "18.0")
    assert (update.rows_added, update.rows_gone, update.rows_altered) == (4, 1, 1)
    assert (update.columns_new, update.new_values, len(update.steps)) == (["ward"], {"item4": ["G2"]}, 2)
    third = deliver(curator, rows)
    assert decision(third, "filter", "status").reused == decision(first, "filter", "status").id
    assert curator.do("verify").faults == []


def test_joins_unpivots_and_the_order_of_columns_are_carried_over(curator):
    def tables(count):
        people = "".join(f"K-{n:04},{'female' * (n % 2)},{'male' * (1 - n % 2)}\n" for n in range(count))
        visits = "".join(f"K-{n:04},{60 + n},{61 + n}\n" for n in range(count))
        return {"people": f"case_id,sex,gender\n{people}", "visits": f"pid,kg_1,kg_2\n{visits}"}

    answers = """kind,column,value,target,dataset
join,case_id,visits: pid,one-to-one,people
unpivot,kg_*,visit | kg,,visits
column,case_id,,submitter_id,
column,pid,,,
column,visit,,,
column,kg,,weight,
unit,kg,,kg,
column,sex,,gender,
column,gender,,gender,
identifier,case_id,,keep,
coalesce,gender,,gender | sex,
"""
    expected = curator.output(curator.run(tables(8), answers, project="other"))
    curator.run(tables(6), answers)
    view = curator.run(tables(8))
    assert (questions(view), curator.output(view)) == ([], expected)
    alone = curator.run({"people": tables(8)["people"]})
    assert filled(curator, alone) == set()
    assert reply(curator, alone, decision(alone, "join", "case_id"), "remove").status == "done"


def test_fresh_carries_nothing_over_and_precedents_still_answer(curator, first):
    view = deliver(curator, NEXT, fresh=True)
    assert (view.updates, decision(view, "value", "sx", "1").by) == ([], "precedent")
    assert WITHDRAWN in curator.output(view)["submitter_id"]
    assert decision(deliver(curator, patients(prefix="Z"), fresh=True), "value", "sx", "1").status == "open"


def test_a_retraction_reaches_a_carried_step_and_its_rows_stay_back(curator, first):
    view = deliver(curator, NEXT)
    assert view.run in retract(curator, decision(first, "filter", "status")).stale_runs
    later = deliver(curator, NEXT)
    assert ([d.kind for d in questions(later)], filled(curator, later)) == (["filter"], set())


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (renamed(NEXT, "status", "consent status"), "'status' is gone"),
        (changed(NEXT[:2], "status", lambda _: "revoked") + NEXT[2:], "'revoked'"),
        (changed(NEXT, "status", lambda _: ""), "now is empty"),
    ],
)
def test_a_filter_that_no_longer_fits_is_a_question_and_no_patient_is_written(curator, first, rows, said):
    view = deliver(curator, rows, accept_suggestions=True)
    (asked,) = [d for d in questions(view) if d.kind == "filter"]
    assert (said in asked.reason, filled(curator, view)) == (True, set())
    assert "submitter_id" in filled(curator, reply(curator, view, asked, "drop"))


def test_a_transform_is_offered_on_the_renamed_column_and_the_step_that_reads_it_waits(curator):
    deliver(curator, FIRST, ANSWERS + 'transform,index,"round(mass / 3, 1)",bmi\nfilter,index,< 30,keep\n')
    view = deliver(curator, renamed(NEXT, "mass", "mass2"))
    for kind in ("transform", "filter", "lost"):
        (asked,) = [d for d in questions(view) if d.kind == kind]
        view = reply(curator, view, asked, asked.candidates[0].target)
    assert (view.status, max(map(float, curator.output(view)["bmi"])) < 30) == ("done", True)


def test_n2_an_attribute_that_would_vanish_is_a_question_that_offers_the_new_column(curator, first):
    view = deliver(curator, renamed(NEXT, "sx", "v9"), accept_suggestions=True)
    asked = decision(view, "lost", "sx")
    assert (asked.status, asked.attribute, view.updates[0].renamed) == ("open", "gender", {"sx": "v9"})
    view = reply(curator, view, asked, "v9")
    assert (view.status, curator.output(view)["gender"][:2]) == ("done", ["female", "male"])
    assert deliver(curator, renamed(NEXT, "sx", "v9")).status == "done"


def test_a_lost_column_can_be_given_up_and_a_header_in_other_case_is_not_lost(curator, first):
    assert deliver(curator, renamed(renamed(NEXT, "sx", "SX"), "status", "Status")).status == "done"
    view = deliver(curator, without(NEXT, "item4"))
    assert reply(curator, view, decision(view, "lost", "item4"), "drop").status == "done"
    assert deliver(curator, without(NEXT, "item4")).status == "done"


def test_n3_a_file_that_only_shares_a_name_is_asked_about_and_all_else_waits(curator, first):
    view = deliver(curator, in_pounds(patients(prefix="Z")), accept_suggestions=True)
    assert (decision(view, "value", "sx", "1").status, filled(curator, view)) == ("open", set())
    view = reply(curator, view, decision(view, "dataset", ""), "new")
    assert {"gender", "weight"}.isdisjoint(filled(curator, view))
    assert ("filter" in [d.kind for d in view.decisions], view.updates) == (False, [])
    curator.answer(view, "value,sx,1,male\nvalue,sx,2,female\nunit,mass,,lb\n")
    for prefix, weigh, sex in (("K", list, "female"), ("Z", in_pounds, "male")):
        again = deliver(curator, weigh(patients(26, prefix=prefix)))
        assert (questions(again), curator.output(again)["gender"][0]) == ([], sex)


def test_new_patients_alone_get_everything_once_the_dataset_is_the_same(curator, first):
    view = deliver(curator, patients(first=100))
    view = reply(curator, view, decision(view, "dataset", ""), "same")
    assert (view.status, view.output.rows, curator.output(view)["gender"][0]) == ("done", 21, "female")


def test_a_change_is_asked_until_it_is_answered_or_mended_whatever_old_answers_come_with_it(curator, first):
    for answers in ("", ANSWERS):
        view = deliver(curator, in_pounds(NEXT), answers)
        assert [d.kind for d in questions(view)] == ["unit"]
    assert deliver(curator, NEXT).status == "done"
    assert deliver(curator, in_pounds(NEXT), "unit,mass,,lb").status == "done"
    assert decision(deliver(curator, in_pounds(NEXT)), "unit", "mass").target == "pounds"


def test_an_answer_to_swapped_words_holds_for_its_own_dataset_only(curator, first):
    view = deliver(curator, swapped(NEXT, "item4", "mild", "severe"))
    assert curator.answer(view, "value,item4,mild,G3\nvalue,item4,severe,G1\n").status == "done"
    elsewhere = curator.run({"other": "item4\nmild\nmild\n"})
    assert decision(elsewhere, "value", "item4").target == "G1"


def test_a_number_that_a_person_corrected_unasked_stays_corrected(curator):
    deliver(curator, FIRST, ANSWERS + f"value,mass,{FIRST[0]['mass']},50\n")
    assert curator.output(deliver(curator, NEXT))["weight"][0] == "50"


def test_steps_that_were_erased_are_not_dropped_in_silence(curator, first):
    curator.do("erase", dataset="clinic", confirm="clinic", why="Consent was withdrawn.")
    view = deliver(curator, NEXT)
    assert (decision(view, "dataset", "").status, filled(curator, view)) == ("open", set())
    assert curator.answer(view, "dataset,,,new\n" + ANSWERS).status == "done"


def test_a_delivery_that_lost_many_rows_is_asked_about_once(curator, first):
    assert deliver(curator, FIRST[:22]).status == "done"
    view = deliver(curator, FIRST[:9])
    [question] = questions(view)
    assert "had 22 rows, and this one has 9" in question.reason
    waiver = {"question": question.id, "target": "keep", "reason": "One ward left the study."}
    assert curator.do("answer", run=view.run, answers=[waiver]).status == "done"
    assert deliver(curator, FIRST[:10]).status == "done"
    assert curator.do("verify").ok


def test_a_patient_who_was_dead_and_is_now_alive_is_asked_about(curator):
    def delivered(dead, answers=""):
        rows = [{"case_id": f"K-{n:03}", "vital_status": str(int(n in dead))} for n in range(12)]
        return [question.reason for question in questions(deliver(curator, rows, answers))]

    codes = "column,vital_status,,vital_status\nvalue,vital_status,0,Alive\nvalue,vital_status,1,Dead\n"
    assert delivered({1, 2, 3}, codes) == delivered({1, 2, 3, 4}) == []
    assert "had '1' in 'vital_status', 1 now have '0'" in delivered({1, 2, 3})[0]


FAULTS = {
    "a unit swapped": (in_pounds, "weight"),
    "codes swapped": (lambda rows: swapped(rows, "sx", "1", "2"), "gender"),
    "words swapped": (lambda rows: swapped(rows, "item4", "mild", "severe"), "tumor_grade"),
    "codes renumbered": (lambda rows: changed(rows, "sx", lambda code: str(int(code) - 1)), "gender"),
    "a column renamed": (lambda rows: renamed(rows, "item4", "x81"), "tumor_grade"),
}


@pytest.mark.parametrize("seed", range(2))
def test_a_clean_delivery_asks_nothing_and_every_planted_fault_is_a_question(curator, seed):
    draw = random.Random(seed)
    before = patients(draw.randint(10, 60), seed=seed)
    deliver(curator, before, ANSWERS)
    rows = [dict(row) for row in before if draw.random() > 0.1] + patients(draw.randint(1, 20), len(before), seed=seed)
    for row, column in zip(draw.sample(rows, 3), ("sx", "mass", "item4"), strict=True):
        row[column] = draw.choice(rows)[column]
    draw.shuffle(rows)
    for name, (plant, attribute) in FAULTS.items():
        view = deliver(curator, plant(rows), accept_suggestions=True)
        assert (view.status, attribute in filled(curator, view)) == ("draft", False), name
    assert questions(deliver(curator, rows)) == []


def test_a_fault_in_the_new_rows_alone_is_a_question(curator):
    def skewed(rows):
        return [row | {"sx": "12"[n % 7 == 0]} for n, row in enumerate(rows)]

    old, new = skewed(patients(60)), skewed(patients(14, first=60))
    deliver(curator, old, ANSWERS)
    assert [d.kind for d in questions(deliver(curator, old + in_pounds(new[:3])))] == ["unit"]
    assert {d.value for d in questions(deliver(curator, old + swapped(new, "sx", "1", "2")))} == {"1", "2"}
    assert questions(deliver(curator, old + new)) == []


def test_with_no_identifier_a_row_is_known_by_its_other_cells(curator):
    deliver(curator, without(FIRST, "patient_id"), ANSWERS.split("\n", 1)[1])
    rows = without(NEXT, "patient_id")[::-1]
    rows[-1]["sx"] = "2"
    assert {d.value for d in questions(deliver(curator, swapped(rows, "sx", "1", "2")))} == {"1", "2"}
    assert questions(deliver(curator, rows)) == []


def test_a_few_other_patients_are_told_from_many_whatever_the_salt(curator, first):
    assert decision(deliver(curator, patients(3000, prefix="Z")), "dataset", "").status == "open"


def test_a_column_that_the_rules_left_out_is_asked_about_only_once_it_has_changed(curator):
    def asked(*values):
        rows = [{"case_id": f"K-{n:03}", "sex": "male", "v7": value} for n, value in enumerate(values)]
        return [question.column for question in questions(deliver(curator, rows, method="lexical"))]

    old = ["Left", "Right"] * 6
    assert asked(*old) == asked(*old, "Bilateral", "Midline") == []
    assert asked(*["Married", "Separated", "Widowed"] * 5) == ["v7"]
