"""A typed value as cell text, spelled the same whichever format it came from."""

import datetime as dt
import json
import math


def value_text(value: object) -> str:
    """Whole numbers have no decimal point, dates are ISO 8601, midnight is left off, and no value is no text."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():
            return _float_text(value)
        case dt.datetime() if value.tzinfo is None and value.time() == dt.time():
            return value.date().isoformat()
        case dt.date() | dt.time():
            return value.isoformat()
        case bytes():
            return value.decode()
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=value_text)
    return str(value)


def _float_text(value: float) -> str:
    if math.isnan(value):
        return ""
    return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(float(value))
