import csv
import json

import pytest
from fastapi.testclient import TestClient

from harmolog.lineage.graph.reading import find_nodes
from harmolog.server.errors import Forbidden
from tests.paper_case import COLUMNS
from tests.scripted_model import calls, error, scripted_model
from tests.scripted_reviewer import reviewer
from tests.server.operations.chat.talk import Talk
from tests.server.web_server import WITH_SECRET, app_of
from tests.shared_data import shared

COHORT = "patient_id,Histologic_type,race\n" + "".join(f"PX-{n:04},Serous,White\n" for n in range(12))


def paper_dialogue():
    return [
        f'Load "{shared("cptac/dou-paper.csv")}" and keep the columns {", ".join(COLUMNS)}.',
        "Match them to GDC using the ct_learning method, and fix what looks wrong.",
        "Yes",
        "Show me alternatives for Tumor_Size_cm",
        "Use the first one",
        "Yes",
        "Find the value mappings, and review them",
        "Save as dou_harmonized.csv",
        "Why did FIGO grade 1 become G1?",
    ]


def check_paper_output(folder):
    with (folder / "dou_harmonized.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), len(rows[0]), rows[0]["tumor_grade"]) == (104, 11, "G1")


def test_the_papers_dialogue_through_a_pipe_with_no_model(harmolog, tmp_path):
    replies = harmolog("chat", piped="\n".join(paper_dialogue()), status=3).stdout.split("\n> ")
    assert "There is no method ct_learning" in replies[1]
    assert "with the method " in replies[1]
    assert "Age feeds age_at_diagnosis" in replies[2]
    assert "Tumor_Size_cm feeds tumor_largest_dimension_diameter" in replies[5]
    assert "'FIGO grade 1' in Histologic_Grade_FIGO is 'G1'" in replies[8]
    check_paper_output(tmp_path)


def test_the_papers_dialogue_with_a_model(curator, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    talk, lines = Talk(curator), paper_dialogue()
    with scripted_model(monkeypatch, reviewer({"Age": "age_at_diagnosis"})):
        assert "Age age_at_diagnosis llm settled a question" in [talk(line) for line in lines[:2]][1]
        assert "'G1'" in [talk(line) for line in lines[2:]][-1]
    agreed = talk.decision("column", "Age")
    assert (agreed.by, agreed.author, agreed.reason) == ("user", "ada", "Said in chat: Yes")
    check_paper_output(tmp_path)


def test_a_model_works_with_tools_and_only_the_persons_yes_is_an_answer(curator, monkeypatch, tmp_path):
    def suggest(request):
        (question,) = json.loads(request["messages"][-1]["content"])["decisions"]
        given = {"decision": question["id"], "target": "primary_diagnosis", "reason": "These are diagnoses."}
        return calls(("decide", given), ("answer", given), ("suggest", given))

    monkeypatch.chdir(tmp_path)
    (tmp_path / "cohort.csv").write_text(COHORT.replace("Histologic_type", "Histology_group"))
    script = [
        calls(("load_table", {"name": "cohort.csv"}), ("run", {})),
        calls(("list_decisions", {"column": "Histology_group"})),
        suggest,
        "The curator agrees.",
    ]
    talk = Talk(curator)
    with scripted_model(monkeypatch, *script):
        talk("cohort.csv has to be ready for the commons by Friday")
    assert talk.decision("column", "Histology_group").status == "open"
    assert [question.proposal for question in talk.reply.questions] == ["primary_diagnosis"]
    talk("yes")
    assert talk.decision("column", "Histology_group").by == "user"


def test_a_models_message_goes_back_as_it_came_and_none_is_made_up(curator, monkeypatch):
    signed = calls(("list_standards", {}))
    message = signed.body["choices"][0]["message"]
    message["reasoning_content"] = "I should look."
    message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "c2lnbmVk"}}
    talk = Talk(curator)
    with scripted_model(monkeypatch, "Hello.", signed, "There is one.") as model:
        talk("Good morning")
        talk("Any standards here?")
    assert [sent for sent in model.requests[-1]["messages"] if sent["role"] == "assistant"] == [message]
    assert "You: Hello." in model.sent


def test_words_that_only_look_like_a_command_go_to_the_model(curator, monkeypatch):
    talk = Talk(curator, curator.run(COHORT).run)
    with scripted_model(monkeypatch, "I matched them."):
        assert talk("explain what you did") == "scripted: I matched them."


def test_a_model_loads_no_file_that_is_not_named_as_a_table(curator, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "diary").write_text("Seen by Quillfeather\nagain\n")
    with scripted_model(monkeypatch, calls(("load_table", {"name": "diary"})), "I cannot.") as model:
        Talk(curator)("My diary says that this is due")
    assert "not named as a table" in model.sent
    assert "Quillfeather" not in model.sent


def test_bad_tool_calls_get_an_error_each_and_touch_no_file(curator, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("secret.csv", "notes.csv"):
        (tmp_path / name).write_text("a\n1\n")
    bad = calls(
        ("no_such_tool", {}),
        ("describe_column", "{not json"),
        ("describe_column", {"colour": "red"}),
        ("load_table", {"name": "secret.csv"}),
        ("save_output", {"name": "other.csv"}),
        ("save_output", {"name": "notes.csv"}),
        *[("describe_column", {"column": "race"})] * 3,
    )
    talk = Talk(curator, curator.run(COHORT).run)
    with scripted_model(monkeypatch, bad, "Sorry.") as model:
        talk("What about notes.csv, do you think?")
    results = [message for message in model.requests[-1]["messages"] if message["role"] == "tool"]
    assert [result["tool_call_id"] for result in results] == [f"call_{n}" for n in range(9)]
    assert ["error" in json.loads(result["content"]) for result in results] == [True] * 6 + [False] * 2 + [True]
    assert {path.name: path.read_text() for path in tmp_path.glob("*.csv")} == dict.fromkeys(
        ["secret.csv", "notes.csv"], "a\n1\n"
    )


@pytest.mark.parametrize(("step", "why"), [(calls(("list_standards", {})), "10 steps"), (error(401), "refused access")])
def test_a_model_that_fails_or_never_ends_leaves_a_short_help(curator, monkeypatch, step, why):
    with scripted_model(monkeypatch, step):
        said = Talk(curator)("Surprise me")
    assert why in said
    assert '"help" has more' in said


def test_the_prompt_stays_bounded_and_is_shortened_when_the_server_finds_it_long(curator, monkeypatch):
    talk = Talk(curator)
    with scripted_model(monkeypatch, *["Quite so."] * 8, error(400, code="context_length_exceeded"), "Fine.") as model:
        said = [talk(f"Musing {n}") for n in range(9)]
    assert [json.dumps(request).count("Musing") for request in model.requests] == [1, 2, 3, 4, 5, 6, 7, 7, 7, 1]
    assert "Musing 7" in json.dumps(model.requests[-2])
    assert said[-1] == "scripted: Fine."


def test_slips_are_refused_in_words_and_change_nothing(curator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cohort.csv").write_text(COHORT)
    talk = Talk(curator)
    assert "no file or stored dataset 'cohrt.csv'" in talk("load cohrt.csv")
    assert "Nearest: 'race'" in talk("load cohort.csv and keep Histologic_type and rase")
    assert "Keeping 2 columns: patient_id, race" in talk("keep everything except Histologic_type")
    assert "Keeping 1 column: race" in talk("drop patient_id")
    assert "Keeping 2 columns: Histologic_type, race" in talk("load cohort.csv and drop patient_id")
    assert "Nothing has been matched" in talk("yes")
    talk("match it to GDC")
    assert "Nearest: 'gender'" in talk("yes, map race to gendr")
    talk("no")
    assert "no proposal to take" in talk("yes")
    assert "starts another run" in talk("keep race")
    assert "replace its own source" in talk("save as cohort.csv")
    assert "did not understand" in talk("make me a sandwich")
    assert "user" not in curator.show(talk).decided_by


def test_a_conversation_is_on_the_record_and_is_its_authors_own(curator):
    talk = Talk(curator, curator.run(COHORT).run)
    talk("questions")
    (listed,) = curator.do("list_conversations", run=talk.run).conversations
    shown = curator.do("show_conversation", conversation=listed.conversation)
    assert [(message.role, bool(message.questions)) for message in shown.messages] == [
        ("person", False),
        ("agent", True),
    ]
    assert talk.reply.id in curator.export(talk, "prov-json").decode()
    assert curator.do("verify").ok
    with pytest.raises(Forbidden, match="someone else's"):
        curator.named("bob").do("chat", message="yes", conversation=talk.conversation)


def test_over_http_steps_stream_a_file_is_a_stored_dataset_and_saving_is_a_link(curator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "local.csv").write_text(COHORT)
    curator.do("add_dataset", file={"name": "cohort.csv", "text": COHORT})
    app = app_of(curator.door)

    def events(message):
        with TestClient(app, base_url="http://127.0.0.1", headers=WITH_SECRET) as client:
            return [json.loads(line) for line in client.post("/v1/chat/stream", json={"message": message}).iter_lines()]

    *steps, last = events("Load cohort.csv, match it to GDC and save as out.csv")
    assert {"event": "step", "text": "Profiling cohort"} in steps
    assert last["reply"]["downloads"] == [{"name": "out.csv", "url": f"/v1/runs/{last['run']}/export?format=csv"}]
    assert last["reply"]["questions"][0]["id"].startswith("question-")
    assert events("load local.csv")[-1]["reply"]["failed"]
    assert not (tmp_path / "out.csv").exists()


def test_a_named_column_is_answered_in_every_dataset_that_has_it(curator):
    talk = Talk(curator, curator.run({"a": COHORT, "b": COHORT.replace("PX", "QX")}).run)
    talk("yes, map Histologic_type to primary_diagnosis")
    answered = [(d.dataset, d.target) for d in curator.show(talk).decisions if d.by == "user"]
    assert answered == [("a", "primary_diagnosis"), ("b", "primary_diagnosis")]


def test_erasing_a_dataset_erases_the_messages_and_prompts_about_it(curator, monkeypatch):
    with scripted_model(monkeypatch, reviewer()):
        talk = Talk(curator, curator.run(COHORT).run)
    with scripted_model(monkeypatch, calls(("describe_column", {"column": "Histologic_type"})), "It is all Serous."):
        talk("Serous, is it?")
    talk("Explain patient_id in row 1")
    curator.do("erase", dataset="cohort", confirm="cohort", why="Consent was withdrawn.")
    with curator.door.engine.connect() as connection:
        kept = str([node.payload for node in find_nodes(connection, payloads=True) if node.type != "standard"])
    assert [cell for cell in ("Serous", "PX-") if cell in kept] == []
    assert "erased" in talk("questions")


def test_a_models_function_is_shown_with_its_effect_before_a_yes_approves_it(curator, monkeypatch):
    code = "def shout(race):\n    return race.upper()"
    talk = Talk(curator, curator.run(COHORT).run)
    with scripted_model(
        monkeypatch, calls(("propose_function", {"columns": ["race"], "name": "loud", "code": code})), "Here."
    ):
        said = talk("I'd love race in capitals")
    assert code in said
    assert "White WHITE 12" in said
    assert code in talk("ok")
    assert talk.decision("transform", "loud").status == "open"
    talk("yes")
    assert (talk.decision("transform", "loud").status, talk.decision("transform", "loud").by) == ("accepted", "user")


def test_a_question_about_the_record_is_answered_with_its_query(curator):
    said = Talk(curator, curator.run(COHORT, "column,race,,race\n").run)("How many decisions did each person make?")
    assert "SELECT" in said
    assert "ada 1" in said
    assert "Read as: The number of decisions" in said


def test_a_question_that_is_not_understood_gets_wordings_that_are(curator):
    said = Talk(curator, curator.run(COHORT, "column,race,,race\n").run)("How many tiresome runs are there?")
    assert 'The number of runs. Not used: tiresome. Ask as in "how many runs".' in said
    assert "--pick" not in said


def test_a_value_a_cell_and_a_column_are_explained(curator):
    talk = Talk(curator, curator.run("Grade\n" + "FIGO grade 1\nFIGO grade 3\n" * 6, "column,Grade,,tumor_grade\n").run)
    assert "about 'FIGO grade 4' in this run. Nearest: \"'FIGO grade" in talk("why did FIGO grade 4 become G3?")
    assert "'FIGO grade 1' in Grade is 'G1'" in talk("why did FIGO grade 1 become G1?")
    assert "Row 2 of Grade is 'G3' in tumor_grade" in talk("explain Grade in row 2")
    assert "Column Grade feeds tumor_grade" in talk("explain Grade")


def test_an_unknown_conversation_is_refused_before_anything_is_said(harmolog):
    assert "nope" in harmolog.refusal("chat", "--conversation", "nope")
