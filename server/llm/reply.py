"""A model's reply, read with no trust in its shape."""

import json
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from harmolog.server.llm.faults import ModelFailed

Message = dict[str, Any]
"""One message of a prompt, as Chat Completions takes it."""
Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may not be valid."""


@dataclass(frozen=True)
class Reply:
    text: str
    tool_calls: tuple[ToolCall, ...]
    call: str
    """The id of the call's record."""
    result: str
    """The id of the reply's record. What follows from the reply derives from it, with the role `evidence`."""

    def message(self) -> Message:
        """The reply as the next prompt repeats it."""
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in self.tool_calls
        ]
        return {"role": "assistant", "content": self.text or None, **({"tool_calls": calls} if calls else {})}

    def parsed(self, shape: type[Shape]) -> Shape:
        """The JSON object in the text, which models often wrap in a fence or a sentence."""
        try:
            return shape.model_validate_json(self.text[self.text.find("{") : self.text.rfind("}") + 1])
        except ValidationError:
            raise ModelFailed("bad reply", "The model's reply was not the JSON that was asked for.") from None


class _Function(BaseModel):
    name: str
    arguments: str | None = None


class _ToolCall(BaseModel):
    id: str | None = None
    function: _Function


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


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

    @property
    def text(self) -> str:
        return self.choices[0].message.content or ""

    def tool_calls(self) -> tuple[ToolCall, ...]:
        """Some compatible servers leave out the id."""
        calls = enumerate(self.choices[0].message.tool_calls or ())
        return tuple(ToolCall(c.id or f"call_{i}", c.function.name, c.function.arguments or "{}") for i, c in calls)

    def check(self) -> None:
        choice = self.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise ModelFailed("refusal", "The model refused to reply.")
        if choice.finish_reason == "length":
            raise ModelFailed("cut off", "The model's reply was cut off at its limit of tokens.")
        if not self.text.strip() and not choice.message.tool_calls:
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
        return {_storable(key): json.dumps(v) if _is_object(key, v) else _storable(v) for key, v in value.items()}
    return [_storable(item) for item in value] if isinstance(value, list) else value


def _is_object(key: str, value: Any) -> bool:
    """Some compatible servers give a tool's arguments as an object, where the API has a string."""
    return key == "arguments" and not isinstance(value, str | None)
