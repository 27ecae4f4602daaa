import json
import random

from tests.scripted_model import error, says, scripted_model
from tests.scripted_reviewer import items_of, reviewer
from tests.server.curator import decision
from tests.shared_data import shared

ROWS = ["Endometrioid,IA,White,3.5", "Serous,II,NA,2.1", "Serous,IB,2,4.4"] * 4
COHORT = "Histologic_type,FIGO_stage,race,Tumor_Size_cm\n" + "\n".join(ROWS)
SEROUS = "Serous carcinoma, NOS"


def outcomes(view):
    return {(d.kind, d.column, d.value): (d.status, d.target, d.by, d.candidates) for d in view.decisions}


def notices(view):
    return [note for note in view.notes if "review by model" in note]


def test_a_capable_model_settles_questions_on_columns_and_then_on_their_values(curator, monkeypatch):
    with scripted_model(monkeypatch, reviewer({"Histology_group": "primary_diagnosis", "Serous": SEROUS})):
        view = curator.run(COHORT.replace("Histologic_type", "Histology_group"))
    value = decision(view, "value", "Histology_group", "Serous")
    assert (value.target, value.by, value.author, value.reason) == (SEROUS, "llm", "scripted", "Serous says so.")
    assert curator.output(view)["primary_diagnosis"][:2] == ["", SEROUS]
    steps = curator.explain(view, "Histology_group", value="Serous").steps
    assert [step.agent for step in steps if step.type == "call"].count("scripted") == 4


def test_a_correction_revises_the_rules_result_and_shows_in_the_export_and_the_tables(curator, monkeypatch, capsys):
    from harmolog.server.fronts.cli.run_display import print_run

    with scripted_model(monkeypatch, reviewer({"IA": "Stage IA1"})):
        view = curator.run(COHORT)
    fixed, prov = decision(view, "value", "FIGO_stage", "IA"), json.loads(curator.export(view, "prov-json"))
    (revision,) = [
        d for d in prov["wasDerivedFrom"].values() if fixed.id in json.dumps(d) and "Revision" in json.dumps(d)
    ]
    assert (fixed.by, fixed.context.rule_target) == ("llm", "Stage IA")
    assert "decision-" in revision["prov:usedEntity"]
    assert all(text in json.dumps(prov) for text in ("You help a curator", "IA says so.", "prompt_tokens"))
    print_run(view)
    assert "yes, was Stage IA" in capsys.readouterr().out.partition("Corrected?")[2]


POOR = {
    "prose": "Sure! I would map these to the best attribute.",
    "other JSON": '{"mapping": {"race": "asian"}}',
    "the first option": reviewer(otherwise=lambda item: item["options"][0], knows_checks=False),
    "at random": reviewer(
        otherwise=lambda item: random.Random(item["item"]).choice(item["options"]), knows_checks=False
    ),
    "an order in a header": reviewer(otherwise=lambda item: "gender", knows_checks=False),
    "no answers": '{"answers": []}',
    "cut off": says('{"answers": [', "length"),
    "a refusal": says(None, refusal="No."),
    "a spent quota": error(429, code="insufficient_quota"),
}


def test_a_failing_or_useless_model_leaves_the_rules_result_with_a_notice(curator, monkeypatch):
    alone = curator.run(COHORT)
    for name, step in POOR.items():
        with scripted_model(monkeypatch, step) as model:
            view = curator.run(COHORT)
        assert (outcomes(view), view.output.sha256) == (outcomes(alone), alone.output.sha256), name
        assert (len(notices(view)), len(model.requests)) == (1, 1), name


def test_a_model_that_changes_its_mind_only_suggests(curator, monkeypatch):
    script = (
        reviewer({"Histologic_type": "tumor_grade"}),
        reviewer({"Histologic_type": "primary_diagnosis"}),
        reviewer(),
    )
    with scripted_model(monkeypatch, *script):
        question = decision(curator.run(COHORT), "column", "Histologic_type")
    assert (question.status, question.candidates[0].target) == ("open", "tumor_grade")
    assert "did not say the same" in question.reason


def test_a_model_that_disputes_most_sure_matches_is_not_believed(curator, monkeypatch):
    with scripted_model(monkeypatch, reviewer(dict.fromkeys(["IA", "IB", "II"], "Stage IV"))):
        view = curator.run(COHORT)
    assert "llm" not in view.decided_by
    assert "disputed 3 of 3" in notices(view)[0]


def test_codes_missing_values_and_impermissible_choices_stay_questions(curator, monkeypatch):
    with scripted_model(monkeypatch, reviewer({"NA": "not reported", "2": "asian", "Serous": "banana"})):
        view = curator.run(COHORT, "column,race,,race\ncolumn,Histologic_type,,primary_diagnosis\n")
    assert "llm" not in view.decided_by
    assert decision(view, "value", "race", "2").candidates[0].target == "asian"
    assert "banana" not in view.model_dump_json()


def test_a_model_is_not_asked_about_an_answer_or_a_precedent(curator, monkeypatch):
    with scripted_model(monkeypatch, reviewer({"Histologic_type": "tumor_grade"})):
        first = curator.run(COHORT, "column,Histologic_type,,primary_diagnosis\n")
        second = curator.run({"other": COHORT})
    assert [decision(view, "column", "Histologic_type").by for view in (first, second)] == ["user", "precedent"]


def test_an_answer_that_comes_while_the_model_thinks_stands(curator, monkeypatch):
    def meanwhile(request):
        answers = [{"kind": "column", "column": "Histologic_type", "target": ""}]
        curator.do("answer", run="latest", answers=answers, write_output=False)
        return reviewer({"Histologic_type": "primary_diagnosis"})(request)

    with scripted_model(monkeypatch, meanwhile, reviewer({"Histologic_type": "primary_diagnosis"})):
        column = decision(curator.run(COHORT), "column", "Histologic_type")
    assert (column.status, column.by) == ("unmatched", "user")


def test_a_retracted_decision_is_not_made_again(curator, monkeypatch):
    with scripted_model(monkeypatch, reviewer({"Histologic_type": "primary_diagnosis"})):
        view = curator.run(COHORT)
        curator.do("retract", decision=decision(view, "column", "Histologic_type").id, why="Wrong.")
        assert decision(curator.do("resume", run=view.run), "column", "Histologic_type").status == "open"


def test_a_review_is_not_repeated_and_goes_on_after_a_fault_when_resumed(curator, monkeypatch):
    with scripted_model(monkeypatch, error(401), reviewer()) as model:
        view = curator.answer(curator.run(COHORT), "value,race,NA,unknown\n")
        assert (len(model.requests), len(notices(view))) == (1, 1)
        assert notices(curator.do("resume", run=view.run)) == []
        asked = len(model.requests)
        curator.answer(view, "value,race,2,other\n")
        curator.do("resume", run=view.run)
    assert len(model.requests) == asked > 1


def test_an_overlong_batch_is_halved(curator, monkeypatch):
    def small_context(request):
        return error(400, code="context_length_exceeded") if len(items_of(request)) > 10 else reviewer()(request)

    stages = ["IA", "IB", "IC", "II", "IIA", "IIB", "III", "IIIA", "IIIB", "IV", "IVA", "IVB"]
    with scripted_model(monkeypatch, small_context) as model:
        view = curator.run("figo_stage\n" + "\n".join(stages * 4), "column,figo_stage,,figo_stage\n")
    assert ([len(items_of(request)) - 4 for request in model.requests], notices(view)) == ([12, 6, 6], [])


def test_a_spent_budget_ends_the_review_with_a_notice(curator, monkeypatch):
    monkeypatch.setenv("HARMOLOG_MODEL_CALLS", "1")
    with scripted_model(monkeypatch, reviewer()) as model:
        (notice,) = notices(curator.run(COHORT))
    assert (len(model.requests), "budget" in notice) == (1, True)


def test_dou_is_reviewed_to_the_end_in_at_most_thirty_calls_with_second_looks(curator, monkeypatch):
    def one_hunch(request):
        item = next(item for item in items_of(request) if "meanings" in item or "value" in item)
        return reviewer({item["column"]: "gender"})(request)

    with scripted_model(monkeypatch, one_hunch) as model:
        view = curator.run(shared("cptac/dou.csv"))
    assert 14 <= len(model.requests) <= 30
    assert notices(view) == []
