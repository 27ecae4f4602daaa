"""Which model to call, and within what limits."""

import math
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
# Local servers take any placeholder as a key, and hiding `x` or `none` would garble every text.
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class ModelSettings:
    name: str
    base_url: str = field(repr=False)
    key: str = field(default="", repr=False)
    timeout: float = 120
    """Seconds to wait for one reply."""
    max_calls: int = 30
    max_tokens: int = 400_000
    """This and `max_calls` are the budget of one command, or of one turn of a conversation."""

    @property
    def agent(self) -> Agent:
        return Agent("model", self.name)

    @property
    def server(self) -> str:
        """The host and port alone, since an address can hold a password."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    def without_key(self, text: str) -> str:
        return _without(self.key, text)


def without_any_key(text: str) -> str:
    """For what a person typed, whether or not a model is on."""
    return _without(os.environ.get("OPENAI_API_KEY", "").strip(), text)


def _without(key: str, text: str) -> str:
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text


def configured_model() -> ModelSettings | None:
    """None unless HARMOLOG_MODEL names a model. A key alone turns nothing on."""
    name = os.environ.get("HARMOLOG_MODEL", "").strip()
    if not name:
        return None
    return ModelSettings(
        name=name,
        base_url=_address(os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL),
        key=_key(os.environ.get("OPENAI_API_KEY", "").strip()),
        timeout=_positive("HARMOLOG_MODEL_TIMEOUT", ModelSettings.timeout),
        max_calls=math.ceil(_positive("HARMOLOG_MODEL_CALLS", ModelSettings.max_calls)),
        max_tokens=math.ceil(_positive("HARMOLOG_MODEL_TOKENS", ModelSettings.max_tokens)),
    )


def _address(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    except ValueError:
        pass
    raise InputError("OPENAI_BASE_URL is not an http or https address. It should look like http://localhost:8080/v1")


def _key(key: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise InputError("OPENAI_API_KEY holds a line break or another character that no key has. Set it again.")
    return key


def _positive(setting: str, default: float) -> float:
    text = os.environ.get(setting, "").strip()
    try:
        if 0 < (number := float(text or default)) < 1e9:
            return number
    except ValueError:
        pass
    raise InputError(f"{setting} must be a number above zero, not {text!r}.")
