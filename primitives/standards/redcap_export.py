"""Reading a REDCap export with its data dictionary."""

import re

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.redcap import Field, redcap_fields
from harmolog.primitives.tables.table import Reading, Table

# REDCap's own words, so that a raw export and one with labels read alike. An unticked box is not the answer "No".
_CHECKBOX = {"0": "Unchecked", "1": "Checked"}
_FORM_STATUS = {"0": "Incomplete", "1": "Unverified", "2": "Complete"}


def with_dictionary(reading: Reading | None, dictionary: Table) -> Reading:
    """`reading` with the dictionary's codes and labels in it, so that a replay needs no second file."""
    reading = reading or Reading()
    fields = [field for field in redcap_fields(dictionary) if field.type != "descriptive"]
    if not fields:
        raise InputError("The REDCap dictionary has no fields. Download it from REDCap again.")
    labels = {f"{field.form}_complete": _FORM_STATUS for field in fields if field.form}
    descriptions = {}
    for field in fields:
        for column, description in _columns(field).items():
            descriptions[column] = description
            if field.choices:
                labels[column] = _CHECKBOX if field.type == "checkbox" else field.choices
    marked = _marked_as_identifying(dictionary)
    # A project's first field is its record id.
    identifiers = [
        column for field in fields if field is fields[0] or field.name in marked for column in _columns(field)
    ]
    return reading.model_copy(
        update={
            "labels": labels | reading.labels,
            "descriptions": descriptions | reading.descriptions,
            "identifiers": tuple(dict.fromkeys([*identifiers, *reading.identifiers])),
        }
    )


def _columns(field: Field) -> dict[str, str]:
    """The columns that the field has in an export, each with its description."""
    if field.type == "checkbox":
        return {field.checkbox_column(code): f"{field.label}: {choice}" for code, choice in field.choices.items()}
    return {field.name: f"{field.label} ({field.note})" if field.note else field.label}


def _marked_as_identifying(dictionary: Table) -> set[str]:
    columns = {re.sub("[^a-z]", "", name.lower()): dictionary.cells[name] for name in dictionary.cells.column_names}
    names = columns.get("variablefieldname", columns.get("fieldname"))
    if names is None or "identifier" not in columns:
        return set()
    pairs = zip(names.to_pylist(), columns["identifier"].to_pylist(), strict=True)
    return {name.strip() for name, mark in pairs if mark.strip().lower() in ("y", "yes", "1")}
