"""A model's reply, read with no trust in its shape."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from harmolog.server.llm.faults import ModelFailed

Message = dict[str, Any]
"""One message of a prompt, as Chat Completions takes it."""
Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class Reply:
    text: str
    tool_calls: Sequence["ToolCall"]
    message: Message
    """The reply as it came, for the next prompt: servers demand their own fields back, such as signed reasoning."""
    call: str
    """The id of the call's record."""
    result: str
    """The id of the reply's record. What follows from the reply derives from it, with the role `evidence`."""

    def parsed(self, shape: type[Shape]) -> Shape:
        """The JSON object in the text, which models often wrap in a fence or a sentence."""
        try:
            return shape.model_validate_json(self.text[self.text.find("{") : self.text.rfind("}") + 1])
        except ValidationError:
            raise ModelFailed("bad reply", "The model's reply was not the JSON that was asked for.") from None


def _as_json(given: object) -> str:
    return given if given and isinstance(given, str) else json.dumps(given or {})


class _Function(BaseModel, extra="allow"):
    name: str
    arguments: Annotated[str, BeforeValidator(_as_json)] = "{}"
    """JSON as the model wrote it, which may not be valid. Some compatible servers give an object."""


class ToolCall(BaseModel, extra="allow"):
    id: str | None = None
    type: str = "function"
    function: _Function


class _Message(BaseModel, extra="allow"):
    role: str = "assistant"
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[ToolCall] | None = None

    def model_post_init(self, context: object) -> None:
        """Some compatible servers leave out the ids."""
        for index, call in enumerate(self.tool_calls or ()):
            call.id = call.id or f"call_{index}"


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = Field(default=None, ge=0, lt=10**9)
    completion_tokens: int | None = Field(default=None, ge=0, lt=10**9)


class Completion(BaseModel):
    """The parts of a response that we read."""

    model: str | None = None
    choices: list[_Choice] = Field(min_length=1)
    usage: Usage | None = None

    def reply(self, call: str, result: str) -> Reply:
        message = self.choices[0].message
        whole = {"content": None} | message.model_dump(exclude_none=True)
        return Reply(message.content or "", message.tool_calls or (), whole, call, result)

    def check(self) -> None:
        choice = self.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise ModelFailed("refusal", "The model refused to reply.")
        if choice.finish_reason == "length":
            raise ModelFailed("cut off", "The model's reply was cut off at its limit of tokens.")
        if not (choice.message.content or "").strip() and not choice.message.tool_calls:
            raise ModelFailed("bad reply", "The model's reply was empty.")


def completion_of(body: str) -> Completion:
    try:
        return Completion.model_validate(_storable(json.loads(body)))
    except (ValueError, RecursionError):
        raise ModelFailed("bad reply", "The model's server sent something other than a chat completion.") from None


def _storable(value: Any) -> Any:
    """Postgres stores no NUL, and no half of a surrogate pair."""
    if isinstance(value, str):
        return value.replace("\0", "").encode(errors="replace").decode()
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    return [_storable(item) for item in value] if isinstance(value, list) else value
