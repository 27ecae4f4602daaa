"""Our namespaces, and a node's fields as PROV attributes that every format can hold."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from prov.constants import PROV
from prov.identifier import Namespace, QualifiedName

ID = Namespace("id", "urn:harmolog:id:")
TERM = Namespace("harmolog", "urn:harmolog:term:")
PAYLOAD = Namespace("payload", "urn:harmolog:payload:")
RECORD = Namespace("record", "urn:harmolog:record:")
NAMESPACES = (ID, TERM, PAYLOAD, RECORD)

Attribute = tuple[QualifiedName, Any]

_PROV_TYPES = {"spec": ("Plan", "Collection"), "person": ("Person",)}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# XML 1.0 cannot hold most control characters at all, and readers of text formats fold the rarer line ends.
_FRAGILE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def types_of(type: str, kind: str) -> list[Attribute]:
    general = _PROV_TYPES.get(type, ("SoftwareAgent",) if kind == "agent" else ())
    return [(PROV["type"], name) for name in (TERM[type.capitalize()], *(PROV[name] for name in general))]


def is_plain(value: object) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and not _FRAGILE.search(value))


def attributes_of(namespace: Namespace, fields: Mapping[str, Any]) -> Iterator[Attribute]:
    """A plain value goes under its own name. Any other goes as JSON text, under `NAME_json`."""
    unnamed = {}
    for name, value in fields.items():
        if not _NAME.fullmatch(name) or name.endswith("_json") or name == "other":
            unnamed[name] = value
        elif is_plain(value):
            yield namespace[name], value
        elif value is not None:
            yield namespace[f"{name}_json"], _json(value)
    if unnamed:
        yield namespace["other_json"], _json(unnamed)


def _json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return _FRAGILE.sub(lambda found: f"\\u{ord(found.group()):04x}", text)
