"""One property of a JSON Schema as an attribute. GDC's dictionary is written in the same terms."""

import math
from dataclasses import dataclass
from typing import Literal

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import Schema, as_list, as_text
from harmolog.primitives.standards.references import MAX_CHAIN, Located, References
from harmolog.primitives.standards.standard import Attribute, AttributeType

BOOLEANS = ("true", "false")
_HAIR = 1e-12
_NULLS: dict[str, tuple[object, ...]] = {"type": ("null", None, ["null"]), "const": (None,), "enum": ([None],)}


@dataclass(frozen=True)
class _Form:
    """One of the forms that a property's value may take."""

    types: frozenset[str]
    values: tuple[str, ...]
    keywords: Schema


def property_attribute(name: str, piece: Located, references: References) -> Attribute:
    """A list of values counts as one of its items, since a cell holds one."""
    try:
        keywords = {key: value.schema for key, value in references.keywords(piece).items()}
        return _attribute(name, keywords, [_form(found) for found in _alternatives(piece, references)])
    except InputError as error:
        raise InputError(f"Property {name!r}: {error}") from None


def _alternatives(piece: Located, references: References, depth: int = 0) -> list[dict[str, Located]]:
    """The keywords of each form that the piece allows, through `oneOf`, `anyOf` and `items`. Null is no form."""
    keywords = references.keywords(piece)
    if depth > MAX_CHAIN:
        raise InputError("Its alternatives go round in a circle. Break the circle.")
    parts = [] if "properties" in keywords or "enum" in keywords else branches(keywords)
    if not parts:
        return [] if _is_null(keywords) else [keywords]
    skipped = {"oneOf", "anyOf", "items", "title", "description"} | ({"type"} if "items" in keywords else set())
    inherited = {key: value for key, value in keywords.items() if key not in skipped}
    return [inherited | found for part in parts for found in _alternatives(part, references, depth + 1)]


def bound(value: object) -> float | None:
    """A bound, typed as a number or as text. An infinite one is none."""
    if value is None or value == "" or isinstance(value, bool):
        return None
    try:
        number = float(as_text(value, "A bound"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise InputError(f"Its bound {value!r:.40} is not a number. Give a plain number, or none.")
    return number if math.isfinite(number) else None


def limit(keywords: Schema, side: Literal["minimum", "maximum"], *, whole: bool) -> float | None:
    """Our bounds are inclusive, so an exclusive one moves inward: to the next whole number, or by a hair."""
    exclusive = keywords.get(f"exclusive{side.title()}")
    edge = bound(keywords.get(side) if exclusive is True else exclusive)
    if edge is None:
        return bound(keywords.get(side))
    inward = 1 if side == "minimum" else -1
    return inward * (math.floor(inward * edge) + 1) if whole else edge + inward * _HAIR * max(1, abs(edge))


def branches(keywords: dict[str, Located]) -> list[Located]:
    """The schemas under `oneOf`, `anyOf` or `items`."""
    for key in ("oneOf", "anyOf", "items"):
        if found := keywords.get(key):
            single = key == "items" and not isinstance(found.schema, list)
            return [found] if single else [Located(part, found.document) for part in as_list(found.schema, repr(key))]
    return []


def _is_null(keywords: dict[str, Located]) -> bool:
    return any(key in keywords and keywords[key].schema in nulls for key, nulls in _NULLS.items())


def _form(found: dict[str, Located]) -> _Form:
    keywords = {key: value.schema for key, value in found.items()}
    declared = keywords.get("type")
    types = {as_text(item, "'type'") for item in (declared if isinstance(declared, list) else [declared])} - {
        "",
        "null",
    }
    listed = [keywords["const"]] if "const" in keywords else as_list(keywords.get("enum"), "'enum'")
    values = tuple(filter(None, (as_text(value, "'enum'") for value in listed)))
    return _Form(frozenset(types), values or (BOOLEANS if types == {"boolean"} else ()), keywords)


def _attribute(name: str, keywords: Schema, forms: list[_Form]) -> Attribute:
    kind = _type(forms)
    listed = forms if kind == "category" else []
    values = tuple(dict.fromkeys(value for form in listed for value in form.values))
    deprecated = {value for form in listed for value in _deprecated_values(form, keywords)}
    numeric = [form for form in forms if not form.values] if kind in ("integer", "number") else []
    lows = [limit(form.keywords, "minimum", whole=kind == "integer") for form in numeric]
    highs = [limit(form.keywords, "maximum", whole=kind == "integer") for form in numeric]
    return Attribute(
        name=name,
        type=kind,
        description=describe(name, keywords),
        values=values,
        deprecated_values=tuple(value for value in values if value in deprecated),
        labels={
            value: label for form in listed for value, label in _labels(form, keywords) if label not in ("", value)
        },
        deprecated=keywords.get("deprecated") is True,
        minimum=None if None in lows else min((low for low in lows if low is not None), default=None),
        maximum=None if None in highs else max((high for high in highs if high is not None), default=None),
    )


def describe(name: str, keywords: Schema) -> str:
    """The title and description as one line, without a title that only repeats the name."""
    parts = (keywords.get(key) for key in ("title", "description"))
    texts = (" ".join(part.split()) for part in parts if isinstance(part, str))
    return ": ".join(dict.fromkeys(text for text in texts if text and text != name))


def _type(forms: list[_Form]) -> AttributeType:
    unlisted = [form for form in forms if not form.values]
    if forms and not unlisted:
        return "category"
    types = {kind for form in unlisted for kind in form.types or {"any"}}
    if types and types <= {"integer", "number"}:
        return "number" if "number" in types else "integer"
    dated = unlisted and all(form.keywords.get("format") in ("date", "date-time") for form in unlisted)
    return "date" if dated else "text"


def _deprecated_values(form: _Form, keywords: Schema) -> list[str]:
    if form.keywords.get("deprecated") is True and keywords.get("deprecated") is not True:
        return list(form.values)
    listed = as_list(form.keywords.get("deprecated_enum"), "'deprecated_enum'")
    return [as_text(value, "'deprecated_enum'") for value in listed]


def _labels(form: _Form, keywords: Schema) -> list[tuple[str, str]]:
    names = form.keywords.get("enumNames")
    if isinstance(names, list) and len(names) == len(form.values):
        return [(value, as_text(name, "'enumNames'")) for value, name in zip(form.values, names, strict=True)]
    label = form.keywords.get("title") or form.keywords.get("description")
    own = isinstance(label, str) and label not in (keywords.get("title"), keywords.get("description"))
    return [(form.values[0], str(label))] if own and len(form.values) == 1 else []
