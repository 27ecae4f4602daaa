"""The options that say how to read a file."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables.table import Reading


def reading_from(more: Sequence[str] | None, **choices: Any) -> Reading | None:
    for choice in more or ():
        name, equals, value = choice.partition("=")
        name = name.strip().replace("-", "_")
        if not equals:
            raise InputError(f"--read takes NAME=VALUE, not {choice!r}.")
        if name not in Reading.model_fields:
            raise UnknownName("choice in reading", name, Reading.model_fields)
        choices[name] = value
        if value.startswith(("[", "{")):
            with suppress(ValueError):
                choices[name] = json.loads(value)
    chosen = {name: value for name, value in choices.items() if value is not None}
    return Reading(**chosen) if chosen else None
