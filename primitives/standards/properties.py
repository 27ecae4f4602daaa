"""One property of a JSON Schema, with its references written out, as an attribute. Other formats use its terms too."""

import math
from collections.abc import Iterator

from harmolog.primitives.standards.constraints import BOUNDS, cell_constraints, checker, json_number
from harmolog.primitives.standards.documents import Schema, as_list, as_text, as_texts
from harmolog.primitives.standards.standard import Attribute, AttributeType, bounds_list

_HAIR = 1e-12
_NO_CELL: dict[str, list[object]] = {"type": ["null", None, ["null"]], "const": [None], "enum": [[None]], "not": [{}]}
_TIMES = {"date": "%Y-%m-%d", "date-time": "%Y-%m-%dT%H:%M:%S[.%f]%z", "time": "%H:%M:%S[.%f]%z"}
# The keywords that an attribute's own fields can stand for.
_CARRIED = {"category": {"enum"}, "integer": BOUNDS, "number": BOUNDS, "date": {"format"}, "text": set()}


def layers(schema: Schema) -> list[Schema]:
    """All that the schema takes in by `allOf`, and then itself."""
    return [*(layer for part in schema.get("allOf", ()) for layer in layers(part)), schema]


def merged(schema: Schema) -> Schema:
    """The last word on each keyword. It may allow more than the schema does, and never less."""
    return {key: value for layer in layers(schema) for key, value in layer.items() if key != "allOf"}


def branches(schema: Schema) -> list[Schema]:
    """The alternatives, or else the items of a list, without those that no cell can fill."""
    parts = schema.get("oneOf") or schema.get("anyOf") or ([schema["items"]] if "items" in schema else [])
    return [part for part in parts if not _is_void(part)]


def forms(schema: Schema) -> list[Schema]:
    """The keywords of each form that a cell may take. A list counts as one of its items, and null is no form."""
    own = merged(schema)
    if "enum" in own or not own.keys() & {"oneOf", "anyOf", "items"}:
        return [] if _is_void(own) else [own]
    skipped = {"oneOf", "anyOf", "items", "title", "description"} | ({"type"} if "items" in own else set())
    inherited = {key: value for key, value in own.items() if key not in skipped}
    return [inherited | form for part in branches(own) for form in forms(part)]


def property_attribute(name: str, schema: Schema) -> Attribute:
    """The attribute's fields say roughly what the schema allows. Where they fall short, it keeps the constraints."""
    own, found, constraints = merged(schema), forms(schema), cell_constraints(schema)
    unlisted = [form for form in found if not _listed(form)]
    kind = _type(unlisted) if unlisted or not found else "category"
    many = _is_list(schema)
    carried = len(found) == 1 and _carries(kind, found[0], constraints)
    values = _values([] if kind == "text" else found, None if carried else constraints, many=many)
    deprecated = {value for form in found for value in _deprecated_values(form, own)}
    numeric = unlisted if kind in ("integer", "number") else []
    lowest = min((_limit(form, -1, kind) for form in numeric), default=math.inf)
    highest = max((_limit(form, 1, kind) for form in numeric), default=math.inf)
    return Attribute(
        name=name,
        type=kind,
        description=describe(name, own),
        values=values,
        deprecated_values=tuple(value for value in values if value in deprecated),
        labels={value: label for form in found for value, label in _labels(form, own) if value in values},
        deprecated=own.get("deprecated") is True,
        minimum=lowest if math.isfinite(lowest) else None,
        maximum=highest if math.isfinite(highest) else None,
        many=many,
        time_format=_time_format(unlisted),
        constraints={} if (carried or kind == "category") and not bounds_list(constraints) else constraints,
    )


def describe(name: str, keywords: Schema) -> str:
    """The title and description as one line, without a title that only repeats the name."""
    parts = (keywords.get(key) for key in ("title", "description"))
    texts = (" ".join(part.split()) for part in parts if isinstance(part, str))
    return ": ".join(dict.fromkeys(text for text in texts if text and text != name))


def takes_null(schema: Schema) -> bool:
    own = merged(schema)
    return "null" in str(own.get("type")) or any(map(takes_null, own.get("oneOf") or own.get("anyOf") or ()))


def _is_void(schema: Schema) -> bool:
    return any(value in _NO_CELL.get(key, ()) for key, value in merged(schema).items())


def _is_list(schema: Schema) -> bool:
    own = merged(schema)
    return "items" in own or "array" in _types(own) or any(map(_is_list, branches(own)))


def _types(form: Schema) -> set[str]:
    declared = form.get("type")
    return set(as_texts(declared if isinstance(declared, list) else [declared], "'type'")) - {"null"}


def _listed(form: Schema) -> list[object]:
    listed = [form["const"]] if "const" in form else as_list(form.get("enum"), "'enum'")
    return listed or ([True, False] if _types(form) == {"boolean"} else [])


def _type(unlisted: list[Schema]) -> AttributeType:
    types = {kind for form in unlisted for kind in _types(form) or {"number" if form.keys() & BOUNDS else "string"}}
    if types and types <= {"integer", "number", "boolean"}:
        return "number" if "number" in types else "integer"
    return "date" if "%d" in (_time_format(unlisted) or "") else "text"


def _time_format(unlisted: list[Schema]) -> str | None:
    formats = {_TIMES.get(form.get("format", "")) for form in unlisted}
    return formats.pop() if len(formats) == 1 else None


def _carries(kind: AttributeType, form: Schema, schema: Schema) -> bool:
    """Whether the attribute's fields, made from its one form, say all that the schema does."""
    rest = {key: value for key, value in schema.items() if (key, value) != ("type", "array")}
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in rest.pop(key, ()) if not _is_void(part)]
    parts += [rest.pop("items")] if "items" in rest else []
    same = all(key in {"type", *_CARRIED[kind]} and form.get(key) == value for key, value in rest.items())
    return same and _types(form) != {"object"} and all(_carries(kind, form, part) for part in parts)


def _values(found: list[Schema], constraints: Schema | None, *, many: bool) -> tuple[str, ...]:
    """The listed values that meet the constraints; or with none, that are of their form's type."""
    kept = []
    for form in filter(_listed, found):
        meets = checker(constraints or ({"type": sorted(_types(form))} if _types(form) else {}))
        for value in _listed(form):
            text = as_text(value, "'enum'")
            exact = json_number(value) if isinstance(value, float) and math.isfinite(value) else value
            if meets([exact] if many and constraints else exact) or (not constraints and meets(text)):
                kept.append(text)
    return as_texts(kept, "'enum'")


def _limit(form: Schema, sign: int, kind: AttributeType) -> float:
    """The upper bound, or for -1 the lower. An exclusive one moves inward: to the next whole number, or by a hair."""
    side = "Maximum" if sign > 0 else "Minimum"
    limit: float = sign * form.get(side.lower(), sign * math.inf)
    if (edge := form.get(f"exclusive{side}")) is not None:
        inward = math.ceil(sign * edge) - 1 if kind == "integer" else sign * edge - _HAIR * max(1, abs(edge))
        limit = min(limit, inward)
    return sign * limit


def _deprecated_values(form: Schema, own: Schema) -> tuple[str, ...]:
    whole = form.get("deprecated") is True and own.get("deprecated") is not True
    return as_texts(_listed(form) if whole else form.get("deprecated_enum"), "'deprecated_enum'")


def _labels(form: Schema, own: Schema) -> Iterator[tuple[str, str]]:
    values, names = _listed(form), form.get("enumNames")
    label = form.get("title") or form.get("description")
    if not isinstance(names, list):
        names = [label] if isinstance(label, str) and label not in (own.get("title"), own.get("description")) else []
    for value, name in zip(values, names, strict=True) if len(values) == len(names) else ():
        if as_text(name, "'enumNames'") not in ("", as_text(value, "'enum'")):
            yield as_text(value, "'enum'"), as_text(name, "'enumNames'")
