"""What a typed name or value means. Only letter case and surrounding space are forgiven."""

import unicodedata
from collections.abc import Collection

from harmolog.primitives.engine.conversion import check_cell, convert_written
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.standards.standard import Attribute


def same_text(known: str, typed: str) -> bool:
    # A spreadsheet guards what looks like a formula with an apostrophe.
    return plain(known) in (plain(typed), plain(typed.removeprefix("'")))


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def meant(typed: str, known: Collection[str]) -> list[str]:
    """The very text if it is known, or else all that differ from it only in case and spacing."""
    return [typed] if typed in known else [text for text in known if same_text(text, typed)]


def permissible_value(typed: str, attribute: Attribute) -> str | None:
    """The output text that an answer's target stands for, if the attribute permits it."""
    if typed in attribute.values and typed not in attribute.deprecated_values:
        return typed
    found = meant(typed, attribute.values)
    current = [value for value in found if value not in attribute.deprecated_values] or found
    labelled = [code for code, label in attribute.labels.items() if same_text(label, typed)]
    if len(current or labelled) == 1:
        return (current or labelled)[0]
    if attribute.type == "category":
        return None
    return typed if attribute.takes_any_text else convert_written(typed.strip(), attribute).text


def value_target(typed: str, attribute: Attribute) -> str | None:
    if not typed.strip():
        return None
    if target := permissible_value(typed, attribute):
        return target
    if attribute.type == "category":
        raise UnknownName("permissible value", typed, attribute.values, place=attribute.name)
    in_unit = f" Give it in {attribute.unit}." if attribute.unit else ""
    raise InputError(f"{typed!r} {check_cell(typed, attribute)}, so it cannot stand in {attribute.name}.{in_unit}")
