from tests.server.curator import decision

MAPPED = "column,id,,submitter_id\ncolumn,born_in,,country_of_birth\ncolumn,margin,,residual_disease\n"


def test_what_nothing_speaks_for_stays_open(curator):
    table = "id,born_in,margin\n" + "".join(f"s{n},{('Peru,R1', 'Elsewhere,#REF!')[n % 2]}\n" for n in range(8))
    view = curator.run(table, MAPPED, accept_suggestions=True)
    assert {d.value for d in view.decisions if d.status == "open"} == {"Elsewhere", "#REF!"}
    assert curator.output(view)["country_of_birth"][:2] == ["Peru", ""]


def test_a_slip_of_the_finger_is_taken_and_marked(curator):
    table = "id,born_in,margin\n" + "".join(f"s{n},{('Peru', 'Argentinia')[n % 2]},R1\n" for n in range(8))
    view = curator.run(table, MAPPED, accept_suggestions=True)
    assert (view.status, decision(view, "value", "born_in", "Argentinia").target) == ("done", "Argentina")
