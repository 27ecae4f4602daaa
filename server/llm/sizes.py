"""JSON of a bounded size."""

import json
from typing import Any

MAX_CHARACTERS = 12_000
_LONGEST_TEXT = 500
_FEWEST_KEYS = 20


def bounded_json(value: Any) -> str:
    """Shortens lists until the whole fits. Each says how much of it is missing."""
    items = 400
    while len(text := compact_json(shortened(value, items))) > MAX_CHARACTERS:
        if items == 0:
            return compact_json({"error": "The result is too large. Ask for less."})
        items = items * 2 // 3
    return text


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def shortened(value: Any, items: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= _LONGEST_TEXT else value[:_LONGEST_TEXT] + "…"
    if isinstance(value, dict):
        keys = max(items, _FEWEST_KEYS)
        kept = {shortened(key, items): shortened(item, items) for key, item in list(value.items())[:keys]}
        return kept | ({"…": f"{len(value) - keys} more"} if len(value) > keys else {})
    if isinstance(value, list | tuple):
        more = [f"… {len(value) - items} more"] if len(value) > items else []
        return [*(shortened(item, items) for item in value[:items]), *more]
    return value
