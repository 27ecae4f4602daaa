from tests.server.curator import decision

KIN = ["Aunt,Female,Alive", "Father,Male,Dead", "Mother,Female,Dead", "Brother,Male,Alive"] * 2
RELATIVES = "patient_id,relationship,sex,vital_status\n" + "".join(f"K{n:03},{row}\n" for n, row in enumerate(KIN))
PATIENTS = "patient_id,sex,vital_status\n" + "".join(f"K{n:03},{r.partition(',')[2]}\n" for n, r in enumerate(KIN))


def questions(view):
    return [(d.kind, d.column) for d in view.decisions if d.status == "open"]


def test_a_table_of_relatives_gets_one_question_and_fills_nothing_of_the_patient(curator):
    view = curator.run(RELATIVES)
    assert (view.status, questions(view)) == ("draft", [("subject", "")])
    assert "relationship" in decision(view, "subject", "").reason
    assert not {"gender", "vital_status"} & set(view.output.columns)


def test_a_table_of_patients_gets_none(curator):
    view = curator.run(PATIENTS)
    assert (questions(view), curator.output(view)["gender"][:2]) == ([], ["female", "male"])


def test_once_they_are_said_to_be_the_patients_the_columns_are_matched_and_the_next_delivery_knows(curator):
    view = curator.answer(curator.run(RELATIVES), "subject,,,patient\n")
    assert curator.output(view)["gender"][:2] == ["female", "male"]
    assert decision(curator.run(RELATIVES + "K900,Aunt,Female,Alive\n"), "subject", "").by == "precedent"


def test_neither_rules_nor_precedents_nor_suggestions_give_a_relatives_sex_to_the_patient(curator):
    curator.run({"patients": PATIENTS}, "column,sex,,gender\n")
    view = curator.run({"kin": RELATIVES}, "subject,,,relative\n", accept_suggestions=True)
    assert not {"gender", "vital_status"} & set(view.output.columns)


def test_correcting_the_subject_takes_back_what_the_rules_matched(curator):
    view = curator.run(RELATIVES, "subject,,,patient\n")
    assert "gender" in view.output.columns
    assert "gender" not in curator.answer(view, "subject,,,relative\n").output.columns


def test_answering_every_column_settles_it(curator):
    view = curator.run(RELATIVES, "column,relationship,,\ncolumn,sex,,relationship_gender\ncolumn,vital_status,,\n")
    assert (questions(view), curator.output(view)["relationship_gender"][0]) == ([], "female")
