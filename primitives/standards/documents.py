"""JSON and YAML documents, parsed so that `No`, `010` and `2020-01-01` stay the text that was typed."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from harmolog.primitives.errors import InputError

Schema = dict[str, Any]
MAX_DEPTH = 100
MAX_YAML_PARTS = 1_000_000


class _Loader(yaml.CSafeLoader):
    """YAML with JSON's scalars only."""


_Loader.yaml_implicit_resolvers = {}
for _tag, _pattern in {
    "null": r"null|~|",
    "bool": r"true|false|True|False",
    "int": r"-?(0|[1-9][0-9]{0,17})",
    "float": r"-?(0|[1-9][0-9]*)\.(0|[0-9]*[1-9])",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def parse_json(text: str, place: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{place} is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{place} is nested too deeply, or holds a number too long, to be a dictionary.") from None


def parse_yaml(text: str, place: str) -> object:
    try:
        _check_shape(text, place)
        return yaml.load(text, _Loader)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{place} is not valid YAML{line}: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"{place} is not valid YAML: {' '.join(str(error).split())}.") from None


def _check_shape(text: str, place: str) -> None:
    """libyaml recurses in C, where too deep a document would end the process; and aliases can multiply a small one."""
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    parts = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, parts))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = parts - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
        elif isinstance(event, yaml.AliasEvent) and event.anchor not in sizes:
            raise InputError(f"{place} uses the alias *{event.anchor} before its anchor is complete.")
        parts += sizes[event.anchor] if isinstance(event, yaml.ScalarEvent | yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH or parts > MAX_YAML_PARTS:
            raise InputError(f"{place} is over {MAX_DEPTH} levels deep or unfolds to over {MAX_YAML_PARTS:,} parts.")


@contextmanager
def inside(place: str) -> Iterator[None]:
    """Names the part of a document in which a refusal arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def as_mapping(value: object, what: str) -> Schema:
    """A part that must be an object if it is there."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise InputError(f"{what} should be an object of names and values.")
    return {as_text(key, what): item for key, item in value.items()}


def as_list(value: object, what: str) -> list[Any]:
    """A part that must be a list if it is there."""
    if value is None:
        return []
    if not isinstance(value, list):
        raise InputError(f"{what} should be a list.")
    return value


def as_text(value: object, what: str) -> str:
    """A single value, as a cell would hold it."""
    if isinstance(value, dict | list | set | bytes):
        raise InputError(f"{what} should hold text or a number, not a list or an object.")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def as_texts(value: object, what: str) -> tuple[str, ...]:
    """The distinct values of a list, without empty ones."""
    return tuple(dict.fromkeys(filter(None, (as_text(item, what) for item in as_list(value, what)))))


def as_number(value: object) -> float | None:
    """A bound, typed as a number or as text. An infinite one is none."""
    if value is None or value == "" or isinstance(value, bool):
        return None
    try:
        number = float(as_text(value, "A bound"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise InputError(f"Its bound {value!r:.40} is not a number. Give a plain number, or none.")
    return (int(number) if number.is_integer() else number) if math.isfinite(number) else None
