"""Reading a REDCap export with its data dictionary."""

from contextlib import suppress

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.readers.redcap import is_dictionary, redcap_fields
from harmolog.primitives.tables.table import Reading, Table

# REDCap's own words, so that a raw export and one with labels read alike. An unticked box is not the answer "No".
_CHECKBOX = {"0": "Unchecked", "1": "Checked"}
_FORM_STATUS = {"0": "Incomplete", "1": "Unverified", "2": "Complete"}


def columns_described(table: Table) -> list[str]:
    """Those of an export, if the table is a sound REDCap dictionary."""
    if is_dictionary(table.cells.column_names):
        with suppress(InputError):
            reading = with_dictionary(None, table)
            return list(reading.descriptions | reading.labels)
    return []


def with_dictionary(reading: Reading | None, dictionary: Table) -> Reading:
    """`reading` with the dictionary's codes and labels in it, so that a replay needs no second file."""
    reading = reading or Reading()
    fields = redcap_fields(dictionary.cells.to_pylist())
    if not fields:
        raise InputError("The REDCap dictionary has no fields. Download it from REDCap again.")
    labels = {f"{field.form}_complete": _FORM_STATUS for field in fields if field.form}
    descriptions = {}
    for field in fields:
        for column, description in field.columns.items():
            descriptions[column] = description
            if field.choices:
                labels[column] = _CHECKBOX if field.type == "checkbox" else field.choices
    # A project's first field is its record id.
    identifiers = [column for field in fields if field is fields[0] or field.identifying for column in field.columns]
    return reading.model_copy(
        update={
            "labels": labels | reading.labels,
            "descriptions": descriptions | reading.descriptions,
            "identifiers": tuple(dict.fromkeys([*identifiers, *reading.identifiers])),
        }
    )
