import pytest

from harmolog.primitives.tables.table import Reading
from tests.server.curator import decision
from tests.server.memory.cases import correct, meet, now, offered, retract, run, standard, table, teach

AGES = "Age\n" + "".join(f"{age}\n" for age in range(40, 70))


def test_an_answer_settles_the_same_question_and_explain_leads_back_to_it(curator):
    answers = "kind,column,value,target,reason\ncolumn,tumour,,tumour,\nvalue,tumour,odd one,beta,Per the protocol"
    first = curator.named("grace").run({"a": table("odd one")}, answers, target_file=standard())
    original = decision(first, "value", "tumour")
    second = run(curator, "b", "ODD_ONE", header="kind")
    reuse = decision(second, "value", "kind")
    assert (reuse.by, reuse.target, reuse.reused, second.saved_by_memory) == ("precedent", "beta", original.id, 1)
    (told,) = [s.summary for s in curator.explain(second, "kind", row=1).steps if s.id == original.id]
    assert all(part in told for part in ("grace", "dataset a", "Per the protocol"))


def test_neither_a_rule_nor_an_unreviewed_suggestion_becomes_a_precedent(curator):
    guessed = run(curator, "a", "alpah", "BETA", accept_suggestions=True)
    assert decision(guessed, "value", "tumour", "alpah").unreviewed
    again = run(curator, "b", "alpah", "BETA")
    assert [decision(again, "value", "tumour", value).by for value in ("alpah", "BETA")] == [None, "rule"]


def test_a_precedent_outranks_a_rule_and_an_answer_outranks_both(curator):
    teach(curator, "a", "ALPHA", "beta")
    assert meet(curator, "b", "Alpha").target == "beta"
    assert teach(curator, "c", "Alpha", "gamma").by == "user"


def test_u2_u6_a_code_holds_only_in_later_versions_of_its_dataset(curator):
    original = teach(curator, "a", "1", "gamma")
    elsewhere = meet(curator, "b", "1")
    assert (elsewhere.status, offered(elsewhere)[0]) == ("open", "gamma")
    assert meet(curator, "a", "1.0").reused == original.id
    assert meet(curator, "a", "1", header="other").status == "open"


def test_u3_a_unit_holds_only_in_later_versions_of_its_dataset(curator):
    mapped, months = "column,Age,,age_at_diagnosis\n", "Age\n" + "".join(f"{age}\n" for age in range(480, 960, 12))
    curator.run({"a": AGES}, mapped + "unit,Age,,years")
    assert decision(curator.run({"a": AGES + "71\n"}, mapped), "unit", "Age").by == "precedent"
    for name, cells in (("b", months), ("c", AGES)):
        assert decision(curator.run({name: cells}, mapped), "unit", "Age").by != "precedent"


def test_u3_a_unit_is_asked_when_the_next_version_cannot_be_in_it(curator):
    mapped, months = "column,Age,,age_at_diagnosis\n", "Age\n" + "".join(f"{age}\n" for age in range(480, 960, 12))
    curator.run({"a": AGES}, mapped + "unit,Age,,years")
    assert decision(curator.run({"a": months}, mapped), "unit", "Age").target != "years"


def test_u4_a_namesake_that_is_described_otherwise_is_a_question_that_shows_both(curator):
    def described(name, description, answers=""):
        cells, reading = AGES.replace("Age", "OS_MONTHS"), Reading(descriptions={"OS_MONTHS": description})
        return decision(curator.run({name: cells}, answers, reading=reading), "column", "OS_MONTHS")

    described("a", "Months since diagnosis", "column,OS_MONTHS,,days_to_death")
    asked = described("b", "Months since surgery")
    assert asked.status == "open"
    assert "since diagnosis" in asked.reason
    assert "since surgery" in asked.reason
    assert described("c", "months since diagnosis").by == "precedent"


def test_u4_a_column_precedent_must_fit_the_values_or_have_them_answered(curator):
    def column(name, *values):
        return decision(curator.run({name: table(*values, header="Q7")}, target_file=standard()), "column", "Q7")

    teach(curator, "a", "odd one", "beta", header="q_7")
    assert column("b", "alpha", "gamma").by == "precedent"
    assert column("c", "ODD ONE").by == "precedent"
    misfit = column("d", "red", "green")
    assert (misfit.status, "do not fit" in misfit.reason) == ("open", True)


def test_u8_signs_digits_and_comparison_marks_count(curator):
    run(curator, "a", "<5", "ER+", "1.5", answers="value,tumour,<5,alpha\nvalue,tumour,ER+,beta\nvalue,tumour,1.5,beta")
    view = run(curator, "a", ">5", "ER-", "15", "< 5")
    assert [d.value for d in view.decisions if d.kind == "value" and d.by == "precedent"] == ["< 5"]


def test_u9_a_word_that_takes_its_meaning_from_the_column_holds_under_that_header_only(curator):
    teach(curator, "a", "no", "Yes", header="non_westernized", attribute="western")
    assert meet(curator, "b", "no", header="westernized", attribute="western").target != "Yes"
    same = meet(curator, "c", "NO", header="Non Westernized", attribute="western")
    assert (same.by, same.target) == ("precedent", "Yes")


def test_precedents_that_disagree_make_a_question_that_shows_both_until_one_is_retracted(curator):
    agreeing = [teach(curator, f"a{n}", "odd", "alpha", header=f"h{n}") for n in range(7)]
    dissent = teach(curator.named("grace"), "b", "odd", "beta")
    asked = meet(curator, "c", "odd")
    assert (asked.status, set(offered(asked)[:2])) == ("open", {"alpha", "beta"})
    assert "ada chose 'alpha' in dataset a0" in asked.reason
    assert "grace chose 'beta' in dataset b" in asked.reason
    retract(curator, dissent)
    assert meet(curator, "d", "odd").reused == agreeing[0].id


def test_a_column_that_feeds_two_attributes_is_one_answer_and_one_that_feeds_one_disagrees(curator):
    def columns(name, answers=""):
        view = curator.run({name: table("north", "alpha", header="q")}, answers, target_file=standard())
        return {(d.by, d.target) for d in view.decisions if d.kind == "column"}

    both = "column,q,,tumour\ncolumn,q,,site"
    columns("a", both)
    assert columns("b") == {("precedent", "tumour"), ("precedent", "site")}
    columns("c", "column,q,,site")
    columns("d", both)
    assert columns("e") == {(None, None)}


def test_leaving_out_is_remembered_for_values_and_columns(curator):
    teach(curator, "a", "odd", "")
    assert (meet(curator, "b", "odd").status, meet(curator, "c", "odd").by) == ("unmatched", "precedent")
    curator.run({"a": table("upstairs", header="site")}, "column,site,,", target_file=standard())
    left = decision(curator.run({"d": table("downstairs", header="SITE")}, target_file=standard()), "column", "SITE")
    assert (left.status, left.by) == ("unmatched", "precedent")


def test_a_column_that_was_left_out_while_empty_is_asked_once_it_has_values(curator):
    curator.run({"a": "n,site\n1,\n2,\n"}, "column,site,,", target_file=standard())
    filled = curator.run({"a": "n,site\n1,north\n2,north\n"}, target_file=standard())
    assert decision(filled, "column", "site").status == "open"


def test_a_rejected_rule_is_asked_from_then_on_and_never_taken_as_a_suggestion(curator):
    retract(curator, meet(curator, "a", "ALPHA"))
    asked = meet(curator, "b", "Alpha")
    assert (asked.status, "rejected before" in asked.reason) == ("open", True)
    assert meet(curator, "c", "Alpha", accept_suggestions=True).target != "alpha"
    correct(curator, asked, "alpha")
    assert meet(curator, "d", "Alpha").by == "precedent"


def test_no_reuse_turns_memory_off_but_its_answers_still_count_elsewhere(curator):
    teach(curator, "a", "odd", "beta", reuse=False)
    asked = meet(curator, "b", "odd", reuse=False)
    assert asked.status == "open"
    assert not any("ada" in candidate.reason or "person" in candidate.reason for candidate in asked.candidates)
    assert meet(curator, "c", "odd").by == "precedent"


def test_memory_stays_in_its_project(curator):
    teach(curator, "a", "odd", "beta", project="one")
    assert meet(curator, "a", "odd", project="two").status == "open"


def test_in_a_union_an_answer_on_one_dataset_serves_the_other(curator):
    view = curator.run({"a": table("odd"), "b": table("ODD")}, "column,tumour,,tumour", target_file=standard())
    first, second = (decision(view, "value", "tumour", dataset=name) for name in "ab")
    correct(curator, first, "beta")
    assert (now(curator, second).by, curator.output(view)["tumour"]) == ("precedent", ["beta"] * 4)
    correct(curator, now(curator, first), "gamma")
    assert curator.output(view)["tumour"] == ["gamma"] * 4


def test_a_similar_question_is_lifted_and_not_answered(curator):
    teach(curator, "a", "undifferentiated", "gamma")
    asked = meet(curator, "b", "undiferentiated")
    assert (asked.status, offered(asked)[0]) == ("open", "gamma")


@pytest.mark.parametrize(("name", "by"), [("clinic", "precedent"), ("registry", None)])
def test_a_code_of_one_standard_is_not_taken_for_that_of_another(curator, name, by):
    teach(curator, "a", "odd", "1", target_file=standard(tumour=["1", "2"]))
    assert meet(curator, "b", "odd", target_file=standard(name, tumour=["1", "2"])).by == by
