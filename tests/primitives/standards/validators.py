"""Each target's own judgement of a CSV file. Every function gives the faults that it finds."""

import csv
import io
import json
import re
import warnings
from decimal import Decimal

import jsonschema

# The rules of a REDCap import, which has no validator to install. Dates have the year first, whatever a form shows.
_DAY, _MINUTE = r"\d{4}-\d\d-\d\d", r"([01]\d|2[0-3]):[0-5]\d"
_REDCAP = {
    "": r".*",
    "integer": r"[-+]?\d+",
    "number": r"[-+]?\d*\.?\d+([eE][-+]?\d+)?",
    "number_1dp": r"-?\d+\.\d",
    "number_2dp_comma_decimal": r"-?\d+,\d\d",
    "date_dmy": _DAY,
    "datetime_mdy": f"{_DAY} {_MINUTE}",
    "datetime_seconds_ymd": rf"{_DAY} {_MINUTE}:[0-5]\d",
    "time": _MINUTE,
    "zipcode": r"\d{5}(-\d{4})?",
    "email": r"[\w'.-]+@[\w-]+(\.[\w-]+)+",
}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def frictionless_faults(schema, text):
    with warnings.catch_warnings(action="ignore"):
        import frictionless

        resource = frictionless.Resource(
            text.encode(), format="csv", schema=frictionless.Schema.from_descriptor(schema)
        )
        return resource.validate().flatten(["message"])


def json_schema_faults(schema, text):
    """A row is an object without its empty cells. A number is one, unless its property is a string."""
    exact = json.loads(json.dumps(schema), parse_float=Decimal)
    validator = jsonschema.Draft202012Validator(exact, format_checker=jsonschema.FormatChecker())
    strings = {name for name, part in schema["properties"].items() if part.get("type") == "string"}
    rows = [{n: cell if n in strings else _typed(cell) for n, cell in row.items() if cell} for row in rows_of(text)]
    return [error.message for row in rows for error in validator.iter_errors(row)]


def _typed(cell):
    if re.fullmatch(r"-?\d+", cell):
        return int(cell)
    return Decimal(cell) if re.fullmatch(r"[-+]?[\d.]+(e\d+)?", cell) else cell


def redcap_faults(fields, text):
    """`fields` is the dictionary as REDCap's API gives it."""
    by_name, rows = {field["field_name"]: field for field in fields}, rows_of(text)
    faults = [] if next(iter(rows[0])) == fields[0]["field_name"] else ["The record id is not first."]
    cells = ((name, cell) for row in rows for name, cell in row.items() if cell)
    return faults + [f"{name}: {cell}" for name, cell in cells if not _imports(cell, name, by_name)]


def _imports(cell, name, fields):
    field = fields.get(name.partition("___")[0], {"field_type": None})
    codes = re.findall(r"(\w+),", field.get("select_choices_or_calculations", ""))
    if field["field_type"] == "checkbox":
        return name.partition("___")[2] in codes and cell in ("0", "1")
    if field["field_type"] != "text":
        return cell in codes
    validation = field["text_validation_type_or_show_slider_number"]
    if not re.fullmatch(_REDCAP[validation], cell):
        return False
    if "date" in validation and not jsonschema.FormatChecker().conforms(cell[:10], "date"):
        return False
    read = str if "date" in validation else Decimal
    low, high = field["text_validation_min"], field["text_validation_max"]
    return (not low or read(cell) >= read(low)) and (not high or read(cell) <= read(high))
