"""What a typed name or value means. Only letter case and surrounding space are forgiven."""

import unicodedata
from collections.abc import Collection

from harmolog.primitives.engine.conversion import BAR, check_cell, convert_written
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
    if attribute.many and BAR in typed and not attribute.takes_any_text:
        return _permissible_list(typed, attribute)
    if attribute.type == "category" or attribute.coding:
        return None
    return typed if attribute.takes_any_text else convert_written(typed.strip(), attribute).text


def _permissible_list(typed: str, attribute: Attribute) -> str | None:
    alone = attribute.model_copy(update={"constraints": {}})
    parts = [permissible_value(part.strip(), alone) for part in typed.split(BAR)]
    text = BAR.join(dict.fromkeys(part or "" for part in parts))
    return None if check_cell(text, attribute) else text


def value_target(typed: str, attribute: Attribute) -> str | None:
    if not typed.strip():
        return None
    if target := permissible_value(typed, attribute):
        return target
    parts = [part.strip() for part in typed.split(BAR)]
    unknown = [part for part in parts if not permissible_value(part, attribute)]
    if parts[1:] and not unknown and not attribute.many:
        raise InputError(f"{attribute.name} takes one value, so it cannot be {typed!r}. Choose one, or split the rows.")
    if attribute.type == "category" and unknown:
        raise UnknownName(
            "permissible value", unknown[0] if attribute.many else typed, attribute.values, place=attribute.name
        )
    if attribute.coding:
        raise InputError(f"{attribute.name} takes a concept only for a value of a column. Make one with a transform.")
    in_unit = f" Give it in {attribute.unit}." if attribute.unit else ""
    raise InputError(f"{typed!r} {check_cell(typed, attribute)}, so it cannot stand in {attribute.name}.{in_unit}")
