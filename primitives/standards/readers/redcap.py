"""A REDCap data dictionary's fields, as the columns, codes and formats that an import into REDCap takes."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.constraints import TEXT_FORMATS, cannot_honour
from harmolog.primitives.standards.documents import Schema, as_mapping, as_number, as_text, inside
from harmolog.primitives.standards.source import Source
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.standards.stated_units import with_stated_unit
from harmolog.primitives.units.times import time_bound

# Each part by its header in the downloaded file and in the API's export, without case, spaces or punctuation.
_HEADERS = {
    "name": ("variablefieldname", "fieldname"),
    "form": ("formname",),
    "type": ("fieldtype",),
    "label": ("fieldlabel",),
    "choices": ("choicescalculationsorsliderlabels", "selectchoicesorcalculations", "choicesorcalculations"),
    "note": ("fieldnote",),
    "validation": ("textvalidationtypeorshowslidernumber", "textvalidationtype"),
    "minimum": ("textvalidationmin",),
    "maximum": ("textvalidationmax",),
    "identifier": ("identifier",),
}
_FIXED_CHOICES = {"yesno": {"1": "Yes", "0": "No"}, "truefalse": {"1": "True", "0": "False"}}
# An import takes the year first, in whatever order a form shows it.
_TIMES = {
    "date": "%Y-%m-%d",
    "datetime": "%Y-%m-%d %H:%M",
    "datetime_seconds": "%Y-%m-%d %H:%M:%S",
    "time": "%H:%M",
    "time_hh_mm_ss": "%H:%M:%S",
}
_NUMBER = re.compile(r"(?:number|float)(?:_(?P<decimals>[1-9])dp)?(?P<comma>_comma_decimal)?")
_CHOICE_TYPES = ("radio", "dropdown", "select", "checkbox")
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|li|ul|ol|tr|td|th|table|h[1-6]|hr)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9:]*(?:\s[^<>]*=[^<>]*|\s*/?)>|<!--[^<>]*-->")


@dataclass(frozen=True)
class Field:
    """One row of the dictionary. `choices` gives the label of each code, for yes/no fields too."""

    name: str
    label: str
    type: str
    choices: dict[str, str]
    form: str
    note: str
    validation: str
    minimum: str
    maximum: str
    identifying: bool

    @property
    def columns(self) -> dict[str, str]:
        """Those of an export or an import, each with its description. A checkbox has one for each choice."""
        if self.type != "checkbox":
            return {self.name: f"{self.label} ({self.note})" if self.note else self.label}
        suffixes = {re.sub(r"[^a-z0-9_]", "_", code.lower()): choice for code, choice in self.choices.items()}
        return {f"{self.name}___{suffix}": f"{self.label}: {choice}" for suffix, choice in suffixes.items()}


def is_dictionary(headers: Iterable[str]) -> bool:
    """True of a damaged dictionary too, which would otherwise pass for a table of data."""
    parts = _headers(headers).keys()
    return len(parts) >= 4 or bool({"name", "type"} <= parts and {"form", "choices"} & parts)


def read(source: Source) -> Standard | None:
    """From the downloaded table, or from the API's JSON: a list with an object for each field."""
    records = source.document if isinstance(source.document, list) else []
    first = records[0] if records and isinstance(records[0], dict) else ()
    if not is_dictionary(source.table.cells.column_names if source.table else map(str, first)):
        return None
    fields = redcap_fields(source.table.cells.to_pylist() if source.table else records)
    attributes = [attribute for field in fields for attribute in _attributes(field)]
    if attributes:
        # The record's id belongs to every form.
        is_text = fields[0].type == "text" and attributes[0].type != "date"
        attributes[0] = attributes[0].model_copy(update={"identifier": is_text, "required": True, "node": None})
    return Standard(name="", version="", attributes=tuple(attributes), columns="own")


def redcap_fields(rows: Iterable[object]) -> list[Field]:
    """The fields that hold data, in the dictionary's order, with labels as plain text."""
    fields: dict[str, Field] = {}
    for number, item in enumerate(rows, start=1):
        cells = as_mapping(item, "Each item of the list")
        row = {part: as_text(cells[header], repr(header)).strip() for part, header in _headers(cells).items()}
        if missing := " or ".join(f"field_{part}" for part in ("name", "type", "label") if part not in row):
            raise InputError(f"The REDCap dictionary has no column for {missing}. Download it from REDCap again.")
        if any(row.values()) and not (row["name"] and row["type"]):
            raise InputError(f"Row {number} of the REDCap dictionary lacks its field name or type. Fill it in.")
        if row["name"] in fields:
            raise InputError(f"Row {number} of the REDCap dictionary repeats field {row['name']!r}. Remove one.")
        if row["name"]:
            fields[row["name"]] = _field(dict.fromkeys(_HEADERS, "") | row)
    return [field for field in fields.values() if field.type != "descriptive"]


def _headers(names: Iterable[str]) -> dict[str, str]:
    plain = {re.sub("[^a-z]", "", name.lower()): name for name in names}
    return {part: plain[name] for part, known in _HEADERS.items() for name in known if name in plain}


def _field(row: Mapping[str, str]) -> Field:
    kind = row["type"].lower()
    return Field(
        name=row["name"],
        label=_plain(row["label"]),
        type=kind,
        choices=_choices(row["choices"]) if kind in _CHOICE_TYPES else dict(_FIXED_CHOICES.get(kind, {})),
        form=row["form"],
        note=_plain(row["note"]),
        validation=row["validation"].lower(),
        minimum=row["minimum"],
        maximum=row["maximum"],
        identifying=row["identifier"].lower() in ("y", "yes", "1"),
    )


def _choices(text: str) -> dict[str, str]:
    """`1, Yes | 0, No`. A label may hold commas; a choice with no comma is its own label."""
    pairs = (choice.partition(",") for choice in re.split(r"\|" if "|" in text else r"\n|\\n", text))
    return {code.strip(): _plain(label) or code.strip() for code, _, label in pairs if code.strip()}


def _plain(text: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", _BLOCK_TAG.sub(" ", text))).split())


def _attributes(field: Field) -> Iterator[Attribute]:
    choices = _FIXED_CHOICES["yesno"] if field.type == "checkbox" else field.choices
    labels = {code: label for code, label in choices.items() if label != code}
    with inside(f"REDCap field {field.name!r}"):
        cells = {"type": "category", "values": tuple(choices), "labels": labels} if choices else _cells(field)
    for name, description in field.columns.items():
        # REDCap computes the one, and takes the other only as an upload.
        about = {"name": name, "node": field.form or None, "system": field.type in ("calc", "file")}
        yield with_stated_unit(Attribute.model_validate(cells | about | {"description": description}))


def _cells(field: Field) -> Schema:
    """What the cells of a field with no choices must be like, as fields of an attribute."""
    # Other types of field keep settings of their own in the column for the validation.
    validation = {"text": field.validation, "slider": "integer", "calc": "number"}.get(field.type, "")
    low, high = ("0", "100") if field.type == "slider" else ("", "")
    # A bound such as `[age]` or `today` differs by record or by day.
    low, high = (
        "" if re.match(r"\[|today|now", text) else text for text in (field.minimum or low, field.maximum or high)
    )
    if validation in ("integer", "int"):
        return {"type": "integer", "minimum": _bound(low, comma=False), "maximum": _bound(high, comma=False)}
    if number := _NUMBER.fullmatch(validation):
        comma = bool(number["comma"])
        bounds = {"minimum": _bound(low, comma=comma), "maximum": _bound(high, comma=comma)}
        return {"type": "number", "decimals": number["decimals"], "decimal_mark": "," if comma else ".", **bounds}
    if form := _TIMES.get(re.sub("_(ymd|mdy|dmy)$", "", validation)):
        kind = "date" if "%d" in form else "text"
        return {"type": kind, "time_format": form, "earliest": time_bound(low, form), "latest": time_bound(high, form)}
    if validation and validation not in TEXT_FORMATS:
        raise cannot_honour(f"the validation {validation!r}")
    return {"type": "text", "constraints": {"format": validation} if validation else {}}


def _bound(text: str, *, comma: bool) -> float | None:
    """`1,000` is ambiguous, unless the field has decimal commas."""
    return as_number(text.replace(",", ".") if comma or not re.search(r",\d{3}$", text) else text)
