"""The one function through which every model call goes."""

import json
import random
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from harmolog.server.door.call import Call
from harmolog.server.door.work import Work
from harmolog.server.llm.faults import ModelFailed, failure_of
from harmolog.server.llm.record import CallRecord, PromptRecord, receive_reply, send_prompt
from harmolog.server.llm.reply import Completion, Message, Reply, Usage, completion_of
from harmolog.server.llm.settings import OPENAI_URL, ModelSettings, configured_model

if TYPE_CHECKING:
    import openai

__all__ = ["Budget", "Message", "ModelFailed", "ModelSettings", "Reply", "call_model", "configured_model"]

_ATTEMPTS = 3
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30
_CHARACTERS_IN_A_TOKEN = 4


@dataclass
class Budget:
    """What has been spent of a model's `max_calls` and `max_tokens`."""

    calls: int = 0
    tokens: int = 0

    def require(self, model: ModelSettings, prompt_tokens: int) -> None:
        if self.calls >= model.max_calls:
            raise ModelFailed("budget", f"The budget of {model.max_calls} model calls (HARMOLOG_MODEL_CALLS) is spent.")
        if self.tokens + prompt_tokens > model.max_tokens:
            raise ModelFailed("budget", f"The budget of {model.max_tokens:,} tokens (HARMOLOG_MODEL_TOKENS) is spent.")


def call_model(
    work: Work,
    model: ModelSettings,
    purpose: str,
    messages: Sequence[Message],
    *,
    tools: Sequence[dict[str, Any]] = (),
    as_json: bool = False,
    max_reply_tokens: int = 8192,
    budget: Budget | None = None,
    used: Iterable[str] = (),
) -> Reply:
    """Asks the model, on the record, or raises ModelFailed.

    The call is named `purpose`, and recorded in the project and run that `work` has entered; erasing any of
    `work.about` erases its text. `work` gives up its connection and locks first, so call this from an operation that
    LEADS, and read again afterwards. `used` are stored entities that the prompt was made from.
    """
    prompt = json.loads(model.without_key(json.dumps({"messages": messages, **({"tools": tools} if tools else {})})))
    size, budget = len(json.dumps(prompt)) // _CHARACTERS_IN_A_TOKEN, budget or Budget()
    budget.require(model, size)
    parameters: dict[str, Any] = {"temperature": 0, "max_completion_tokens": max_reply_tokens}
    parameters |= {"response_format": {"type": "json_object"}} if as_json else {}
    sent = work.perform(send_prompt, PromptRecord(asker=work, prompt=prompt), software=model.agent)
    call = Call(purpose, model.name, parameters, facts={"model": model.name, "server": model.server, "prompt": sent.id})
    details: dict[str, Any] = {}
    try:
        with call.timed():
            completion = _complete(model, prompt, call)
            _keep(completion, call, size)
            completion.check()
    except ModelFailed as failure:
        call.facts["fault"], details["message"] = failure.fault, str(failure)
        raise
    finally:
        budget.calls += 1
        budget.tokens += call.facts.get("prompt_tokens", 0) + call.facts.get("completion_tokens", 0)
        record = CallRecord(asker=work, call=call, used=(sent.id, *used), details=details)
        work.perform(receive_reply, record, software=model.agent)
    return completion.reply(call.id, call.result_id)


def _keep(completion: Completion, call: Call, prompt_size: int) -> None:
    """Where a server counts no tokens they are estimated, so that the budget still holds."""
    choice, usage = completion.choices[0], completion.usage or Usage()
    call.result = {"reply": choice.message.model_dump(exclude_none=True), "finish_reason": choice.finish_reason}
    call.version = (completion.model or call.version)[:200]
    call.facts["prompt_tokens"] = usage.prompt_tokens or prompt_size
    call.facts["completion_tokens"] = usage.completion_tokens or len(str(call.result)) // _CHARACTERS_IN_A_TOKEN
    call.facts["tokens_estimated"] = not (usage.prompt_tokens and usage.completion_tokens)


def _complete(model: ModelSettings, prompt: dict[str, Any], call: Call) -> Completion:
    """We retry, and not the library, which would also retry a spent quota and keep its attempts off the record."""
    retried = call.facts["retried"] = []
    with _client(model) as client:
        while True:
            try:
                return _attempt(client, model, prompt, call.parameters)
            except ModelFailed as failure:
                wait = failure.wait if failure.wait is not None else _backoff(len(retried))
                if not failure.may_pass or len(retried) + 1 == _ATTEMPTS or wait > _LONGEST_WAIT:
                    raise
                retried.append(failure.fault)
            time.sleep(wait)


def _backoff(retries: int) -> float:
    return float(_FIRST_WAIT * 2**retries * random.uniform(0.75, 1))


def _client(model: ModelSettings) -> "openai.OpenAI":
    import openai

    if model.base_url == OPENAI_URL and not model.key:
        raise ModelFailed("settings", "HARMOLOG_MODEL needs OPENAI_API_KEY, or OPENAI_BASE_URL for another server.")
    # A prompt goes to the server that was named: not through a proxy if that is on this machine, and never onwards.
    local = urlsplit(model.base_url).hostname in ("localhost", "127.0.0.1", "::1")
    http = openai.DefaultHttpxClient(trust_env=not local, follow_redirects=False)
    return openai.OpenAI(
        api_key=model.key or "none", base_url=model.base_url, timeout=model.timeout, max_retries=0, http_client=http
    )


def _attempt(
    client: "openai.OpenAI", model: ModelSettings, prompt: dict[str, Any], parameters: dict[str, Any]
) -> Completion:
    import openai

    while True:
        try:
            response = client.chat.completions.with_raw_response.create(model=model.name, **prompt, **parameters)
            return completion_of(model.without_key(response.text))
        except openai.APIError as error:
            failure = failure_of(error, model)
            if not _adapt(parameters, failure, str(error.body)):
                raise failure from None


def _adapt(parameters: dict[str, Any], failure: ModelFailed, complaint: str) -> bool:
    """Changes the parameter that the server complains of, if any. No list of models could stay true."""
    named = [name for name in ("reasoning_effort", *parameters) if name in complaint and failure.fault == "rejected"]
    budget = next((name for name in ("max_completion_tokens", "max_tokens") if name in parameters), None)
    if "reasoning_effort" in named:
        # Some reasoning models take tools only with their reasoning off.
        untried, parameters["reasoning_effort"] = "reasoning_effort" not in parameters, "none"
        return untried
    if named:
        # Reasoning models take no temperature, and older servers know only `max_tokens`.
        value = parameters.pop(named[0])
        parameters |= {"max_tokens": value} if named[0] == "max_completion_tokens" else {}
        return True
    if budget and failure.fault in ("rejected", "overlong") and re.search(rf"\b{parameters[budget]}\b", complaint):
        # The reply's budget does not fit. With none, the server gives the reply what room there is.
        del parameters[budget]
        return True
    return False
