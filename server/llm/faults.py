"""What can go wrong with a model, and whether trying again can help."""

import re
from typing import TYPE_CHECKING, Literal

from harmolog.primitives.errors import InputError
from harmolog.server.llm.settings import ModelSettings

if TYPE_CHECKING:
    import openai

Fault = Literal[
    "settings",
    "unreachable",
    "timeout",
    "rate limit",
    "quota",
    "server error",
    "rejected",
    "overlong",
    "refusal",
    "cut off",
    "bad reply",
    "unreliable",
    "budget",
]
_PASSING: tuple[Fault, ...] = ("unreachable", "timeout", "rate limit", "server error")
# OpenAI has a code for it. Compatible servers each have their own words.
_OVERLONG = re.compile(
    r"context[_ ](length|size|window)|(too many|maximum number of) tokens|prompt is too long|request too large", re.I
)


class ModelFailed(InputError):
    """A model gave no usable reply. The message says why, and never holds the key."""

    def __init__(self, fault: Fault, message: str, *, wait: float | None = None) -> None:
        super().__init__(message)
        self.fault, self.wait = fault, wait
        """`wait` is how many seconds the server asked us to stay away."""

    @property
    def may_pass(self) -> bool:
        return self.fault in _PASSING


def failure_of(error: "openai.APIError", model: ModelSettings) -> ModelFailed:
    import openai

    if isinstance(error, openai.APITimeoutError):
        advice = "HARMOLOG_MODEL_TIMEOUT sets how long to wait."
        return ModelFailed("timeout", f"Model {model.name} gave no reply in {model.timeout:g} seconds. {advice}")
    if isinstance(error, openai.APIStatusError):
        return _status_failure(error, model)
    return ModelFailed("unreachable", f"The model's server, {model.server}, cannot be reached. Check OPENAI_BASE_URL.")


def _status_failure(error: "openai.APIStatusError", model: ModelSettings) -> ModelFailed:
    status, server = error.status_code, f"The model's server, {model.server},"
    if status in (401, 403):
        # The server's own words are left out, because they quote a part of the key.
        return ModelFailed("settings", f"{server} refused access (HTTP {status}). Check OPENAI_API_KEY.")
    if "insufficient_quota" in (error.code, error.type) or status == 402:
        return ModelFailed("quota", f"{server} says that the account's quota is spent. Check its plan and billing.")
    if status == 413 or (status < 500 and _OVERLONG.search(str(error.body))):
        return ModelFailed("overlong", f"The prompt is too long for the context of model {model.name}.")
    if status == 429:
        return ModelFailed("rate limit", f"{server} limits the rate of calls. Try later.", wait=_wait(error))
    if status in (408, 409) or status >= 500:
        return ModelFailed("server error", f"{server} failed (HTTP {status}). Try later.", wait=_wait(error))
    if status == 404:
        return ModelFailed("settings", f"{server} has no model {model.name}. Check HARMOLOG_MODEL and OPENAI_BASE_URL.")
    said = _words(error.body)
    detail = f": {ascii(model.without_key(said))[1:-1][:300].rstrip('.')}" if said else ""
    return ModelFailed("rejected", f"{server} rejected the request (HTTP {status}){detail}.")


def _words(body: object) -> str:
    """Servers wrap their message in an `error`, in a list, or in both."""
    if isinstance(body, dict):
        return _words(body.get("message") or body.get("error"))
    if isinstance(body, list):
        return " ".join(map(_words, body))
    return body if isinstance(body, str) else ""


def _wait(error: "openai.APIStatusError") -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", given := error.response.headers.get(header, "")):
            return float(given) * unit
    return None
