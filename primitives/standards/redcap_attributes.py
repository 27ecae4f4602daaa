"""REDCap fields as attributes, with the codes and column names that an import into REDCap takes."""

import re

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.properties import bound
from harmolog.primitives.standards.redcap import Field
from harmolog.primitives.standards.standard import Attribute, AttributeType
from harmolog.primitives.standards.stated_units import with_stated_unit

_TICKS = {"1": "Yes", "0": "No"}
_SLIDER_RANGE = ("0", "100")


def redcap_attributes(fields: list[Field]) -> list[Attribute]:
    """The first field is the record's id. A checkbox gives the field itself, then a column for each choice."""
    attributes: list[Attribute] = []
    for field in fields:
        if field.type != "descriptive":
            attributes.append(_attribute(field, first=not attributes))
        if field.type == "checkbox":
            attributes += [_tick(field, code) for code in field.choices]
    return attributes


def _attribute(field: Field, *, first: bool) -> Attribute:
    kind = _type(field)
    low, high = _SLIDER_RANGE if field.type == "slider" else ("", "")
    numeric = kind in ("integer", "number")
    attribute = Attribute(
        name=field.name,
        type=kind,
        node=field.form or None,
        description=f"{field.label} ({field.note})" if field.note else field.label,
        values=tuple(field.choices),
        labels={code: label for code, label in field.choices.items() if label != code},
        minimum=_bound(field, field.minimum or low) if numeric else None,
        maximum=_bound(field, field.maximum or high) if numeric else None,
        identifier=first and field.type == "text" and kind != "date",
    )
    return with_stated_unit(attribute)


def _bound(field: Field, text: str) -> float | None:
    """A bound piped from another field, as `[age]`, differs by record. `1,000` is ambiguous."""
    if text.startswith("["):
        return None
    decimal_comma = "comma" in field.validation or not re.search(r",\d{3}$", text)
    try:
        return bound(text.replace(",", ".") if decimal_comma else text)
    except InputError:
        raise InputError(f"REDCap field {field.name!r} has the bound {text!r}. Give a plain number, or none.") from None


def _tick(field: Field, code: str) -> Attribute:
    return Attribute(
        name=field.checkbox_column(code),
        type="category",
        node=field.form or None,
        description=f"{field.label}: {field.choices[code]}",
        values=tuple(_TICKS),
        labels=_TICKS,
    )


def _type(field: Field) -> AttributeType:
    if field.choices:
        return "category"
    if field.type == "slider" or field.validation in ("integer", "int"):
        return "integer"
    if field.type == "calc" or field.validation.startswith(("number", "float")):
        return "number"
    return "date" if field.validation.startswith("date") else "text"
