import json
import logging
from dataclasses import replace

import pytest
from sqlalchemy import text

from harmolog.lineage.graph.reading import find_nodes
from harmolog.primitives.errors import InputError
from harmolog.server.door.operation import Effect, Request, Role, operation
from harmolog.server.door.work import Work
from harmolog.server.llm.client import Budget, ModelFailed, call_model, configured_model
from harmolog.server.operations.listings import Projects
from tests.scripted_model import KEY, Response, calls, error, says, scripted_model


def ask(curator, prompt="Hello?", effect=Effect.LEADS, then=lambda: None, **options):
    replies = []

    @operation(effect, role=Role.CURATOR)
    def asking(work: Work, request: Request) -> Projects:
        work.queue_for("a run")
        replies.append(call_model(work, configured_model(), "test", [{"role": "user", "content": prompt}], **options))
        then()
        return Projects(projects=[])

    curator.door.perform(asking, Request(), curator.caller)
    return replies[0]


def graph(curator):
    with curator.door.engine.connect() as connection:
        return {node.id: node for node in find_nodes(connection, payloads=True, links=True)}


def the_call(curator):
    (call,) = [node for node in graph(curator).values() if node.type == "call"]
    return call


def test_a_key_alone_turns_no_model_on(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert configured_model() is None


@pytest.mark.parametrize(
    ("setting", "value"),
    [("OPENAI_BASE_URL", "localhost:80"), ("HARMOLOG_MODEL_CALLS", "many"), ("OPENAI_API_KEY", "sk-a\nb")],
)
def test_a_bad_setting_is_named(monkeypatch, setting, value):
    with scripted_model(monkeypatch, "Hi."), monkeypatch.context() as patch:
        patch.setenv(setting, value)
        with pytest.raises(InputError, match=setting):
            configured_model()


def test_a_call_is_recorded_with_its_model_prompt_reply_tokens_and_duration(curator, monkeypatch):
    with scripted_model(monkeypatch, "Hi.") as model:
        reply = ask(curator)
    nodes = graph(curator)
    call = nodes[reply.call]
    assert (reply.text, model.keys) == ("Hi.", [f"Bearer {KEY}"])
    assert nodes[call.objects("wasAssociatedWith")[0]].type == "model"
    assert nodes[call.objects("used")[0]].payload["messages"] == model.requests[0]["messages"]
    assert nodes[reply.result].payload["reply"]["content"] == "Hi."
    assert (call.attributes["prompt_tokens"], call.attributes["completion_tokens"]) == (100, 20)
    assert (call.attributes["parameters"]["temperature"], call.attributes["version"]) == (0, "scripted-1")
    assert call.attributes["seconds"] > 0
    assert "Hello?" not in json.dumps([node.attributes for node in nodes.values()])


def test_the_prompt_is_recorded_and_no_lock_is_held_before_the_model_replies(curator, monkeypatch):
    def look(request):
        held = """SELECT count(*) FROM pg_stat_activity a WHERE datname = current_database() AND pid <> pg_backend_pid()
            AND (state LIKE 'idle in%' OR EXISTS (SELECT FROM pg_locks WHERE pid = a.pid AND locktype = 'advisory'))"""
        with curator.door.engine.connect() as connection:
            busy = connection.scalar(text(held))
        return f"{busy} held, {sum(node.type == 'message' for node in graph(curator).values())} prompt"

    with scripted_model(monkeypatch, look):
        assert ask(curator, effect=Effect.WRITES).text == "0 held, 1 prompt"


def test_a_call_stays_on_the_record_when_its_operation_fails(curator, monkeypatch):
    with scripted_model(monkeypatch, "Hi."), pytest.raises(ZeroDivisionError):
        ask(curator, effect=Effect.WRITES, then=lambda: 1 / 0)
    assert the_call(curator).attributes["status"] == "done"


FAULTS = {
    "timeout": (replace(says("Late."), delay=5), "timeout", 3),
    "rate limit": (error(429, code="rate_limit_exceeded"), "rate limit", 3),
    "a long wait": (error(429, retry_after="3600"), "rate limit", 1),
    "spent quota": (error(429, code="insufficient_quota"), "quota", 1),
    "overload": (error(503), "server error", 3),
    "wrong key": (error(401, f"Incorrect API key provided: {KEY[:14]}***"), "settings", 1),
    "unknown model": (error(404, code="model_not_found"), "settings", 1),
    "overlong context": (error(400, code="context_length_exceeded"), "overlong", 1),
    "an error that echoes the key": (error(400, f"Bad header Bearer {KEY}"), "rejected", 1),
    "refusal": (says(None, refusal="I cannot help with that."), "refusal", 1),
    "content filter": (says("", "content_filter"), "refusal", 1),
    "cut off": (says(f'{KEY} {{"answers": [', "length"), "cut off", 1),
    "empty": (says(""), "bad reply", 1),
    "no choices": (Response({"choices": []}), "bad reply", 1),
    "not JSON": (Response("<html>"), "bad reply", 1),
}


@pytest.mark.parametrize(("response", "fault", "attempts"), FAULTS.values(), ids=FAULTS)
def test_each_fault_ends_in_one_error_on_the_record_without_the_key(
    curator, monkeypatch, caplog, response, fault, attempts
):
    caplog.set_level(logging.DEBUG, "openai")
    monkeypatch.setattr("harmolog.server.llm.client._FIRST_WAIT", 0)
    monkeypatch.setenv("HARMOLOG_MODEL_TIMEOUT", "0.3" if fault == "timeout" else "30")
    with scripted_model(monkeypatch, response) as model, pytest.raises(ModelFailed) as failed:
        ask(curator, f"My key is {KEY}")
    call = the_call(curator)
    assert (failed.value.fault, len(model.requests)) == (fault, attempts)
    assert (call.attributes["status"], call.attributes["fault"]) == ("failed", fault)
    assert KEY[:14] not in f"{failed.value} {graph(curator)} {caplog.text} {model.sent}"


def test_a_server_that_is_gone_is_unreachable(curator, monkeypatch):
    with scripted_model(monkeypatch, "Hi.") as model:
        environment = model.environment
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("harmolog.server.llm.client._FIRST_WAIT", 0)
    with pytest.raises(ModelFailed, match="cannot be reached"):
        ask(curator)


def test_a_passing_fault_is_retried_and_noted(curator, monkeypatch):
    with scripted_model(monkeypatch, error(429), error(500), "Hi."):
        assert ask(curator).text == "Hi."
    assert the_call(curator).attributes["retried"] == ["rate limit", "server error"]


def test_parameters_that_a_server_does_not_take_are_dropped(curator, monkeypatch):
    script = error(400, "Unsupported value: 'temperature'"), error(400, "Unknown field max_completion_tokens"), "Hi."
    with scripted_model(monkeypatch, *script) as model:
        ask(curator, max_reply_tokens=50)
    assert set(model.requests[-1]) == {"model", "messages", "max_tokens"}
    assert the_call(curator).attributes["parameters"] == {"max_tokens": 50}


def test_reasoning_is_turned_off_for_a_model_that_takes_tools_only_so(curator, monkeypatch):
    refusal = error(400, "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'.")
    with scripted_model(monkeypatch, lambda request: "Hi." if request.get("reasoning_effort") == "none" else refusal):
        assert ask(curator).text == "Hi."
    assert the_call(curator).attributes["parameters"]["reasoning_effort"] == "none"
    with scripted_model(monkeypatch, refusal) as model, pytest.raises(ModelFailed, match="not supported"):
        ask(curator)
    assert [request.get("reasoning_effort") for request in model.requests] == [None, "none"]


@pytest.mark.parametrize(
    "complaint",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: 8192. This model's maximum context length is 4096.",
        "This model's maximum context length is 4096 tokens. You requested 8200 (8 in the messages, 8192 to complete).",
        "max_tokens is too large: 8192. This model supports at most 4096 completion tokens.",
    ],
)
def test_a_reply_budget_that_does_not_fit_is_left_to_the_server(curator, monkeypatch, complaint):
    refusal = Response({"object": "error", "message": complaint, "code": 400}, 400)
    with scripted_model(monkeypatch, lambda request: refusal if 8192 in request.values() else "Hi.") as model:
        assert ask(curator).text == "Hi."
    assert set(model.requests[-1]) == {"model", "messages", "temperature"}


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ("API key not valid.", "rejected the request .HTTP 400.: API key not valid"),
        ("The input token count (9) exceeds the maximum number of tokens allowed (5).", "too long"),
    ],
)
def test_an_error_in_a_list_is_read_like_any_other(curator, monkeypatch, message, told):
    listed = Response([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], 400)
    with scripted_model(monkeypatch, listed), pytest.raises(ModelFailed, match=told):
        ask(curator)


def test_a_parameter_named_in_a_listed_error_is_dropped(curator, monkeypatch):
    listed = Response([{"error": {"code": 400, "message": 'Unknown name "temperature": Cannot find field.'}}], 400)
    with scripted_model(monkeypatch, lambda request: listed if "temperature" in request else "Hi."):
        assert ask(curator).text == "Hi."


def test_a_local_server_needs_no_key_and_may_bend_the_format(curator, monkeypatch):
    bent = {
        "choices": [
            {"message": {"content": "a\0\ud800", "tool_calls": [{"function": {"name": "f", "arguments": {"n": 1}}}]}}
        ]
    }
    with scripted_model(monkeypatch, Response(bent)), monkeypatch.context() as patch:
        patch.delenv("OPENAI_API_KEY")
        reply = ask(curator)
    mended = {"id": "call_0", "type": "function", "function": {"name": "f", "arguments": '{"n": 1}'}}
    assert reply.message == {"role": "assistant", "content": "a?", "tool_calls": [mended]}
    assert the_call(curator).attributes["tokens_estimated"]


def test_parallel_tool_calls_come_in_order(curator, monkeypatch):
    with scripted_model(monkeypatch, calls(("a", {}), ("b", "{oops"))):
        functions = [call.function for call in ask(curator).tool_calls]
    assert [(function.name, function.arguments) for function in functions] == [("a", "{}"), ("b", "{oops")]


@pytest.mark.parametrize(("setting", "limit"), [("HARMOLOG_MODEL_CALLS", "1"), ("HARMOLOG_MODEL_TOKENS", "125")])
def test_nothing_is_sent_once_the_budget_is_spent(curator, monkeypatch, setting, limit):
    monkeypatch.setenv(setting, limit)
    budget = Budget()
    with scripted_model(monkeypatch, "Hi.") as model:
        ask(curator, budget=budget)
        with pytest.raises(ModelFailed, match=setting):
            ask(curator, budget=budget)
    assert len(model.requests) == 1
