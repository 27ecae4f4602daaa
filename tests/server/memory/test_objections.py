import pytest

from harmolog.server.door.files import File
from tests.server.curator import decision
from tests.server.memory.cases import offered, run, table

SITE = {"header": "site", "attribute": "tissue_or_organ_of_origin", "target": "gdc"}


def test_u9_a_coded_or_foreign_yes_is_not_reused_under_the_opposite_header(curator):
    values, place = ("1 - Yes", "Yes (confirmed)", "Oui"), {"attribute": "vital_status", "target": "gdc"}
    answers = "".join(f"value,dead,{value},Dead\n" for value in values)
    run(curator, "a", *values, header="dead", answers=answers, **place)
    view = run(curator, "b", *values, header="alive", **place)
    assert {(d.status, offered(d)[0]) for d in view.decisions if d.kind == "value"} == {("open", "Alive")}


def test_a_letter_is_not_reused_among_the_letters_of_another_code(curator):
    place = {"header": "Sexo", "attribute": "gender", "target": "gdc"}
    run(curator, "a", "M", "H", answers="value,Sexo,M,female\nvalue,Sexo,H,male\n", **place)
    assert decision(run(curator, "b", "M", "H", **place), "value", "Sexo", "M").by == "precedent"
    assert decision(run(curator, "c", "M", "F", **place), "value", "Sexo", "M").status == "open"


def test_a_part_is_reused_only_where_the_column_points_to_the_same_organ(curator):
    def body(name, *others, **fields):
        return decision(run(curator, name, "Body", *others, **SITE, **fields), "value", "site", "Body")

    body("a", "Head", answers="value,site,Body,Body of pancreas")
    assert body("b", "Head", "Tail").by == "precedent"
    asked = body("c", "Antrum", "Cardia", "Fundus")
    assert (asked.status, "stomach" in asked.reason) == ("open", True)
    assert body("d", "Antrum", "Cardia", "Fundus", accept_suggestions=True).status == "open"
    assert body("a").by == "precedent"


@pytest.mark.parametrize(
    ("then", "now", "by"),
    [
        (("screening", "randomised"), ("Stage IA", "Stage IIB"), None),
        (("screening", "randomised"), ("screening", "follow-up"), "precedent"),
        (("Stage I", "Stage III"), ("Stage IA", "Stage IIB"), None),
    ],
)
def test_a_column_that_was_left_out_is_asked_once_its_values_fit(curator, then, now, by):
    curator.run({"a": table(*then, header="stage")}, "column,stage,,")
    assert decision(curator.run({"b": table(*now, header="stage")}), "column", "stage").by == by


def test_a_column_precedent_does_not_carry_numbers_on_another_scale(curator):
    years, months = (table(*range(30 * each, 80 * each, each), header="Age") for each in (1, 12))
    target = File(name="cohort.csv", text=years)
    curator.run({"a": years}, "column,Age,,Age", target_file=target)
    assert decision(curator.run({"b": months}, target_file=target), "column", "Age").status == "open"


def test_a_unit_is_asked_once_its_unit_column_is_mixed_and_the_advice_works(curator):
    cells = "Weight,Weight unit\n150,lb\n160,lb\n"
    assert decision(curator.run({"a": cells}, "unit,Weight,,lb"), "unit", "Weight").target == "pounds"
    asked = decision(curator.run({"a": cells + "70,kg\n"}, accept_suggestions=True), "unit", "Weight")
    assert asked.status == "open"
    example = asked.reason[asked.reason.index("if(") : asked.reason.rindex(")") + 1]
    quoted = example.replace('"', '""')
    view = curator.run({"b": cells + "70,kg\n"}, f'column,Weight,,\ntransform,weight_kg,"{quoted}",weight')
    assert [round(float(cell)) for cell in curator.output(view)["weight"]] == [68, 73, 70]
