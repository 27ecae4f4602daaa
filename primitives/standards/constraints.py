"""What a standard asks of one cell beyond its type and bounds, as a JSON Schema that the cell must meet."""

import json
import tomllib
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import jsonschema
from pydantic_core import SchemaError, SchemaValidator, core_schema

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import Schema, as_list, as_mapping, as_text

TEXT_FORMATS: dict[str, str] = tomllib.loads(Path(__file__).with_name("text_formats.toml").read_text("utf-8"))
BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
HOLD_ONE = {"not", "if", "then", "else", "items", "contains"}
HOLD_SEVERAL = {"allOf", "anyOf", "oneOf", "prefixItems"}
_ON_VALUES = {"type", "enum", "const", "multipleOf", "minLength", "maxLength", "pattern", "format", *BOUNDS}
_ON_LISTS = {"minItems", "maxItems", "uniqueItems", "minContains", "maxContains"}
_ON_OBJECTS = {"properties", "patternProperties", "additionalProperties", "propertyNames", "required"}
_DRAFTS = (jsonschema.Draft3Validator, jsonschema.Draft201909Validator, jsonschema.Draft202012Validator)
# Any other keyword is an annotation, which no validator heeds.
_CONSTRAINING = {keyword for draft in _DRAFTS for keyword in draft.VALIDATORS}


def cannot_honour(what: str) -> InputError:
    return InputError(f"Harmolog cannot make sure that an output meets {what}. Remove it, and check that yourself.")


def require_only(schema: Schema, honoured: Collection[str]) -> None:
    for keyword in schema:
        if keyword in _CONSTRAINING and keyword not in honoured:
            raise cannot_honour(f"the keyword {keyword!r}")


def cell_constraints(schema: object) -> Schema:
    """The keywords that bear on a cell, which is never an object. One that cannot be checked is refused."""
    keywords = as_mapping(schema, "A schema")
    require_only(keywords, _ON_VALUES | _ON_LISTS | _ON_OBJECTS | HOLD_ONE | HOLD_SEVERAL)
    if "format" in keywords and as_text(keywords["format"], "'format'") not in TEXT_FORMATS:
        raise cannot_honour(f"the format {keywords['format']!r}")
    if "pattern" in keywords:
        _search(as_text(keywords["pattern"], "'pattern'"))
    kept = {key: value for key, value in keywords.items() if key in _ON_VALUES | _ON_LISTS}
    for key in sorted(keywords.keys() & HOLD_ONE):
        kept[key] = cell_constraints(keywords[key])
    for key in sorted(keywords.keys() & HOLD_SEVERAL):
        kept[key] = [cell_constraints(part) for part in as_list(keywords[key], repr(key))]
    parts = list(filter(None, kept.pop("allOf", ())))
    return parts[0] if len(parts) == 1 and not kept else kept | ({"allOf": parts} if parts else {})


def json_number(number: float | Decimal) -> int | Fraction:
    """The number as a checker takes it: exact, since in floats 70.3 is no multiple of 0.1."""
    exact = Fraction(str(number))
    return int(exact) if exact.denominator == 1 else exact


def checker(constraints: Schema) -> Callable[[object], bool]:
    """Tells whether a JSON value meets the constraints."""
    return _checker(json.dumps(constraints, default=str))


@lru_cache(maxsize=1024)
def _checker(text: str) -> Callable[[object], bool]:
    # Filtered again, since a spec brings its own.
    schema = cell_constraints(json.loads(text, parse_float=Fraction))
    try:
        _Validator.check_schema(schema, format_checker=None)
    except jsonschema.SchemaError as error:
        raise InputError(f"Its {'.'.join(map(str, error.path))!r} is not valid: {error.message:.80}.") from None
    is_valid: Callable[[object], bool] = _Validator(schema).is_valid
    return is_valid


@lru_cache(maxsize=1024)
def _search(pattern: str) -> Callable[[str], bool]:
    """Pydantic's engine takes linear time, whatever the pattern. It lacks Python's `{,2}`, which the GDC writes."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern.replace("{,", "{0,"))).isinstance_python
    except (SchemaError, UnicodeError):
        raise cannot_honour(f"the pattern {pattern!r}, which is malformed, looks around or refers back") from None


def _pattern(validator: object, pattern: str, value: object, schema: object) -> Iterator[Exception]:
    if isinstance(value, str) and not _search(pattern)(value):
        yield jsonschema.ValidationError(pattern)


def _format(validator: object, name: str, value: object, schema: object) -> Iterator[Exception]:
    return _pattern(validator, TEXT_FORMATS[name], value, schema)


_OWN = {"pattern": _pattern, "format": _format}
_Validator: Any = jsonschema.validators.extend(_DRAFTS[-1], _OWN)  # type: ignore[no-untyped-call]
